"""How instruments and the ground may stand before the camera."""

import numpy as np
from scipy.spatial.transform import Rotation

from surgikey.geometry.camera import Camera
from surgikey.geometry.instrument import Instrument

MAX_TILT_DEG = 45
TOWARD_CAMERA = np.array([0.0, 0.0, -1.0])
STEEPEST_RAY_DEG = 83
"""From the ground's normal. A wide lens is tilted less, so that it never sees the horizon."""
CLOSED = 0.35
"""The share of hinges that are shut, as they mostly are on a tray."""


def any_tilt_deg(camera: Camera, rng: np.random.Generator) -> float:
    """Even over the cap of directions, which puts most views at a slant."""
    corner_px = np.array([camera.width, camera.height]) / 2 + np.abs(camera.off_centre_px)
    most_deg = np.clip(STEEPEST_RAY_DEG - np.degrees(np.arctan(np.hypot(*corner_px) / camera.K[0, 0])), 0, MAX_TILT_DEG)
    return float(np.degrees(np.arccos(rng.uniform(np.cos(np.radians(most_deg)), 1))))


def any_roll_deg(instrument: Instrument, rng: np.random.Generator) -> float:
    return 180.0 * rng.integers(2) if instrument.is_flat else rng.uniform(0, 360)


def any_hinge_deg(instrument: Instrument, rng: np.random.Generator) -> float:
    if not instrument.hinge:
        return 0.0
    return float(np.interp(rng.random(), (CLOSED, 1), instrument.hinge.range_deg))


def lying(tilt_deg: float, toward_deg: float, spin_deg: float) -> Rotation:
    """Turn the image plane about the view by `spin_deg`, then tilt it."""
    return Rotation.from_euler("ZXZ", [toward_deg, tilt_deg, spin_deg - toward_deg], degrees=True)


def ground_frame(up: np.ndarray, depth_mm: float, unit_mm: float) -> np.ndarray:
    """`ground_to_camera` for the ground with the unit normal `up` that meets the camera's axis at that depth."""
    right = np.cross(up, [0, 1, 0])
    right /= np.linalg.norm(right)
    ground_to_camera = np.eye(4)
    ground_to_camera[:3, :3] = np.c_[right, np.cross(up, right), up] * unit_mm
    ground_to_camera[2, 3] = depth_mm
    return ground_to_camera
