"""Score a model's finds in one image against the truth."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from surgikey.dataset.truth import Truth
from surgikey.geometry.instrument import Instrument
from surgikey.keypoints.keypoint_set import Keypoints
from surgikey.keypoints.labelling import twin_pixels
from surgikey.metrics import nearer_labelling, paired, point_errors
from surgikey.models.prediction import Detection

FOUND_WITHIN = 0.5
"""A find whose mean error is over this share of the instrument's extent in the image is of something else."""


@dataclass(frozen=True)
class Answer:
    """For one true instance. The errors are those of each keypoint, NaN outside the frame."""

    detection: Detection | None
    found: bool
    twin: int
    errors_px: np.ndarray
    plain_px: np.ndarray


def answers(
    detections: list[Detection], truth: Truth, classes: Sequence[Instrument], keypoints: list[Keypoints]
) -> list[Answer]:
    """In the order of the instances."""
    size, scored = (truth.camera.width, truth.camera.height), {}
    for instrument, points in zip(classes, keypoints, strict=True):
        numbers = [number for number, each in enumerate(truth.instances) if each.instrument is instrument]
        true = [twin_pixels(truth.camera, truth.instances[number], points) for number in numbers]
        own = [each for each in detections if each.instrument == points.name]
        for number, labellings, pick in zip(numbers, true, paired([d.pixels for d in own], true, size), strict=True):
            detection = None if pick is None else own[pick]
            pixels = detection.pixels if detection else None
            twin = nearer_labelling(pixels, labellings, size)
            errors_px, plain_px = (point_errors(pixels, labellings[each], size) for each in (twin, truth.twins[number]))
            extent_px = np.linalg.norm(np.ptp(labellings[twin], axis=0))
            near = (
                pixels is not None
                and np.linalg.norm(pixels - labellings[twin], axis=1).mean() < FOUND_WITHIN * extent_px
            )
            scored[number] = Answer(detection, bool(near), twin, errors_px, plain_px)
    return [scored[number] for number in range(len(truth.instances))]
