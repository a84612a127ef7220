"""What the video tracker's network is shown, and what its answers mean. Nothing here needs PyTorch."""

from dataclasses import dataclass

import cv2
import numpy as np

CROP = 96
TOOL_PX = 20
"""A tool's usual size in what the network is shown."""
CELL = 8
MULTIPLE = 16
"""The sides of what it is shown are multiples of this."""
SURROUND_PX = 25
LEAST_CONTRAST = 3.0
"""In grey levels: keeps the noise of a blank patch from being stretched."""
_GAINS = (1 / (np.arange(256) / 4 + LEAST_CONTRAST)).astype(np.float32)
LOG_SIGMAS = (-2.5, 3)
PER_POINT = 4
"""A cell answers for each point with a logit, an offset (x, y) in cells, and the log of its sigma in cells.

After the points comes the tool's heading: the cosine, the sine, and the log of its size over TOOL_PX.
"""


@dataclass(frozen=True, eq=False)
class Example:
    image: np.ndarray
    points: np.ndarray
    """Complex (tools, points), the anchor first; NaN where not labelled."""
    headings: np.ndarray


def normalised(image: np.ndarray) -> np.ndarray:
    """Each pixel against the level and contrast around it, so that a window and a scan see the same."""
    around = SURROUND_PX, SURROUND_PX
    detail = cv2.subtract(image, cv2.blur(image, around), dtype=cv2.CV_32F)
    contrast = cv2.blur(cv2.cvtColor(cv2.convertScaleAbs(detail, alpha=4), cv2.COLOR_BGR2GRAY), around)
    detail *= cv2.cvtColor(cv2.LUT(contrast, _GAINS), cv2.COLOR_GRAY2BGR)
    return detail


def cell_centres(width: int, height: int) -> np.ndarray:
    """Complex, row by row."""
    return (np.arange(0, width, CELL) + 1j * np.arange(0, height, CELL)[:, None]).ravel() + 0.5 + 0.5j
