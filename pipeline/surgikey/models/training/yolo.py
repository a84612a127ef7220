"""Teach YOLO11n-pose to come close, on small images in any orientation."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from torch import Tensor

from surgikey.dataset.yolo import CORNER_ORIGIN
from surgikey.geometry.camera import Camera
from surgikey.geometry.instance import Instance
from surgikey.geometry.instrument import Instrument
from surgikey.keypoints.keypoint_set import Keypoints
from surgikey.keypoints.labelling import facing_twins, twin_pixels
from surgikey.media import size_of
from surgikey.metrics import nearer_errors, paired
from surgikey.models.coarse import LEAST_CANDIDATE_SCORE, find_coarse
from surgikey.models.crops import GREY, SMALLEST_INPUT_PX, mapped, whole_strides
from surgikey.models.torch_networks import Detector, runner
from surgikey.models.training.cameras import retaken
from surgikey.models.training.collage import Collage, any_of, placed
from surgikey.models.training.examples import Examples
from surgikey.models.training.loop import Course, Trainer
from surgikey.models.training.sketches import Sketch
from surgikey.models.training.yolo_loss import DistanceLoss

RATE = 0.004
OVERSIZE = 1.5
"""Training images are kept this much larger than the input, so that turning them leaves them sharp."""
ZOOM = (0.6, 1.3)
OFF_CENTRE = 0.2
VARIED_CANVAS = 0.84
"""Of the input's sides. Varied scenes are largely ground, so a part of one teaches as much in less time."""
SKETCHED = 0.65
SKETCH_COUNTS = (0.06, 0.5, 0.32, 0.12)
SKETCH_SPAN = (0.28, 0.95)
"""Of the canvas's shorter side."""
LEAST_SHOWN = 0.35
"""An instance with fewer of its keypoints on the canvas is not labelled."""


@dataclass(frozen=True)
class _Marks:
    """An instance's hull, its middle and every labelling that counts as right, in pixels."""

    class_id: int
    hull: np.ndarray
    middle: np.ndarray
    labellings: np.ndarray

    def moved(self, warp: np.ndarray) -> _Marks:
        return _Marks(self.class_id, *(mapped(warp, each) for each in (self.hull, self.middle, self.labellings)))


def yolo_course(
    network: Any,
    splits: list[Examples],
    classes: dict[Instrument, Keypoints],
    collage: Collage | None,
    input_px: int,
    batch: int,
    trainer: Trainer,
) -> Course:
    (train, val), criterion = splits, DistanceLoss(network.to(trainer.device))
    marks = [[_marks(truth.camera, each, classes) for each in truth.instances] for truth in train.truths]
    stocks = [
        [(s, _marks(s, s.instance, classes)) for s in stock] for stock in (collage.instruments if collage else [])
    ]
    size = np.array(size_of(train.images[0]))
    scale = input_px / size.max()
    sides = size * scale * (VARIED_CANVAS if collage else 1)
    canvas = np.array([max(whole_strides(round(side)), SMALLEST_INPUT_PX) for side in sides])

    def rendered(rng: np.random.Generator) -> tuple[np.ndarray, list[_Marks]]:
        index = rng.integers(len(train))
        warp = _warp(any_of(marks[index], rng).hull if marks[index] else size[None] / 2, scale, canvas, rng)
        image = cv2.warpAffine(train.images[index], warp, canvas.tolist(), borderValue=GREY)
        return image, [each.moved(warp) for each in marks[index]]

    def sketched(collage: Collage, rng: np.random.Generator) -> tuple[np.ndarray, list[_Marks]]:
        usual_px = canvas.min() * np.exp(rng.uniform(*np.log(SKETCH_SPAN)))
        image, shown = collage.ground(canvas.tolist(), usual_px, False, rng), []
        collage.clutter(image, usual_px, 0.5, rng)
        for _ in range(rng.choice(len(SKETCH_COUNTS), p=SKETCH_COUNTS)):
            (sketch, own), length_px = any_of(any_of(stocks, rng), rng), usual_px * rng.uniform(0.85, 1.15)
            margin = 0.3 * length_px * rng.random() ** 0.3
            placement = placed(sketch, rng.uniform(margin, canvas - margin), length_px, rng)
            collage.paste(image, sketch, placement, rng)
            shown.append(own.moved(placement))
        collage.clutter(image, usual_px, 0.3, rng)
        return image, shown

    def example(rng: np.random.Generator) -> tuple[np.ndarray, list[_Marks]]:
        image, shown = sketched(collage, rng) if collage and rng.random() < SKETCHED else rendered(rng)
        image = cv2.cvtColor(retaken(image, rng, varied=collage is not None), cv2.COLOR_BGR2RGB)
        return image, [each for each in shown if _on(canvas, each.labellings[0]).mean() >= LEAST_SHOWN]

    def loss(rng: np.random.Generator) -> Tensor:
        images, shown = zip(*trainer.batch(example, batch, rng), strict=True)
        maps = network(trainer.tensor(images, np.uint8).permute(0, 3, 1, 2) / 255)
        return criterion(maps, _targets(shown, marks[0][0].labellings.shape, canvas, trainer))

    def error_px() -> float:
        detect, errors = runner(Detector(network), trainer.device), []
        for image, truth in zip(val.images, val.truths, strict=True):
            found = find_coarse(detect, image, input_px, len(classes), LEAST_CANDIDATE_SCORE)
            for class_id, (instrument, keypoints) in enumerate(classes.items()):
                true = [twin_pixels(truth.camera, each, keypoints) for each in truth.of(instrument)]
                own = [each.pixels for each in found if each.class_id == class_id]
                pairs = zip(paired(own, true, size_of(image)), true, strict=True)
                errors += [nearer_errors(None if n is None else own[n], each, size_of(image)) for n, each in pairs]
        return float(np.nanmean(errors)) / val.scale

    return Course("yolo", network, RATE, loss, error_px)


