"""An instrument: a mesh in millimetres, made of one or more parts."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import trimesh
from scipy.spatial import ConvexHull

from surgikey.geometry.description_file import SymmetryKind
from surgikey.geometry.hinge import Hinge

# Spread along the face normal over spread across the width: about 0.1 for ring forceps, over 0.5 for tweezers.
FLAT_BELOW = 0.4
END = 0.005
"""The share of the length that makes the end, in which a tip is sought."""

OF_THE_SURFACE = ("mesh", "axes", "length_mm", "centre_mm", "is_flat")


@dataclass(frozen=True, eq=False)
class Instrument:
    """Coordinates are in the axes and origin of the user's file, scaled to millimetres."""

    name: str
    vertices_mm: np.ndarray
    faces: np.ndarray
    face_parts: np.ndarray
    units: str = "mm"
    hinge: Hinge | None = None
    hinge_proposed: bool = False
    """Whether the hinge was found in the mesh, and not described."""
    tip_mm: np.ndarray | None = None
    declared_symmetry: SymmetryKind | None = None
    named_mm: dict[str, np.ndarray] = field(default_factory=dict)
    """The user's own keypoints."""
    known_axes: np.ndarray | None = None
    """Those that a model was trained with. On a symmetric mesh, rounding decides which way they point."""
    repairs: tuple[str, ...] = ()
    """What was done to the file's mesh."""

    @cached_property
    def mesh(self) -> trimesh.Trimesh:
        return trimesh.Trimesh(self.vertices_mm, self.faces, process=False)

    @cached_property
    def axes(self) -> np.ndarray:
        """The rotation whose rows are the long axis, the wide axis and the face normal."""
        return principal_axes(self.mesh) if self.known_axes is None else self.known_axes

    @cached_property
    def length_mm(self) -> float:
        return float(np.ptp(self.vertices_mm @ self.axes[0]))

    @cached_property
    def centre_mm(self) -> np.ndarray:
        """The middle of the box along `axes`."""
        aligned = self.vertices_mm @ self.axes.T
        return (aligned.min(axis=0) + aligned.max(axis=0)) / 2 @ self.axes

    @cached_property
    def ends_mm(self) -> np.ndarray:
        """Where the long axis leaves that box: (2, 3)."""
        return self.centre_mm + np.outer([-0.5, 0.5], self.length_mm * self.axes[0])

    @cached_property
    def pointer_mm(self) -> np.ndarray:
        """The tip as described, or else the middle of the end that is away from the heavier half."""
        if self.tip_mm is not None:
            return self.tip_mm
        aligned = self.vertices_mm @ self.axes.T
        end = aligned[aligned[:, 0] > aligned[:, 0].max() - END * self.length_mm]
        return np.r_[end[:, 0].max(), (end.min(axis=0) + end.max(axis=0))[1:] / 2] @ self.axes

    @property
    def tip_is_behind(self) -> bool:
        """Whether the described tip is at the heavier end, where the long axis starts."""
        return self.tip_mm is not None and bool((self.tip_mm - self.centre_mm) @ self.axes[0] < 0)

    @cached_property
    def is_flat(self) -> bool:
        """Whether it has two faces to lie on, like scissors, rather than many sides, like tweezers or a shaft."""
        covariance = np.cov(self.axes @ self.mesh.triangles_center.T, aweights=self.mesh.area_faces, bias=True)
        return bool(covariance[2, 2] < FLAT_BELOW**2 * covariance[1, 1])

    @cached_property
    def part_meshes(self) -> list[trimesh.Trimesh]:
        parts = range(self.face_parts.max() + 1)
        meshes = [trimesh.Trimesh(self.vertices_mm, self.faces[self.face_parts == p], process=False) for p in parts]
        for mesh in meshes:
            mesh.remove_unreferenced_vertices()
        return meshes

    @cached_property
    def part_hulls(self) -> list[np.ndarray]:
        """The corners of each part's convex hull: all that its extent in any view depends on."""
        # QJ lets Qhull accept a part that is perfectly flat.
        vertices = [np.array(mesh.vertices) for mesh in self.part_meshes]
        return [each[ConvexHull(each, qhull_options="QJ").vertices] if len(each) > 3 else each for each in vertices]

    @cached_property
    def half_width(self) -> float:
        """How far it reaches from its long axis as modelled, in its lengths."""
        return float(np.ptp(self.vertices_mm @ self.axes[1])) / 2 / self.length_mm

    @cached_property
    def shape_hash(self) -> str:
        """Identifies the shape and the hinge; the name, tip, symmetry and named points are not part of it."""
        digest = hashlib.sha256(repr(self.hinge and self.hinge.to_json()).encode())
        for array in (self.vertices_mm, self.faces, self.face_parts):
            digest.update(np.ascontiguousarray(array, float).tobytes())
        return digest.hexdigest()

    def divided(self, face_parts: np.ndarray, hinge: Hinge | None = None, proposed: bool = False) -> Instrument:
        """The same surface in other parts. What is known of it is kept, which on a large mesh saves seconds."""
        result = replace(self, face_parts=face_parts, hinge=hinge, hinge_proposed=proposed)
        vars(result).update({name: value for name, value in vars(self).items() if name in OF_THE_SURFACE})
        return result

    def part_transforms(self, hinge_deg: float) -> np.ndarray:
        """Each part's motion from where it was modelled, (parts, 4, 4)."""
        return self.hinge.transforms(hinge_deg)[: len(self.part_meshes)] if self.hinge else np.eye(4)[None]

    def opened(self, points_mm: np.ndarray, parts: np.ndarray, hinge_deg: float) -> np.ndarray:
        """Where points (n, 3) go when each moves with its part."""
        if not self.hinge or hinge_deg == 0:
            return points_mm
        transforms = self.hinge.transforms(hinge_deg).take(parts, axis=0)
        return np.einsum("nij,nj->ni", transforms[:, :3, :3], points_mm) + transforms[:, :3, 3]


def principal_axes(mesh: trimesh.Trimesh) -> np.ndarray:
    """The axes of the surface's exact second moments, longest first, so the triangles' sizes play no part."""
    weights = mesh.area_faces / mesh.area
    centres = mesh.triangles_center - weights @ mesh.triangles_center
    corners = mesh.triangles - mesh.triangles_center[:, None]
    moments = np.einsum("f,fi,fj->ij", weights, centres, centres)
    moments += np.einsum("f,fci,fcj->ij", weights, corners, corners) / 12
    long, wide = np.linalg.eigh(moments).eigenvectors.T[[2, 1]]
    # The long axis points away from the heavy end, which on most instruments is the handle.
    long, wide = (axis if weights @ (centres @ axis) ** 3 >= 0 else -axis for axis in (long, wide))
    return np.array([long, wide, np.cross(long, wide)])
