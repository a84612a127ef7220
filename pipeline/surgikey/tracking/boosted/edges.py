"""Oriented edges, summed so that any box's share of one orientation takes eight reads."""

import cv2
import numpy as np
from numba import njit

ORIENTATIONS = 8
"""Over the full circle, so a dark tool and a bright one differ."""
FULL_VOTE = 28
"""Sums are kept modulo 2**16. With this no box that is read exceeds that, so its sum is exact in any image."""
BLUR_PX = 1.0
SHADING_PX = 11
"""Shading broader than this is taken out, or the fall of a scope's light would make every pixel an edge."""
MARGIN = 9
"""Pixels at a picture's border whose edges depend on what lies beyond it."""
_ANGLES = 2 * np.pi * np.arange(ORIENTATIONS) / ORIENTATIONS
_COSINES, _SINES = (FULL_VOTE * part(_ANGLES).astype(np.float32) for part in (np.cos, np.sin))


def slopes(picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    grey = cv2.GaussianBlur(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY).astype(np.float32), (7, 7), BLUR_PX)
    grey -= cv2.blur(grey, (SHADING_PX, SHADING_PX))
    return cv2.Sobel(grey, -1, 1, 0, scale=1 / 8), cv2.Sobel(grey, -1, 0, 1, scale=1 / 8)


def edge_sums(picture: np.ndarray, least_slope: float) -> np.ndarray:
    """Integral images (height + 1, width + 1, ORIENTATIONS + 1); the last is of all orientations."""
    return _integrate(*slopes(picture), least_slope)


@njit(cache=True, nogil=True, fastmath=True)
def _integrate(dx: np.ndarray, dy: np.ndarray, least_slope: float) -> np.ndarray:
    height, width = dx.shape
    sums = np.zeros((height + 1, width + 1, ORIENTATIONS + 1), np.uint16)
    for y in range(height):
        row = np.zeros(ORIENTATIONS + 1, np.uint16)
        for x in range(width):
            squared = dx[y, x] ** 2 + dy[y, x] ** 2
            if squared > least_slope**2:
                unit = 1 / np.sqrt(squared)
                for each in range(ORIENTATIONS):
                    vote = int(max(0.0, unit * (dx[y, x] * _COSINES[each] + dy[y, x] * _SINES[each])) + 0.5)
                    row[each] += vote
                    row[ORIENTATIONS] += vote
            for each in range(ORIENTATIONS + 1):
                sums[y + 1, x + 1, each] = sums[y, x + 1, each] + row[each]
    return sums
