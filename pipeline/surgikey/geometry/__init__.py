"""Instruments, cameras and rays."""
