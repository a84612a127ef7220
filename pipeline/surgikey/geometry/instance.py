"""An instrument placed before a camera."""

from dataclasses import dataclass

import numpy as np

from surgikey.geometry.instrument import Instrument


def rigid(R: np.ndarray, t_mm: np.ndarray) -> np.ndarray:
    """The transform (4, 4) that turns and then shifts."""
    transform = np.eye(4)
    transform[:3, :3], transform[:3, 3] = R, t_mm
    return transform


@dataclass(frozen=True, eq=False)
class Instance:
    """The pose is model-to-camera: x_cam = R x + t_mm, after the hinge has opened by `hinge_deg`."""

    instrument: Instrument
    R: np.ndarray
    t_mm: np.ndarray
    hinge_deg: float = 0.0

    def moved(self, transform: np.ndarray) -> Instance:
        """In the frame to which `transform` (4, 4) leads, such as another camera's."""
        R = transform[:3, :3]
        return Instance(self.instrument, R @ self.R, R @ self.t_mm + transform[:3, 3], self.hinge_deg)

    def part_poses(self) -> np.ndarray:
        """Each part's model-to-camera transform, (parts, 4, 4)."""
        return rigid(self.R, self.t_mm) @ self.instrument.part_transforms(self.hinge_deg)

    def place(self, points_mm: np.ndarray, parts: np.ndarray) -> np.ndarray:
        """Points (n, 3) of the given parts, in the camera's frame."""
        return self.instrument.opened(points_mm, parts, self.hinge_deg) @ self.R.T + self.t_mm

    def ends_mm(self) -> np.ndarray:
        """The ends of the long axis, which the hinge does not move, in the camera's frame."""
        return self.instrument.ends_mm @ self.R.T + self.t_mm

    @property
    def centre_mm(self) -> np.ndarray:
        return self.R @ self.instrument.centre_mm + self.t_mm

    @property
    def tip_mm(self) -> np.ndarray:
        """The hinge does not move it: it stays between the open jaws."""
        return self.R @ self.instrument.pointer_mm + self.t_mm

    @property
    def roll_deg(self) -> float:
        """About the long axis; 0 when its reference face is toward the camera."""
        _, wide, normal = self.instrument.axes @ self.R.T @ -self.centre_mm
        return float(np.degrees(np.arctan2(wide, normal)))

    def hull_mm(self) -> np.ndarray:
        """The outermost vertices, in the camera's frame."""
        parts = zip(self.instrument.part_hulls, self.part_poses(), strict=True)
        return np.concatenate([hull @ pose[:3, :3].T + pose[:3, 3] for hull, pose in parts])
