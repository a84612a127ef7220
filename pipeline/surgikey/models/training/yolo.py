"""Teach YOLO11n-pose to come close, on small images in any orientation."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from torch import Tensor

from surgikey.dataset.truth import Truth
from surgikey.dataset.yolo import CORNER_ORIGIN
from surgikey.keypoints.keypoint_set import Keypoints
from surgikey.keypoints.labelling import facing_twins, twin_pixels
from surgikey.media import size_of
from surgikey.metrics import nearer_errors
from surgikey.models.coarse import LEAST_CANDIDATE_SCORE, find_coarse
from surgikey.models.crops import GREY, SMALLEST_INPUT_PX, mapped, whole_strides
from surgikey.models.torch_networks import Detector, runner
from surgikey.models.training.examples import Examples, restyled
from surgikey.models.training.loop import Course, Trainer
from surgikey.models.training.yolo_loss import DistanceLoss

RATE = 0.004
OVERSIZE = 1.5
"""Training images are kept this much larger than the input, so that turning them leaves them sharp."""
ZOOM = (0.6, 1.3)
OFF_CENTRE = 0.2


@dataclass(frozen=True)
class _Marks:
    """An instance's hull, its middle and every labelling that counts as right, in pixels."""

    hull: np.ndarray
    middle: np.ndarray
    labellings: np.ndarray


def yolo_course(
    network: Any, train: Examples, val: Examples, keypoints: Keypoints, input_px: int, batch: int, trainer: Trainer
) -> Course:
    criterion = DistanceLoss(network.to(trainer.device))
    marks = [_marks(truth, keypoints) for truth in train.truths]
    size = np.array(size_of(train.images[0]))
    scale = input_px / size.max()
    canvas = np.array([max(whole_strides(round(side * scale)), SMALLEST_INPUT_PX) for side in size])

    def loss(rng: np.random.Generator) -> Tensor:
        images, owners, boxes, middles, labellings = [], [], [], [], []
        for number, index in enumerate(rng.integers(len(train), size=batch)):
            warp = _warp(marks[index][0].hull, scale, canvas, rng)
            images.append(restyled(cv2.warpAffine(train.images[index], warp, canvas.tolist(), borderValue=GREY), rng))
            for each in marks[index]:
                hull = (mapped(warp, each.hull) + CORNER_ORIGIN).clip(0, canvas) / canvas
                low, high = hull.min(axis=0), hull.max(axis=0)
                owners.append(number)
                boxes.append([*(low + high) / 2, *(high - low)])
                middles.append(mapped(warp, each.middle) + CORNER_ORIGIN)
                labellings.append(mapped(warp, each.labellings) + CORNER_ORIGIN)
        points = np.array(labellings)
        targets = {
            "batch_idx": trainer.tensor(owners, np.int64),
            "cls": trainer.tensor(np.zeros(len(owners))),
            "bboxes": trainer.tensor(boxes),
            "middles": trainer.tensor(middles),
            "labellings": trainer.tensor(points),
            "shown": trainer.tensor(((points >= 0) & (points <= canvas)).all(axis=3)),
        }
        shown = trainer.tensor([cv2.cvtColor(image, cv2.COLOR_BGR2RGB) for image in images], np.uint8)
        return criterion(network(shown.permute(0, 3, 1, 2) / 255), targets)

    def error_px() -> float:
        detect, errors = runner(Detector(network), trainer.device), []
        for image, truth in zip(val.images, val.truths, strict=True):
            found = find_coarse(detect, image, input_px, 1, LEAST_CANDIDATE_SCORE)
            true = twin_pixels(truth.camera, truth.instances[0], keypoints)
            errors.append(nearer_errors(found[0].pixels if found else None, true, size_of(image)))
        return float(np.nanmean(errors)) / val.scale

    return Course("yolo", network, RATE, loss, error_px)


def _marks(truth: Truth, keypoints: Keypoints) -> list[_Marks]:
    marks = []
    for instance in truth.instances:
        hull = cv2.convexHull(truth.camera.project(instance.hull_mm()).astype(np.float32))[:, 0]
        labellings = twin_pixels(truth.camera, instance, keypoints)
        # A flat instrument is never seen edge on, where the face toward the camera changes. Any other is.
        if instance.instrument.is_flat:
            labellings = labellings[np.resize(facing_twins(instance, keypoints), len(labellings))]
        marks.append(_Marks(hull, truth.camera.project(instance.ends_mm()).mean(axis=0), labellings))
    return marks


def _warp(hull: np.ndarray, scale: float, canvas: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Turn and zoom about the instrument, and put it somewhere on the canvas where most of it shows."""
    warp = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), scale * rng.uniform(*ZOOM))
    turned = mapped(warp, hull)
    low, high = turned.min(axis=0), turned.max(axis=0)
    room = np.maximum(canvas - (high - low), 0) / 2 + OFF_CENTRE * (high - low) * rng.random() ** 4
    warp[:, 2] = (canvas - low - high) / 2 + rng.uniform(-room, room)
    return warp
