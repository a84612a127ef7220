"""What the networks are shown: the whole image made small, a straightened crop, and strips across the outline."""

from typing import NamedTuple

import cv2
import numpy as np

from surgikey.media import size_of

STRIDE = 32
"""Of the coarsest map, in YOLO and in the refiner."""
# At one stride the coarsest map is a single cell, on which batch normalisation fails for a batch of one.
SMALLEST_INPUT_PX = 2 * STRIDE
GREY = (114, 114, 114)
"""What Ultralytics pads with."""
CROP_AREA_PX = 64_000
FILL = 0.8
"""The share of a crop's width that the instrument spans; the rest allows for a poor first guess."""
SIDE_MARGIN = 0.07
STRIP_SIZE = (28, 8)
"""Pixels across the outline, and along it."""
USUAL_LENGTH_PX = 400


class CropFrame(NamedTuple):
    """A crop's size, and how long the instrument was in the images that the networks learned from."""

    width: int
    height: int
    length_px: int

    @classmethod
    def measured(cls, half_width: float, length_px: float) -> CropFrame:
        """For an instrument that reaches `half_width` of its length from its axis. A thin one gets a longer crop."""
        aspect = 2 * (half_width + SIDE_MARGIN) * FILL
        width = min(np.sqrt(CROP_AREA_PX / aspect), length_px / FILL)
        sides = (max(round(side / STRIDE) * STRIDE, SMALLEST_INPUT_PX) for side in (width, width * aspect))
        return cls(next(sides), next(sides), max(1, round(length_px)))

    def placed(self, ends_px: np.ndarray) -> np.ndarray:
        """The map (2, 3) from the crop's pixels to the image's that lays the two ends left and right of its middle."""
        x, y = (ends_px[1] - ends_px[0]) / (FILL * self.width)
        linear = np.array([[x, -y], [y, x]])
        return np.column_stack([linear, ends_px.mean(axis=0) - linear @ [(self.width - 1) / 2, (self.height - 1) / 2]])

    def cut(self, image: np.ndarray, placement: np.ndarray) -> np.ndarray:
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(image, placement, (self.width, self.height), flags=flags, borderValue=GREY)


def mapped(affine: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    return pixels @ affine[:, :2].T + affine[:, 2]


def snapped(values: np.ndarray, step: float) -> np.ndarray:
    """Cuts are made at rounded places, so that runtimes which differ in their last bits cut the same pixels."""
    return np.rint(values / step) * step


def length_px(ends_px: np.ndarray) -> float:
    return float(np.linalg.norm(ends_px[1] - ends_px[0]))


def apart(ends_px: np.ndarray, other_px: np.ndarray) -> float:
    """The larger gap between two pairs of ends, in lengths of the first."""
    return float(np.linalg.norm(ends_px - other_px, axis=1).max() / (length_px(ends_px) + 1e-9))


def apart_either_way(ends: np.ndarray, others: np.ndarray) -> float:
    """Whichever end is which. They may be pixels or places in space."""
    return min(apart(ends, others), apart(ends, others[::-1]))


def binned(image: np.ndarray, factor: int) -> np.ndarray:
    """Each pixel the mean of `factor` by `factor`. Fewer than that at the right and bottom are left out."""
    if factor == 1:
        return image
    width, height = (side // factor for side in size_of(image))
    return cv2.resize(image[: height * factor, : width * factor], (width, height), interpolation=cv2.INTER_AREA)


def resized(image: np.ndarray, long_side: int) -> tuple[np.ndarray, np.ndarray]:
    """The image at that size without aliasing, and its scale along x and y."""
    size = np.array(size_of(image))
    new_size = np.maximum(np.rint(size * long_side / size.max()), 1).astype(int)
    # Averaging is many times quicker by a whole factor, and leaves little for the interpolation to alias.
    factor = max(1, int((size // new_size).min()))
    small = binned(image, factor)
    return cv2.resize(small, new_size.tolist()), new_size / (np.array(size_of(small)) * factor)


def whole_strides(side: float, stride: int = STRIDE) -> int:
    return int(np.ceil(side / stride)) * stride


def cut_strips(image: np.ndarray, pixels: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """Strips (n, along, across, 3) centred on `pixels`, in which one step to the right is one of `normals`."""
    across, along = (np.arange(side, dtype=np.float32) - (side - 1) / 2 for side in STRIP_SIZE)
    (x, y), (nx, ny) = (each.T.astype(np.float32)[..., None, None] for each in (pixels, normals))
    maps = (x - ny * along[:, None]) + nx * across, (y + nx * along[:, None]) + ny * across
    flat = (each.reshape(len(pixels), -1) for each in maps)
    strips = cv2.remap(image, *flat, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return strips.reshape(-1, *STRIP_SIZE[::-1], 3)
