# The published image counts, in varied scenes. This preset changes nothing: docs/settings.md lists the defaults.
