"""The triangles of a mesh file, as its readers give them and its repairs take them."""

from dataclasses import dataclass, replace
from functools import cached_property

import manifold3d
import numpy as np

from surgikey.errors import InputError
from surgikey.geometry.topology import Edges

MOST_TRIANGLES = 5_000_000


@dataclass(frozen=True, eq=False)
class Triangles:
    """In the file's own axes and unit. Face f belongs to the object `names[face_objects[f]]`."""

    vertices: np.ndarray
    faces: np.ndarray
    face_objects: np.ndarray
    names: list[str]
    declared_units: str | None = None

    @classmethod
    def none(cls) -> Triangles:
        return cls(np.empty((0, 3)), np.empty((0, 3), int), np.empty(0, int), [])

    @cached_property
    def edges(self) -> Edges:
        return Edges.of(self.faces)

    @cached_property
    def spans(self) -> np.ndarray:
        return spans_of(self.vertices, self.faces)

    @cached_property
    def areas(self) -> np.ndarray:
        return np.sqrt(np.einsum("fi,fi->f", self.spans, self.spans))

    def only(self, kept: np.ndarray) -> Triangles:
        """Those faces, and the vertices and objects that they use."""
        (faces, used), (face_objects, named) = _renumbered(self.faces[kept]), _renumbered(self.face_objects[kept])
        return replace(
            self,
            vertices=self.vertices[used],
            faces=faces,
            face_objects=face_objects,
            names=[self.names[number] for number in named],
        )

    def scattered(self, faces: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A random point on each of these faces."""
        return np.einsum("fc,fci->fi", rng.dirichlet(np.ones(3), len(faces)), self.vertices[self.faces[faces]])


def spans_of(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """Each face's normal, as long as its area."""
    a, b, c = (vertices.take(corner, axis=0) for corner in faces.T)
    return np.cross(b - a, c - a) / 2


def triangulated(corners: np.ndarray) -> np.ndarray:
    """Triangles (n - 2, 3) that fill a polygon (n, 3) and turn as it does. It may be concave, or somewhat bent."""
    arms = corners - corners.mean(axis=0)
    plan = arms @ np.linalg.eigh(arms.T @ arms).eigenvectors[:, 1:]
    (x, y), (next_x, next_y) = plan.T, np.roll(plan, -1, axis=0).T
    return manifold3d.triangulate([plan if x @ next_y >= y @ next_x else plan[:, ::-1].copy()])


def check_count(triangles: int) -> None:
    if triangles > MOST_TRIANGLES:
        raise InputError(f"has more than {MOST_TRIANGLES:,} triangles, the limit: simplify it first")


def _renumbered(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The numbers without gaps, and what each was."""
    used = np.bincount(numbers.ravel()) > 0
    return (used.cumsum() - 1)[numbers], np.flatnonzero(used)
