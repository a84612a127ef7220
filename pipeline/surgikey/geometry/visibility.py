"""How much of an instrument shows."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import trimesh

from surgikey.geometry.camera import Camera
from surgikey.geometry.instance import Instance
from surgikey.geometry.instrument import Instrument
from surgikey.geometry.rays import cast

PROBES = 400


def visible_share(camera: Camera, bodies: Sequence[Instance], number: int) -> float:
    """The share of the surface of `bodies[number]` that is in the frame and behind no other body."""
    body = bodies[number]
    points_mm = body.place(*_probes(body.instrument))
    others = cast([other for other in bodies if other is not body], points_mm)
    return float((camera.contains(camera.project(points_mm)) & (others.reach > 1)).mean())


@lru_cache(maxsize=64)
def _probes(instrument: Instrument) -> tuple[np.ndarray, np.ndarray]:
    points_mm, faces = trimesh.sample.sample_surface(instrument.mesh, PROBES, seed=0)
    return np.array(points_mm), instrument.face_parts[faces]
