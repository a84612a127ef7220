"""How the two halves of a hinged instrument move."""

from dataclasses import dataclass

import cv2
import numpy as np
import trimesh

# Part 0 turns one way, part 1 the other, and part 2, anything that is neither half, stays.
SHARE_OF_ANGLE = np.array([0.5, -0.5, 0.0])


@dataclass(frozen=True, eq=False)
class Hinge:
    """Opening by a positive angle turns part 0 anticlockwise about the unit `axis`."""

    point_mm: np.ndarray
    axis: np.ndarray
    range_deg: tuple[float, float]

    def transforms(self, hinge_deg: float) -> np.ndarray:
        """Each part's motion from where it was modelled, (3, 4, 4)."""
        transforms = np.zeros((3, 4, 4))
        transforms[:, :3, :3] = [
            cv2.Rodrigues(angle * self.axis)[0] for angle in np.radians(hinge_deg) * SHARE_OF_ANGLE
        ]
        transforms[:, :3, 3], transforms[:, 3, 3] = self.point_mm - transforms[:, :3, :3] @ self.point_mm, 1
        return transforms

    @classmethod
    def from_json(cls, data: dict[str, list[float]]) -> Hinge:
        least_deg, most_deg = data["range_deg"]
        return cls(np.array(data["point_mm"], float), np.array(data["axis"], float), (least_deg, most_deg))

    def to_json(self) -> dict[str, list[float]]:
        return {"point_mm": self.point_mm.tolist(), "axis": self.axis.tolist(), "range_deg": list(self.range_deg)}


def opening_axis(axis: np.ndarray, point_mm: np.ndarray, halves: list[trimesh.Trimesh]) -> np.ndarray:
    """`axis` as a unit vector, pointed so that a positive angle moves the halves' far ends apart."""
    far_ends = []
    for half in halves:
        arms = half.triangles_center - point_mm
        far_ends.append(np.average(arms, axis=0, weights=half.area_faces * np.linalg.norm(arms, axis=1) ** 4))
    sign = -1 if np.cross(far_ends[1], far_ends[0]) @ axis < 0 else 1
    return sign * axis / np.linalg.norm(axis) + 0.0
