"""Calibration, and 3D pose from one or two cameras."""
