"""Evenly spread samples of an instrument's outer surface, and distances along it.

CAD meshes mix huge and tiny triangles, so counts and regions live on these samples and not on vertices.
"""

import logging
from dataclasses import dataclass

import numpy as np
import trimesh
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from surgikey.geometry.instance import Instance
from surgikey.geometry.instrument import Instrument
from surgikey.geometry.rays import cast
from surgikey.geometry.topology import components
from surgikey.geometry.view import spread_directions

SAMPLES = 16_000
NEIGHBOURS = 10
OUTLOOKS = 48
# A point that is seen from fewer directions than this lies between closed blades or inside the mesh.
LEAST_EXPOSURE = 0.15
# A piece of the mesh with this share of the surface is a blade or an arm; a smaller one, a screw or a loose patch.
MAJOR_BODY = 0.1

# Without a handler, Python prints trimesh's warning that it placed a few samples too few, which does no harm.
logging.getLogger("trimesh").addHandler(logging.NullHandler())


@dataclass(frozen=True, eq=False)
class Surface:
    points_mm: np.ndarray
    parts: np.ndarray
    bodies: np.ndarray
    """Which connected piece of the mesh each sample lies on."""

    def graph(self) -> csr_array:
        """A connected, undirected graph whose paths follow the surface, and cross between blades only if they must."""
        count = len(self.points_mm)
        starts = np.repeat(np.arange(count), NEIGHBOURS)
        ends = KDTree(self.points_mm).query(self.points_mm, NEIGHBOURS + 1)[1][:, 1:].ravel()
        major = np.bincount(self.bodies)[self.bodies] >= MAJOR_BODY * count
        detour_mm = np.linalg.norm(np.ptp(self.points_mm, axis=0))
        while True:
            lengths = np.linalg.norm(self.points_mm[starts] - self.points_mm[ends], axis=1) + 1e-9
            lengths += detour_mm * ((self.bodies[starts] != self.bodies[ends]) & major[starts] & major[ends])
            graph = coo_array((lengths, (starts.astype(np.int32), ends.astype(np.int32))), (count, count)).tocsr()
            islands, island = connected_components(graph, directed=False)
            if islands == 1:
                return graph.maximum(graph.T)
            on_mainland = island == np.bincount(island).argmax()
            mainland, rest = np.flatnonzero(on_mainland), np.flatnonzero(~on_mainland)
            gaps, nearest = KDTree(self.points_mm[mainland]).query(self.points_mm[rest])
            by_gap = np.argsort(gaps, kind="stable")
            bridges = by_gap[np.unique(island[rest[by_gap]], return_index=True)[1]]
            starts, ends = np.r_[starts, rest[bridges]], np.r_[ends, mainland[nearest[bridges]]]


def sample_surface(instrument: Instrument) -> Surface:
    mesh = instrument.mesh
    points_mm, faces = trimesh.sample.sample_surface_even(mesh, SAMPLES, seed=0)
    outside = _exposure(instrument, points_mm) >= LEAST_EXPOSURE
    corners = instrument.faces
    vertex_bodies = components(np.tile(corners[:, 0], 2), corners[:, 1:].T.ravel(), len(mesh.vertices))
    faces = faces[outside]
    return Surface(np.array(points_mm[outside]), instrument.face_parts[faces], vertex_bodies[corners[faces, 0]])


def farthest_points(points: np.ndarray, first: int, count: int) -> list[int]:
    """Farthest-point sampling: `count` indices from `first` on, each the farthest from those before it."""
    picks, distances = [first], np.full(len(points), np.inf)
    while len(picks) < count:
        distances = np.minimum(distances, np.linalg.norm(points - points[picks[-1]], axis=1))
        picks.append(int(distances.argmax()))
    return picks


def _exposure(instrument: Instrument, points_mm: np.ndarray) -> np.ndarray:
    """The share of all directions from which each point can be seen: a half on a flat outer face."""
    outlooks = spread_directions(OUTLOOKS) @ instrument.axes
    at_rest = [Instance(instrument, np.eye(3), np.zeros(3))]
    seen = np.zeros(len(points_mm))
    for outlook in outlooks:
        origins_mm = points_mm + 1e-4 * instrument.length_mm * outlook
        seen += cast(at_rest, np.broadcast_to(outlook, points_mm.shape), origins_mm).instance < 0
    return seen / OUTLOOKS
