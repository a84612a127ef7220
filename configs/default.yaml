# The published image counts, in varied scenes.
