"""Draw the scenes of a dataset, and the views in which features are sought."""

import numpy as np
from scipy.spatial.transform import Rotation

from surgikey.geometry.camera import Camera
from surgikey.geometry.instance import Instance
from surgikey.geometry.instrument import Instrument
from surgikey.scenes.brief import FIELD_DEG, Brief
from surgikey.scenes.look import FIXED_LOOK, Look, sample_look
from surgikey.scenes.poses import MAX_TILT_DEG, TOWARD_CAMERA, any_roll_deg, any_tilt_deg, ground_frame, lying
from surgikey.scenes.scene import Scene
from surgikey.scenes.staging import varied_scene

SPAN = (0.5, 0.75)
"""The instrument's length, were it square on to the camera, as a share of the image's shorter side."""
GOLDEN_ANGLE_DEG = 180 * (3 - 5**0.5)
EMPTY_EVERY = 12
INWARD = (1, 0.75, 0.5, 0.25, 0)
"""The steps by which an instrument moves to the middle until the right camera sees all of it too."""


def dataset_scene(brief: Brief, split: str, index: int) -> Scene:
    """The instruments take turns to lead, so that even a small split shows each."""
    rng, count = brief.generator(split, index), len(brief.instruments)
    if brief.kind == "varied":
        turn, leader = divmod(index, count)
        return varied_scene(brief, None if (turn + 1) % EMPTY_EVERY == 0 else brief.instruments[leader], rng)
    instrument, tilt_deg = brief.instruments[index % count], any_tilt_deg(brief.lens(FIELD_DEG), rng)
    roll_deg, plane = any_roll_deg(instrument, rng), lying(tilt_deg, rng.uniform(0, 360), rng.uniform(0, 360))
    along = rng.random()
    span = float(np.interp(0.5 if brief.camera.distance_mm else along, (0, 1), SPAN))
    camera, depth_mm = brief.view(instrument, FIELD_DEG, span, along)
    place = rng.uniform(-1, 1, 2)
    for share in INWARD:
        instance = _framed(instrument, plane, roll_deg, camera, depth_mm, share * place, not brief.camera.distance_mm)
        if not brief.stereo or camera.contains(camera.project(instance.moved(brief.rig.mounts[1]).hull_mm())).all():
            break
    return _on_ground(camera, instance, FIXED_LOOK, plane, rng)


def feature_scene(instrument: Instrument, poses: int, size: tuple[int, int], seed: int, index: int) -> Scene:
    """View `index % poses` under configuration `index // poses`. The views spiral out over the two faces in turn."""
    brief, (configuration, view) = Brief((instrument,), "fixed", size, seed), divmod(index, poses)
    tilt_deg = np.degrees(np.arccos(1 - (1 - np.cos(np.radians(MAX_TILT_DEG))) * view / max(poses - 1, 1)))
    roll_deg = view * (180.0 if instrument.is_flat else 360 / poses)
    plane = lying(tilt_deg, view * GOLDEN_ANGLE_DEG, 180 * view / poses)
    camera, depth_mm = brief.view(instrument, FIELD_DEG, SPAN[1], 0)
    instance = _framed(instrument, plane, roll_deg, camera, depth_mm, np.zeros(2), True)
    look = sample_look(brief.generator("configuration", configuration))
    return _on_ground(camera, instance, look, plane, brief.generator("features", index))


def _framed(
    instrument: Instrument,
    plane: Rotation,
    roll_deg: float,
    camera: Camera,
    depth_mm: float,
    place: np.ndarray,
    may_recede: bool,
) -> Instance:
    """Pose the instrument so that all of it shows. `place` runs from -1 to 1 over the room left in the frame."""
    rotation = (plane * Rotation.from_euler("x", roll_deg, degrees=True)).as_matrix() @ instrument.axes
    slopes = 0.97 * (np.array([camera.width, camera.height]) / 2 - np.abs(camera.off_centre_px)) / camera.K[0, 0]
    points = (np.concatenate(instrument.part_hulls) - instrument.centre_mm) @ rotation.T
    # At depth z the frame reaches slopes * z to either side, which bounds the shift from below and above.
    low = (-slopes * points[:, 2:] - points[:, :2]).max(axis=0)
    high = (slopes * points[:, 2:] - points[:, :2]).min(axis=0)
    if may_recede:
        depth_mm = max(depth_mm, *((low - high) / (2 * slopes)))
    shift_mm = (low + high) / 2 + place * np.maximum((high - low) / 2 + slopes * depth_mm, 0)
    return Instance(instrument, rotation, np.r_[shift_mm, depth_mm] - rotation @ instrument.centre_mm)


def _on_ground(camera: Camera, instance: Instance, look: Look, plane: Rotation, rng: np.random.Generator) -> Scene:
    length_mm, up = instance.instrument.length_mm, plane.apply(TOWARD_CAMERA)
    level_mm = (instance.hull_mm() @ up).min() - 0.001 * length_mm
    return Scene(camera, (instance,), look, ground_frame(up, level_mm / up[2], length_mm), int(rng.integers(2**31)))