def _marks(camera: Camera | Sketch, instance: Instance, classes: dict[Instrument, Keypoints]) -> _Marks:
    keypoints = classes[instance.instrument]
    hull = cv2.convexHull(camera.project(instance.hull_mm()).astype(np.float32))[:, 0]
    # A flat instrument is never seen edge on, where the face toward the camera changes. Any other is.
    right = facing_twins(instance, keypoints) if instance.instrument.is_flat else range(len(keypoints.labellings))
    twins = (keypoints.labellings[n] for n in np.resize(right, max(len(each.labellings) for each in classes.values())))
    labellings = np.array([camera.project(instance.place(twin.points_mm, twin.parts)) for twin in twins])
    middle = camera.project(instance.ends_mm()).mean(axis=0)
    return _Marks(list(classes).index(instance.instrument), hull, middle, labellings)


def _on(canvas: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    return ((pixels >= -CORNER_ORIGIN) & (pixels <= canvas - CORNER_ORIGIN)).all(axis=-1)


def _targets(
    shown: tuple[list[_Marks], ...], shape: tuple[int, ...], canvas: np.ndarray, trainer: Trainer
) -> dict[str, Tensor]:
    every = [each for marks in shown for each in marks]
    hulls = [(each.hull + CORNER_ORIGIN).clip(0, canvas) / canvas for each in every]
    boxes = [[*(hull.min(axis=0) + hull.max(axis=0)) / 2, *np.ptp(hull, axis=0)] for hull in hulls]
    points = np.reshape([each.labellings for each in every], (-1, *shape))
    return {
        "batch_idx": trainer.tensor([number for number, marks in enumerate(shown) for _ in marks], np.int64),
        "cls": trainer.tensor([each.class_id for each in every]),
        "bboxes": trainer.tensor(boxes).view(-1, 4),
        "middles": trainer.tensor([each.middle + CORNER_ORIGIN for each in every]).view(-1, 2),
        "labellings": trainer.tensor(points + CORNER_ORIGIN),
        "shown": trainer.tensor(_on(canvas, points)),
    }


def _warp(hull: np.ndarray, scale: float, canvas: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Turn and zoom about the instrument, and put it somewhere on the canvas where most of it shows."""
    warp = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), scale * rng.uniform(*ZOOM))
    turned = mapped(warp, hull)
    low, high = turned.min(axis=0), turned.max(axis=0)
    room = np.maximum(canvas - (high - low), 0) / 2 + OFF_CENTRE * (high - low) * rng.random() ** 4
    warp[:, 2] = (canvas - low - high) / 2 + rng.uniform(-room, room)
    return warp
