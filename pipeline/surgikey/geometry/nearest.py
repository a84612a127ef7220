"""The nearest place on an instrument's surface."""

from dataclasses import dataclass

import numpy as np
import trimesh
from scipy.spatial import KDTree

SAMPLES = 40_000
FACES_TRIED = 6


@dataclass(frozen=True, eq=False)
class NearestSurface:
    """Random samples point to the faces nearby, on which the answer is exact."""

    mesh: trimesh.Trimesh
    samples: KDTree
    faces: np.ndarray

    @classmethod
    def of(cls, mesh: trimesh.Trimesh) -> NearestSurface:
        points_mm, faces = trimesh.sample.sample_surface(mesh, SAMPLES, seed=0)
        return cls(mesh, KDTree(points_mm, balanced_tree=False), faces)

    def __call__(self, points_mm: np.ndarray, tried: int = FACES_TRIED) -> tuple[np.ndarray, np.ndarray]:
        """For points (n, 3), the nearest places (n, 3) and their faces (n,)."""
        faces = self.faces[self.samples.query(points_mm, range(1, tried + 1))[1]]
        places = trimesh.triangles.closest_point(self.mesh.triangles[faces.ravel()], points_mm.repeat(tried, axis=0))
        places = places.reshape(-1, tried, 3)
        best = np.arange(len(faces)), np.nanargmin(np.linalg.norm(places - points_mm[:, None], axis=2), axis=1)
        return places[best], faces[best]

    def distances_mm(self, points_mm: np.ndarray) -> np.ndarray:
        return np.linalg.norm(self(points_mm)[0] - points_mm, axis=1)
