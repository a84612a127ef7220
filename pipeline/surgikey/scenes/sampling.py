"""Draw scenes. Each comes from a generator of its own, so it is the same whatever else is drawn, and in any order."""

import zlib

import numpy as np
from scipy.spatial.transform import Rotation

from surgikey.config import SceneKind
from surgikey.geometry.camera import Camera
from surgikey.geometry.instance import Instance
from surgikey.geometry.instrument import Instrument
from surgikey.scenes.look import FIXED_LOOK, Look, sample_look
from surgikey.scenes.scene import Scene

MAX_TILT_DEG = 45
SPAN = (0.5, 0.75)
"""The instrument's length, were it square on to the camera, as a share of the image's shorter side."""
FIELD_DEG = 35
TOWARD_CAMERA = np.array([0.0, 0.0, -1.0])
GOLDEN_ANGLE_DEG = 180 * (3 - 5**0.5)


def dataset_scene(
    instrument: Instrument, kind: SceneKind, size: tuple[int, int], seed: int, split: str, index: int
) -> Scene:
    rng = _generator(seed, split, index)
    # Even over the cap of directions, which puts most views at a slant.
    tilt_deg = np.degrees(np.arccos(rng.uniform(np.cos(np.radians(MAX_TILT_DEG)), 1)))
    roll_deg = 180.0 * rng.integers(2) if instrument.is_flat else rng.uniform(0, 360)
    lying = _lying(tilt_deg, rng.uniform(0, 360), rng.uniform(0, 360))
    camera = Camera.centred(size, FIELD_DEG if kind == "fixed" else rng.uniform(22, 50))
    instance = _framed(instrument, lying, roll_deg, camera, rng.uniform(*SPAN), rng.uniform(-1, 1, 2))
    if kind == "fixed":
        return _on_ground(camera, instance, FIXED_LOOK, lying.apply(TOWARD_CAMERA), 0.0, rng)
    # One in three is held above the ground, at an angle to it; the others lie on it.
    held = rng.random() < 1 / 3
    up = lying.apply(TOWARD_CAMERA) * (rng.random() if held else 1) + TOWARD_CAMERA * (rng.random() if held else 0)
    return _on_ground(camera, instance, sample_look(rng), up, rng.uniform(0, 0.15) if held else 0.0, rng)


def feature_scene(instrument: Instrument, poses: int, size: tuple[int, int], seed: int, index: int) -> Scene:
    """View `index % poses` under configuration `index // poses`. The views spiral out over the two faces in turn."""
    configuration, view = divmod(index, poses)
    tilt_deg = np.degrees(np.arccos(1 - (1 - np.cos(np.radians(MAX_TILT_DEG))) * view / max(poses - 1, 1)))
    roll_deg = view * (180.0 if instrument.is_flat else 360 / poses)
    lying = _lying(tilt_deg, view * GOLDEN_ANGLE_DEG, 180 * view / poses)
    camera = Camera.centred(size, FIELD_DEG)
    instance = _framed(instrument, lying, roll_deg, camera, SPAN[1], np.zeros(2))
    look = sample_look(_generator(seed, "configuration", configuration))
    return _on_ground(camera, instance, look, lying.apply(TOWARD_CAMERA), 0.0, _generator(seed, "features", index))


def _generator(seed: int, stream: str, index: int) -> np.random.Generator:
    return np.random.default_rng([seed, zlib.crc32(stream.encode()), index])


def _lying(tilt_deg: float, toward_deg: float, spin_deg: float) -> Rotation:
    """Turn the image plane about the view by `spin_deg`, then tilt it."""
    return Rotation.from_euler("ZXZ", [toward_deg, tilt_deg, spin_deg - toward_deg], degrees=True)


def _framed(
    instrument: Instrument, lying: Rotation, roll_deg: float, camera: Camera, span: float, place: np.ndarray
) -> Instance:
    """Pose the instrument so that all of it shows. `place` runs from -1 to 1 over the room left in the frame."""
    rotation = (lying * Rotation.from_euler("x", roll_deg, degrees=True)).as_matrix() @ instrument.axes
    size = np.array([camera.width, camera.height])
    slopes = 0.97 * size / 2 / camera.K[0, 0]
    points = (np.concatenate(instrument.part_hulls) - instrument.centre_mm) @ rotation.T
    depth_mm = camera.K[0, 0] * instrument.length_mm / (span * size.min())
    # At depth z the frame reaches slopes * z to either side, which bounds the shift from below and above.
    low = (-slopes * points[:, 2:] - points[:, :2]).max(axis=0)
    high = (slopes * points[:, 2:] - points[:, :2]).min(axis=0)
    depth_mm = max(depth_mm, *((low - high) / (2 * slopes)))
    shift_mm = (low + high) / 2 + place * ((high - low) / 2 + slopes * depth_mm)
    return Instance(instrument, rotation, np.r_[shift_mm, depth_mm] - rotation @ instrument.centre_mm)


def _on_ground(
    camera: Camera, instance: Instance, look: Look, up: np.ndarray, lift: float, rng: np.random.Generator
) -> Scene:
    """Put a ground with the normal `up` under the instrument, `lift` of its length below its lowest point."""
    length_mm = instance.instrument.length_mm
    up = up / np.linalg.norm(up)
    right = np.cross(up, [0, 1, 0])
    right /= np.linalg.norm(right)
    level_mm = (instance.hull_mm() @ up).min() - (lift + 0.001) * length_mm
    ground_to_camera = np.eye(4)
    ground_to_camera[:3, :3] = np.c_[right, np.cross(up, right), up] * length_mm
    ground_to_camera[2, 3] = level_mm / up[2]
    return Scene(camera, (instance,), look, ground_to_camera, int(rng.integers(2**31)))
