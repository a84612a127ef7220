"""Draw a short sequence: an instrument moves over a still scene, and for a moment a sheet of gauze hides it."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy.spatial.transform import Rotation

from surgikey.geometry.instance import Instance, rigid
from surgikey.geometry.instrument import Instrument
from surgikey.scenes.brief import Brief
from surgikey.scenes.look import FIXED_LOOK
from surgikey.scenes.poses import TOWARD_CAMERA, any_roll_deg, ground_frame, lying
from surgikey.scenes.props import swabs
from surgikey.scenes.scene import Prop, Scene
from surgikey.scenes.staging import varied_scene

FRAMES_PER_S = 30
REACH = np.array([0.15, 0.15, 0.1])
"""How far it strays from the middle, in its lengths."""
SWING_DEG = np.array([35, 12, 20])
"""In heading, pitch and roll."""
PERIOD_S = (1.5, 4)
TILT_DEG = 20
COVER_AT = 0.6
"""The share of the sequence after which the gauze is right over the instrument."""
COVER_S = 0.4
"""It takes this long to come, and as long to go."""
COVER_UNIT = 4
"""The gauze is a swab for instruments this many times as long, and so somewhat wider than this one is long."""
COVER_TRAVEL = 2


@dataclass(frozen=True, eq=False)
class _Sequence:
    still: Scene
    moving: list[Instance]
    covers: list[Instance | None]


def sequence_scene(brief: Brief, frames: int, number: int, frame: int) -> Scene:
    """The instruments take turns, a sequence each."""
    sequence = _sequence(brief, frames, number)
    still, cover = sequence.still, sequence.covers[frame]
    props = (*still.props, Prop(cover, "gauze")) if cover else still.props
    return replace(still, instances=(sequence.moving[frame],), props=props, noise_seed=still.noise_seed + 2 * frame)


@lru_cache(maxsize=4)
def _sequence(brief: Brief, frames: int, number: int) -> _Sequence:
    rng, instrument = brief.generator("sequences", number), brief.instruments[number % len(brief.instruments)]
    camera, length_mm = brief.rig.cameras[0], instrument.length_mm
    if brief.kind == "varied":
        still = varied_scene(brief, None, rng)
    else:
        up = lying(rng.uniform(0, TILT_DEG), rng.uniform(0, 360), 0).apply(TOWARD_CAMERA)
        still = Scene(camera, (), FIXED_LOOK, ground_frame(up, brief.working_distance_mm, length_mm), 0)
    moving = _moving(brief, instrument, np.arange(frames) / FRAMES_PER_S, rng)
    # The ground and all on it go just below the lowest that the instrument comes.
    up = still.ground_to_camera[:3, 2] / np.linalg.norm(still.ground_to_camera[:3, 2])
    top_mm = max([still.ground_to_camera[:3, 3] @ up, *((body.hull_mm() @ up).max() for body in still.bodies)])
    low_mm = min((each.hull_mm() @ up).min() for each in moving) - 0.01 * length_mm
    still = still.moved(rigid(np.eye(3), np.array([0, 0, (low_mm - top_mm) / up[2]])))
    gauze, heading = swabs(COVER_UNIT * length_mm)[0], rng.uniform(0, 2 * np.pi)
    way = np.array([np.cos(heading), np.sin(heading), 0])
    covers: list[Instance | None] = []
    for frame, instance in enumerate(moving):
        phase, hull_mm = (frame - COVER_AT * frames) / (COVER_S * FRAMES_PER_S), instance.hull_mm()
        depth_mm = hull_mm[:, 2].min() - gauze.vertices_mm[:, 2].max()
        over_mm = instance.centre_mm
        place_mm = over_mm * depth_mm / over_mm[2] + way * COVER_TRAVEL * length_mm * phase * abs(phase) ** 0.5
        covers.append(Instance(gauze, np.eye(3), place_mm) if abs(phase) < 1 and depth_mm > 0 else None)
    return _Sequence(still, moving, covers)


def _moving(brief: Brief, instrument: Instrument, times_s: np.ndarray, rng: np.random.Generator) -> list[Instance]:
    """Each of position, angles and hinge swings with a period of its own."""
    swings = np.sin(2 * np.pi * (times_s[:, None] / rng.uniform(*PERIOD_S, 7) + rng.random(7)))
    angles_deg = SWING_DEG * swings[:, :3] + [rng.uniform(0, 360), 0, any_roll_deg(instrument, rng)]
    rotations = Rotation.from_euler("ZYX", angles_deg, degrees=True).as_matrix() @ instrument.axes
    places_mm = REACH * instrument.length_mm * swings[:, 3:6] + [0, 0, brief.working_distance_mm]
    opens = instrument.hinge.range_deg if instrument.hinge and brief.kind == "varied" else (0, 0)
    hinges_deg = np.interp(swings[:, 6], (-1, 1), opens).tolist()
    return [
        Instance(instrument, R, place_mm - R @ instrument.centre_mm, hinge_deg)
        for R, place_mm, hinge_deg in zip(rotations, places_mm, hinges_deg, strict=True)
    ]
