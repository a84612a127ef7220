"""From scenes to images, through Blender workers."""
