"""The render worker: the only code that imports Blender, and only in a process of its own."""
