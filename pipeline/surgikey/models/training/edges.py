"""Teach the edge finder, on strips that are cut a little off the true outline."""

from itertools import islice

import numpy as np
import torch
from torch import Tensor

from surgikey.geometry.instrument import Instrument
from surgikey.geometry.outline import Outline
from surgikey.media import size_of
from surgikey.models.crops import STRIP_SIZE, cut_strips
from surgikey.models.networks import EdgeFinder
from surgikey.models.shape import Shape
from surgikey.models.training.cameras import retaken
from surgikey.models.training.examples import Examples
from surgikey.models.training.loop import Course, Trainer
from surgikey.models.training.refiner import laplace_loss

RATE = 0.01
IMAGES = 16
STRIPS = 32
"""From each image of a batch."""
POINTS = 400
MOST_IMAGES = 10_000
"""Their outlines are held in memory, and are already more strips than a usual run is shown."""
REACH_PX = 5
ASTRAY = 3
"""Of each image's strips in the fixed scene. Nothing is covered there, so bare ground would pass for an outline."""
Traced = tuple[np.ndarray, Outline]


def edge_course(
    train: Examples, val: Examples, instrument: Instrument, shape: Shape, varied: bool, trainer: Trainer
) -> Course:
    network, lessons, checks = EdgeFinder(), _traced(train, instrument, shape), _traced(val, instrument, shape)

    def answers(chosen: list[Traced], rng: np.random.Generator, training: bool) -> tuple[Tensor, Tensor]:
        strips, offsets = zip(*(_draw(*each, rng, training, varied) for each in chosen), strict=True)
        found, sigmas = network(trainer.tensor(np.concatenate(strips), np.uint8))
        return found - trainer.tensor(np.concatenate(offsets)), sigmas

    def loss(rng: np.random.Generator) -> Tensor:
        return laplace_loss(*answers([lessons[n] for n in rng.integers(len(lessons), size=IMAGES)], rng, True)).mean()

    def error_px() -> float:
        rng = np.random.default_rng(0)
        errors = torch.cat([answers(checks[n : n + IMAGES], rng, False)[0] for n in range(0, len(checks), IMAGES)])
        return errors.abs().mean().item() / val.scale

    return Course("edges", network, RATE, loss, error_px)


def _traced(examples: Examples, instrument: Instrument, shape: Shape) -> list[Traced]:
    """Stretches that something covers stay in: they teach a large sigma."""
    own = islice((each for each in examples.sightings() if each[2].instrument is instrument), MOST_IMAGES)
    traced = ((image, shape.creases.outline(camera, instance, POINTS)) for image, camera, instance in own)
    return [(image, outline) for image, outline in traced if len(outline.pixels)]


def _draw(
    image: np.ndarray, outline: Outline, rng: np.random.Generator, training: bool, varied: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Strips, and how far to the right of its middle the outline lies in each."""
    picks = rng.integers(len(outline.pixels), size=STRIPS)
    offsets = (rng.normal(size=STRIPS) * rng.choice([0.7, 2.5], STRIPS)).clip(-REACH_PX, REACH_PX)
    normals = outline.normals[picks] * (np.exp(rng.normal(0, 0.15, (STRIPS, 1))) if training else 1)
    middles = outline.pixels[picks] - offsets[:, None] * normals
    if training and not varied:
        middles[:ASTRAY] = rng.uniform(0, size_of(image), (ASTRAY, 2))
        offsets[:ASTRAY] = rng.uniform(-REACH_PX, REACH_PX, ASTRAY)
    strips = cut_strips(image, middles, normals)
    if training:
        strips = retaken(strips.reshape(-1, STRIP_SIZE[0], 3), rng, varied, strips=True).reshape(strips.shape)
    return strips[:, ::-1] if training and rng.random() < 0.5 else strips, offsets
