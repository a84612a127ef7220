"""Teach the refiner, on crops that are misplaced as a first guess would misplace them."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from surgikey.dataset.truth import Truth
from surgikey.models.crops import FILL, CropFrame, mapped
from surgikey.models.networks import MAP_STRIDE, Refiner
from surgikey.models.shape import Shape
from surgikey.models.training.examples import Examples, restyled
from surgikey.models.training.loop import Course, Trainer

BATCH = 16
RATE = 0.006
MISPLACED = (0.06, 0.04)
"""The greatest sigma of an end's error, along and across the instrument, in its lengths."""
SIDE_OVERLAP_DEG = 15
END_FOR_END = 0.18
ELSEWHERE = 0.05
"""These shares of the crops teach the two other verdicts."""


@dataclass(frozen=True)
class _Sight:
    """An instance in an image."""

    image: np.ndarray
    ends_px: np.ndarray
    landmarks_px: np.ndarray
    roll_deg: float
    """About the long axis; 0 when its reference face is toward the camera."""


def measure_frame(truths: list[Truth]) -> CropFrame:
    """A crop that holds the instrument in nearly all these poses, open hinges included."""
    lengths_px, half_widths = [], []
    for truth in truths:
        for instance in truth.instances:
            start, end = truth.camera.project(instance.ends_mm())
            (x, y), arms = end - start, truth.camera.project(instance.hull_mm()) - start
            lengths_px.append(np.hypot(x, y))
            half_widths.append(np.abs(arms @ [-y, x]).max() / lengths_px[-1] ** 2)
    return CropFrame.measured(np.quantile(half_widths, 0.95), np.median(lengths_px))


def refiner_course(train: Examples, val: Examples, shape: Shape, trainer: Trainer) -> Course:
    frame, sights, checks = shape.frame, _sights(train, shape), _sights(val, shape)
    sides = 2 if train.truths[0].instances[0].instrument.is_flat else 4
    network = Refiner(frame.width, frame.height, *_usual_places(sights, frame, sides))

    def answers(chosen: list[_Sight], rng: np.random.Generator, training: bool) -> tuple[Tensor, ...]:
        drawn = [_draw(sight, frame, sides, rng, training) for sight in chosen]
        crops = [frame.cut(sight.image, placement) for sight, (placement, _, _) in zip(chosen, drawn, strict=True)]
        shown = trainer.tensor([restyled(crop, rng) for crop in crops] if training else crops, np.uint8)
        verdicts, true_px = trainer.tensor([d[1] for d in drawn], np.int64), trainer.tensor([d[2] for d in drawn])
        logits, pixels, sigmas = network(shown, verdicts.clamp(max=sides - 1))
        return logits, verdicts, pixels[:, 0] - true_px, sigmas[:, 0]

    def loss(rng: np.random.Generator) -> Tensor:
        logits, verdicts, errors, sigmas = answers(
            [sights[n] for n in rng.integers(len(sights), size=BATCH)], rng, True
        )
        located = (verdicts < sides)[:, None, None]
        return (located * laplace_loss(errors, sigmas)).mean() + functional.cross_entropy(logits, verdicts)

    def error_px() -> float:
        rng = np.random.default_rng(0)
        errors = torch.cat([answers(checks[n : n + BATCH], rng, False)[2] for n in range(0, len(checks), BATCH)])
        return errors.norm(dim=2).mean().item() * frame.length_px / (FILL * frame.width) / val.scale

    return Course("refiner", network, RATE, loss, error_px)


def laplace_loss(errors: Tensor, sigmas: Tensor) -> Tensor:
    """Teaches each sigma to be the mean size of its error. The root keeps hard cases from being given up."""
    return errors.abs() / sigmas.detach().sqrt() + 0.5 * (errors.detach().abs() / sigmas + sigmas.log())


def _sights(examples: Examples, shape: Shape) -> list[_Sight]:
    sights = []
    for image, truth in zip(examples.images, examples.truths, strict=True):
        for instance in truth.instances:
            ends_mm = instance.ends_mm()
            _, wide, normal = instance.instrument.axes @ instance.R.T @ -ends_mm.mean(axis=0)
            pixels = (truth.camera.project(each) for each in (ends_mm, instance.place(shape.landmarks_mm, shape.parts)))
            sights.append(_Sight(image, next(pixels), next(pixels), np.degrees(np.arctan2(wide, normal))))
    return sights


def _draw(
    sight: _Sight, frame: CropFrame, sides: int, rng: np.random.Generator, others: bool
) -> tuple[np.ndarray, int, np.ndarray]:
    """A crop's placement, the right verdict on it, and the landmarks' pixels in it."""
    x, y = sight.ends_px[1] - sight.ends_px[0]
    basis, chance = np.array([[x, y], [-y, x]]), rng.random() if others else 1
    # Most crops are nearly right, as those of a second pass are.
    ends_px = sight.ends_px + (rng.normal(0, MISPLACED, (2, 2)) * (0.1 + 0.9 * rng.random() ** 2)) @ basis
    verdict = round((sight.roll_deg + rng.uniform(-1, 1) * SIDE_OVERLAP_DEG) * sides / 360) % sides
    if chance < END_FOR_END:
        ends_px, verdict = ends_px[::-1], sides
    elif chance < END_FOR_END + ELSEWHERE:
        aside = np.array([rng.uniform(-1, 1), rng.choice([-1, 1]) * rng.uniform(0.4, 0.8)])
        ends_px, verdict = ends_px + (aside + rng.normal(0, 0.15, (2, 2))) @ basis, sides + 1
    placement = frame.placed(ends_px)
    return placement, verdict, mapped(cv2.invertAffineTransform(placement), sight.landmarks_px)


def _usual_places(sights: list[_Sight], frame: CropFrame, sides: int) -> tuple[Tensor, Tensor]:
    rng = np.random.default_rng(0)
    drawn = [_draw(sights[n], frame, sides, rng, False) for n in rng.integers(len(sights), size=1000)]
    verdicts, pixels = np.array([each[1] for each in drawn]), np.array([each[2] for each in drawn], np.float32)
    by_side = [pixels[verdicts == side] if side in verdicts else pixels for side in range(sides)]
    layout, spread = (torch.from_numpy(np.array([f(each, axis=0) for each in by_side])) for f in (np.mean, np.std))
    return layout, spread + MAP_STRIDE
