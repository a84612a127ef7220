"""Cast rays at instruments: the one source of masks, visibility and back-projection."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene

from surgikey.geometry.instance import Instance
from surgikey.geometry.instrument import Instrument

_scenes: WeakKeyDictionary[Instrument, list[EmbreeScene]] = WeakKeyDictionary()
# Embree builds a scene on its first query, which two threads must not start together.
_lock = threading.Lock()


@dataclass(frozen=True)
class Hits:
    """What each ray meets first. A miss has `reach` infinite and `instance` -1."""

    reach: np.ndarray
    """How far along the ray, in lengths of its direction."""
    instance: np.ndarray
    points_mm: np.ndarray
    """The place on the instrument as it was modelled."""
    normals: np.ndarray
    """Unit face normals, in the rays' frame."""


def cast(instances: Sequence[Instance], directions: np.ndarray, origins_mm: np.ndarray | None = None) -> Hits:
    """Cast rays (n, 3), given in the camera's frame, from its centre or from `origins_mm`."""
    count = len(directions)
    origins_mm = np.zeros((count, 3)) if origins_mm is None else origins_mm
    hits = Hits(np.full(count, np.inf), np.full(count, -1), np.zeros((count, 3)), np.zeros((count, 3)))
    for number, instance in enumerate(instances):
        instrument = instance.instrument
        for part, pose in enumerate(instance.part_poses()):
            starts, ways = (origins_mm - pose[:3, 3]) @ pose[:3, :3], directions @ pose[:3, :3]
            reach, face = _first_faces(instrument, part, starts, ways)
            nearer = (face >= 0) & (reach < hits.reach)
            hits.reach[nearer], hits.instance[nearer] = reach[nearer], number
            hits.points_mm[nearer] = starts[nearer] + reach[nearer, None] * ways[nearer]
            hits.normals[nearer] = instrument.part_meshes[part].face_normals[face[nearer]] @ pose[:3, :3].T
    return hits


def meets(instance: Instance, directions: np.ndarray) -> np.ndarray:
    """Whether each ray (n, 3) from the camera's centre meets the instance at all."""
    met = np.zeros(len(directions), bool)
    for part, pose in enumerate(instance.part_poses()):
        ways = directions[~met] @ pose[:3, :3]
        starts = np.tile(-pose[:3, 3] @ pose[:3, :3], (len(ways), 1))
        met[~met] = _first_faces(instance.instrument, part, starts, ways)[1] >= 0
    return met


def _first_faces(instrument: Instrument, part: int, starts: np.ndarray, ways: np.ndarray) -> tuple[np.ndarray, ...]:
    # Embree works in single precision, so everything is taken about the instrument's centre.
    with _lock:
        if instrument not in _scenes:
            _scenes[instrument] = [EmbreeScene(robust=True) for _ in instrument.part_meshes]
            for scene, mesh in zip(_scenes[instrument], instrument.part_meshes, strict=True):
                vertices = (mesh.vertices - instrument.centre_mm).astype(np.float32)
                TriangleMesh(scene, vertices, mesh.faces.astype(np.int32))
        origins = (starts - instrument.centre_mm).astype(np.float32)
        found = _scenes[instrument][part].run(origins, ways.astype(np.float32), output=1)
    return found["tfar"], found["primID"]
