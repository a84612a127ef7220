"""Real cameras, and the ideal ones whose images they are resampled into."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from surgikey.errors import InputError
from surgikey.geometry.camera import Camera
from surgikey.geometry.rig import SIDES
from surgikey.media import size_of
from surgikey.models.crops import GREY

MOST_OFF_CENTRE = 0.08
"""In sides of the image. Without a stated size, a principal point further from the middle betrays another size."""
SQUARE_WITHIN = 0.02
MOST_GROWTH = 1.5
"""Of an image's sides when it is straightened. What a fisheye lens sees beyond that is left out."""


@dataclass(frozen=True, eq=False)
class Optics:
    """One camera as its file describes it."""

    K: np.ndarray
    distortion: np.ndarray
    """OpenCV's coefficients."""
    fisheye: bool = False
    size: tuple[int, int] | None = None

    def suits(self, size: tuple[int, int]) -> bool:
        return self.size == size if self.size else bool((np.abs(self.K[:2, 2] / size - 0.5) <= MOST_OFF_CENTRE).all())


@dataclass(frozen=True, eq=False)
class Calibration:
    source: str
    """Its files, for messages."""
    optics: tuple[Optics, ...]
    mounts: np.ndarray
    """As in `Rig`."""

    def views(self, left: np.ndarray, right: np.ndarray | None) -> list[np.ndarray]:
        """An image for each camera in use. One that holds both views, side by side or one above the other, is split."""
        images, stereo = [left] if right is None else [left, right], len(self.optics) == 2
        if len(images) > len(self.optics):
            raise InputError(f"{self.source} calibrates one camera, but there are two; give the stereo calibration")
        if stereo and right is None and not self.optics[0].suits(size_of(left)):
            for axis in (1, 0):
                halves = np.array_split(left, 2, axis)
                if all(optics.suits(size_of(half)) for optics, half in zip(self.optics, halves, strict=True)):
                    return halves
        for side, optics, image in zip(SIDES, self.optics, images, strict=False):
            if not optics.suits(size := size_of(image)):
                raise InputError(self._wrong_size(optics, size, f"the {side} image" if stereo else "the image"))
        return images

    def _wrong_size(self, optics: Optics, size: tuple[int, int], image: str) -> str:
        if optics.size:
            return (
                f"{self.source} is for an image size of {optics.size[0]} x {optics.size[1]}, but {image} is "
                f"{size[0]} x {size[1]}; calibrate at that size, or give images of the calibration's"
            )
        x, y = optics.K[:2, 2]
        return (
            f"{self.source} seems to be for another image size, about {2 * x:.0f} x {2 * y:.0f}: its principal point "
            f"is far from the middle of {image}, {size[0]} x {size[1]}. To insist, add image_width and image_height"
        )


class Straightener:
    """Resamples one camera's images to square pixels without distortion. Those that are so already stay."""

    def __init__(self, optics: Optics, size: tuple[int, int]) -> None:
        self._optics, (fx, fy) = optics, np.diag(optics.K)[:2]
        self._ideal = not (optics.fisheye or optics.distortion.any()) and abs(fx / fy - 1) < SQUARE_WITHIN
        self._library = cv2.fisheye if optics.fisheye else cv2
        self.camera = Camera(optics.K, *size) if self._ideal else self._holding(size, max(fx, fy))

    def __call__(self, image: np.ndarray) -> np.ndarray:
        return image if self._ideal else cv2.remap(image, *self._maps, cv2.INTER_LINEAR, borderValue=GREY)

    def bent(self, pixels: np.ndarray) -> np.ndarray:
        """Where pixels (n, 2) of the straightened image are in the camera's own."""
        flat = self.camera.rays(pixels)
        found = self._library.projectPoints(
            flat[None], np.zeros(3), np.zeros(3), self._optics.K, self._optics.distortion
        )
        return found[0].reshape(-1, 2)

    @cached_property
    def _maps(self) -> tuple[np.ndarray, np.ndarray]:
        optics, size = self._optics, (self.camera.width, self.camera.height)
        return self._library.initUndistortRectifyMap(
            optics.K, optics.distortion, np.eye(3), self.camera.K, size, cv2.CV_32FC1
        )

    def _holding(self, size: tuple[int, int], focal_px: float) -> Camera:
        """The ideal camera that is as sharp in the middle, and sees all that this one does."""
        K, grid = self._optics.K, np.indices((9, 9)).reshape(2, -1).T / 8 * (np.array(size) - 1)
        flat = self._library.undistortPoints(grid[None], K, self._optics.distortion).reshape(-1, 2)
        least, most = MOST_GROWTH * (grid[[0, -1]] - K[:2, 2]) / np.diag(K)[:2]
        low, high = (np.clip(each, least, most) * focal_px for each in (flat.min(axis=0), flat.max(axis=0)))
        (x, y), (width, height) = -low, (np.ceil(high - low).astype(int) + 1).tolist()
        return Camera(np.array([[focal_px, 0, x], [0, focal_px, y], [0, 0, 1]]), width, height)
