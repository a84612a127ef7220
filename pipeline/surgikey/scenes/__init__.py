"""Scenes as plain data, and their samplers."""
