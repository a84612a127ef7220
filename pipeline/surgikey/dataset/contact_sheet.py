"""A page of images with their labels or predictions drawn in."""

from collections.abc import Sequence

import cv2
import numpy as np

from surgikey.keypoints.labelling import Label, Visibility
from surgikey.keypoints.markers import WHITE, draw_keypoints
from surgikey.media import rescaled, size_of

COLUMNS = 4
COUNT = 12
CELL_PX = 480
USUAL_BYTES = 4_000_000


def labelled_cell(image: np.ndarray, labels: Sequence[Label], found: Sequence[np.ndarray | None] = ()) -> np.ndarray:
    """The image at a cell's size with its labels. A line joins each keypoint in `found` to its label."""
    size = np.array(size_of(image))
    cell_size = np.maximum(size * CELL_PX // size.max(), 1)
    cell = cv2.resize(image, cell_size.tolist(), interpolation=cv2.INTER_AREA)

    def in_cell(pixels: np.ndarray) -> np.ndarray:
        return rescaled(pixels, cell_size / size)

    for label, pixels in zip(labels, found, strict=False):
        if pixels is None:
            continue
        lines = np.rint(in_cell(np.stack([label.pixels, pixels], axis=1))).astype(np.int32)
        cv2.polylines(cell, lines, False, (40, 40, 255), 1, cv2.LINE_AA)
    for label in labels:
        cv2.rectangle(cell, *np.rint(in_cell(label.box)).astype(int).tolist(), WHITE)
        draw_keypoints(cell, in_cell(label.pixels), label.visibility == Visibility.VISIBLE)
    return cell


def contact_sheet(cells: list[np.ndarray]) -> np.ndarray:
    columns = min(COLUMNS, len(cells))
    filled = cells + [np.full_like(cells[0], 255)] * (-len(cells) % columns)
    return np.vstack([np.hstack(filled[start : start + columns]) for start in range(0, len(filled), columns)])
