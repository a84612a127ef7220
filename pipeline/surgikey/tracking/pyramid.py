"""A frame at any scale and angle."""

import math

import cv2
import numpy as np

from surgikey.media import size_of

FINEST_STEP = 0.9
"""A level is read in steps of this to twice this many pixels: sharp, with little aliasing."""


class Pyramid:
    """An image and its halvings, each made when first read. Pixel z of level n lies at 2**n z."""

    def __init__(self, image: np.ndarray) -> None:
        self.image, self.size, self._levels = image, size_of(image), [image]

    @property
    def span(self) -> float:
        """The side of a square of the same area."""
        return math.sqrt(self.size[0] * self.size[1])

    @property
    def centre(self) -> complex:
        return complex(self.size[0] - 1, self.size[1] - 1) / 2

    def holds(self, place: complex) -> bool:
        return -0.5 <= place.real <= self.size[0] - 0.5 and -0.5 <= place.imag <= self.size[1] - 0.5

    def level(self, number: int) -> np.ndarray:
        # Threads may make the same level at once, and appending would then store it twice.
        for missing in range(len(self._levels), number + 1):
            self._levels[missing : missing + 1] = [cv2.pyrDown(self._levels[missing - 1])]
        return self._levels[number]

    def cut(self, corner: complex, right: complex, down: complex, size: tuple[int, int]) -> np.ndarray:
        """The picture whose pixel (x, y) shows `corner + x right + y down`. Beyond the frame it is black."""
        number = max(0, math.floor(math.log2(abs(right) / FINEST_STEP)))
        columns = np.array([right, down, corner]) / 2**number
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(self.level(number), np.array([columns.real, columns.imag]), size, flags=flags)
