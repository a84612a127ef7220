"""A pinhole camera in OpenCV's convention: x right, y down, z forward, the first pixel's centre at (0, 0)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from surgikey.media import rescaled


@dataclass(frozen=True, eq=False)
class Camera:
    K: np.ndarray
    width: int
    height: int

    @classmethod
    def centred(cls, size: tuple[int, int], field_deg: float) -> Camera:
        """Square pixels and a central axis; `field_deg` is the field of view across the longer side."""
        width, height = size
        focal = max(size) / 2 / np.tan(np.radians(field_deg) / 2)
        return cls(np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]]), width, height)

    @property
    def off_centre_px(self) -> np.ndarray:
        """From the middle of the image to the principal point."""
        return self.K[:2, 2] - (np.array([self.width, self.height]) - 1) / 2

    def within(self, corner: np.ndarray, scale: np.ndarray | float, size: tuple[int, int]) -> Camera:
        """The camera of an image of `size`, which is this one's from `corner` on, resized by `scale`."""
        K = self.K.copy()
        K[:2, :2] *= np.reshape(scale, (-1, 1))
        K[:2, 2] = rescaled(K[:2, 2] - corner, scale)
        return Camera(K, *size)

    def project(self, points_mm: np.ndarray) -> np.ndarray:
        """Pixels (n, 2) of points (n, 3) in the camera's frame."""
        homogeneous = points_mm @ self.K.T
        return homogeneous[:, :2] / homogeneous[:, 2:]

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        """Directions (n, 3) through pixels (n, 2), scaled to z = 1."""
        return np.c_[pixels, np.ones(len(pixels))] @ np.linalg.inv(self.K).T

    def contains(self, pixels: np.ndarray) -> np.ndarray:
        x, y = pixels.T
        return (x >= -0.5) & (x <= self.width - 0.5) & (y >= -0.5) & (y <= self.height - 0.5)


class Lens(NamedTuple):
    """What is expected of an unknown camera: a focal length in longer sides of its image, and the sigma of its log."""

    focal: float
    sigma: float
    off_centre_x: float = 0.0
    off_centre_y: float = 0.0
    """Of the principal point, in longer sides too."""

    @classmethod
    def like(cls, cameras: Sequence[Camera]) -> Lens:
        logs = np.log([camera.K[0, 0] / max(camera.width, camera.height) for camera in cameras])
        off_centre = np.mean([camera.off_centre_px / max(camera.width, camera.height) for camera in cameras], axis=0)
        return cls(float(np.exp(logs.mean())), float(logs.std()), *off_centre.tolist())

    def principal_px(self, size: tuple[int, int]) -> np.ndarray:
        return (np.array(size) - 1) / 2 + max(size) * np.array([self.off_centre_x, self.off_centre_y])
