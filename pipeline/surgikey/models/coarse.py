"""The first stage: YOLO's boxes and keypoints, in the image's own pixels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from surgikey.dataset.yolo import CORNER_ORIGIN
from surgikey.media import rescaled, size_of
from surgikey.models.crops import GREY, resized, whole_strides

Network = Callable[[np.ndarray], Sequence[np.ndarray]]
"""A network in PyTorch or ONNX Runtime: one array in, its outputs out."""
LEAST_SCORE = 0.25
"""Ultralytics' own default."""
LEAST_CANDIDATE_SCORE = 0.02
"""For a find that the refiner is to confirm."""
MOST_OVERLAP = 0.7
"""Ultralytics' own default."""
MOST_INSTANCES = 64


@dataclass(frozen=True)
class Coarse:
    class_id: int
    score: float
    box: np.ndarray
    """The least and greatest (x, y)."""
    pixels: np.ndarray
    point_scores: np.ndarray


def find_coarse(network: Network, image: np.ndarray, input_px: int, classes: int, least_score: float) -> list[Coarse]:
    """The instances in an 8-bit BGR image, surest first. It is scaled to a longer side of `input_px`."""
    small, scale = resized(image, input_px)
    spare = np.array([whole_strides(side) - side for side in size_of(small)])
    (left, top), (right, bottom) = spare // 2, spare - spare // 2
    padded = cv2.copyMakeBorder(small, top, bottom, left, right, cv2.BORDER_CONSTANT, value=GREY)
    columns = network(np.ascontiguousarray(padded.transpose(2, 0, 1)[None, ::-1]) / np.float32(255))[0][0]
    # A cell that is unsure of the class is a candidate for each.
    ids, cells = np.nonzero(columns[4 : 4 + classes] >= least_score)
    rows = columns[:, cells].T.astype(float)
    scores, corners = columns[4 + ids, cells], np.column_stack([rows[:, :2] - rows[:, 2:4] / 2, rows[:, 2:4]])
    kept = cv2.dnn.NMSBoxesBatched(corners.tolist(), scores.tolist(), ids.tolist(), 0, MOST_OVERLAP)

    def in_image(pixels: np.ndarray) -> np.ndarray:
        return rescaled(pixels - CORNER_ORIGIN - (left, top), 1 / scale)

    found = []
    for row in kept[:MOST_INSTANCES]:
        box, points = corners[row].reshape(2, 2).cumsum(axis=0), rows[row, 4 + classes :].reshape(-1, 3)
        found.append(Coarse(int(ids[row]), float(scores[row]), in_image(box), in_image(points[:, :2]), points[:, 2]))
    return found
