"""Markerless tracking of surgical instruments, learned from their 3D models."""
