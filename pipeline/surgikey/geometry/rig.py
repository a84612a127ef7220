"""One camera or a stereo pair, without distortion."""

from dataclasses import dataclass

import numpy as np

from surgikey.geometry.camera import Camera
from surgikey.geometry.instance import rigid
from surgikey.geometry.view import turn

SIDES = ("left", "right")


@dataclass(frozen=True, eq=False)
class Rig:
    cameras: tuple[Camera, ...]
    """The left one first."""
    mounts: np.ndarray
    """For each camera, the transform from the left one's frame to its own, in millimetres: (cameras, 4, 4)."""

    @classmethod
    def alone(cls, camera: Camera) -> Rig:
        return cls((camera,), np.eye(4)[None])

    @classmethod
    def converging(cls, camera: Camera, baseline_mm: float, distance_mm: float) -> Rig:
        """The second camera stands to the right, turned so that the axes meet at that distance."""
        R = turn(np.array([0, np.arctan2(baseline_mm, distance_mm), 0]))
        return cls((camera, camera), np.array([np.eye(4), rigid(R, R @ [-baseline_mm, 0, 0])]))

    @property
    def baseline_mm(self) -> float:
        return float(np.linalg.norm(self.mounts[-1, :3, 3]))
