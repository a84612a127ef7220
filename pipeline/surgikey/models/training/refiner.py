"""Teach the refiner of one class to find its landmarks, and to say when a crop holds something else."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from surgikey.dataset.truth import Truth
from surgikey.geometry.instrument import Instrument
from surgikey.models.crops import FILL, CropFrame
from surgikey.models.networks import MAP_STRIDE, Refiner
from surgikey.models.shape import Shape
from surgikey.models.training.cameras import retaken
from surgikey.models.training.collage import Collage, any_of
from surgikey.models.training.examples import Examples
from surgikey.models.training.loop import Course, Trainer
from surgikey.models.training.refiner_crops import FIXED_MIX, VARIED_MIX, Lesson, Lessons, Sight

BATCH = 16
RATE = 0.006
SKETCHED = 0.68
RIVALS = 0.24
"""The share of the sketched crops that hold something else, and twice that of the rendered ones."""
SHAFTS = 0.14
"""A slender instrument gets this share more of other tools."""
MOST_CALIBRATED = 500
VERDICT_GAIN = 4
"""In varied scenes, whose landmark errors are so much larger that they would drown the verdict."""


def measure_frame(truths: list[Truth], instrument: Instrument) -> CropFrame:
    """A crop that holds the instrument in nearly all these poses, open hinges included."""
    lengths_px, half_widths = [], []
    for truth in truths:
        for instance in truth.of(instrument):
            start, end = truth.camera.project(instance.ends_mm())
            (x, y), arms = end - start, truth.camera.project(instance.hull_mm()) - start
            lengths_px.append(np.hypot(x, y))
            half_widths.append(np.abs(arms @ [-y, x]).max() / lengths_px[-1] ** 2)
    return CropFrame.measured(np.quantile(half_widths, 0.95), np.median(lengths_px))


def refiner_course(
    train: Examples, val: Examples, instrument: Instrument, shape: Shape, collage: Collage | None, trainer: Trainer
) -> Course:
    frame, sides = shape.frame, _sides(instrument)
    lessons = Lessons(shape, sides, VARIED_MIX if collage else FIXED_MIX)
    sights, checks = _sights(train, instrument, shape), _sights(val, instrument, shape)
    network = Refiner(frame.width, frame.height, *_usual_places([sight for _, sight in sights], lessons))
    lesson = (
        _varied(lessons, train, sights, instrument, collage)
        if collage
        else lambda rng: lessons.rendered(*any_of(sights, rng), rng)
    )

    def answers(chosen: list[Lesson]) -> tuple[Tensor, ...]:
        crops, verdicts, true_px = map(
            trainer.tensor, zip(*chosen, strict=True), (np.uint8, np.int64, np.float32), strict=True
        )
        logits, pixels, sigmas = network(crops, verdicts.clamp(max=sides - 1))
        return logits, verdicts, pixels[:, 0] - true_px, sigmas[:, 0]

    def styled(rng: np.random.Generator) -> Lesson:
        crop, verdict, landmarks_px = lesson(rng)
        return Lesson(retaken(crop, rng, varied=collage is not None), verdict, landmarks_px)

    def loss(rng: np.random.Generator) -> Tensor:
        logits, verdicts, errors, sigmas = answers(trainer.batch(styled, BATCH, rng))
        located, gain = (verdicts < sides)[:, None, None], VERDICT_GAIN if collage else 1
        return (located * laplace_loss(errors, sigmas)).mean() + gain * functional.cross_entropy(logits, verdicts)

    def error_px() -> float:
        rng = np.random.default_rng(0)
        batches = (checks[start : start + BATCH] for start in range(0, len(checks), BATCH))
        errors = torch.cat([answers([lessons.rendered(*each, rng, False) for each in batch])[2] for batch in batches])
        return errors.norm(dim=2).mean().item() * frame.length_px / (FILL * frame.width) / val.scale

    return Course("refiner", network, RATE, loss, error_px)


@torch.no_grad()
def usual_sigma(network: nn.Module, val: Examples, instrument: Instrument, shape: Shape) -> float:
    """How unsure the trained refiner typically is of a well placed crop's landmarks, in lengths of the instrument."""
    frame, sigmas = shape.frame, []
    for image, sight in _sights(val, instrument, shape)[:MOST_CALIBRATED]:
        logits, _, found = network(torch.from_numpy(frame.cut(image, frame.placed(sight.ends_px))[None]))
        sigmas.append(found[0, logits[0, : _sides(instrument)].argmax()].norm(dim=1).median().item())
    return float(np.median(sigmas)) / (FILL * frame.width)


def laplace_loss(errors: Tensor, sigmas: Tensor) -> Tensor:
    """Teaches each sigma to be the mean size of its error. The root keeps hard cases from being given up."""
    return errors.abs() / sigmas.detach().sqrt() + 0.5 * (errors.detach().abs() / sigmas + sigmas.log())


def _sides(instrument: Instrument) -> int:
    return 2 if instrument.is_flat else 4


def _sights(split: Examples, instrument: Instrument, shape: Shape) -> list[tuple[np.ndarray, Sight]]:
    own = (each for each in split.sightings() if each[2].instrument is instrument)
    return [(image, Sight.of(camera, instance, shape)) for image, camera, instance in own]


def _varied(
    lessons: Lessons, train: Examples, sights: list[tuple[np.ndarray, Sight]], instrument: Instrument, collage: Collage
) -> Callable[[np.random.Generator], Lesson]:
    """Draws from renders and sketches, of the instrument and of everything else."""
    foreign = (each for each in train.sightings() if each[2].instrument is not instrument)
    rivals = [(image, camera.project(instance.ends_mm())) for image, camera, instance in foreign]
    taken = [[truth.camera.project(each.ends_mm()) for each in truth.of(instrument)] for truth in train.truths]
    stocks = {stock[0].instance.instrument: stock for stock in collage.instruments}
    own = [(sketch, Sight.of(sketch, sketch.instance, lessons.shape)) for sketch in stocks.pop(instrument)]
    others = [collage.tools, *stocks.values()]

    def lesson(rng: np.random.Generator) -> Lesson:
        if rng.random() < SKETCHED:
            if lessons.slender and rng.random() < SHAFTS:
                return lessons.sketched_rival(collage, any_of(any_of(others, rng), rng), rng)
            if rng.random() > RIVALS:
                return lessons.sketched(collage, *any_of(own, rng), rng)
            stock = any_of(others, rng)
            return lessons.sketched_rival(collage, any_of(stock, rng) if rng.random() < 0.5 else None, rng)
        if rng.random() > RIVALS / 2:
            return lessons.rendered(*any_of(sights, rng), rng)
        if rivals and rng.random() < 0.6:
            return lessons.rendered_rival(*any_of(rivals, rng), rng)
        index = rng.integers(len(train))
        return lessons.rendered_ground(train.images[index], taken[index], rng)

    return lesson


def _usual_places(sights: list[Sight], lessons: Lessons) -> tuple[Tensor, Tensor]:
    rng = np.random.default_rng(0)
    drawn = [lessons.draw(any_of(sights, rng), rng, False) for _ in range(1000)]
    verdicts, pixels = np.array([each[1] for each in drawn]), np.array([each[2] for each in drawn], np.float32)
    by_side = [pixels[verdicts == side] if side in verdicts else pixels for side in range(lessons.sides)]
    layout, spread = (torch.from_numpy(np.array([f(each, axis=0) for each in by_side])) for f in (np.mean, np.std))
    return layout, spread + MAP_STRIDE
