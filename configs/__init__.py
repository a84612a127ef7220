"""The named presets."""
