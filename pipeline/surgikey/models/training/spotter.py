"""Train the video tracker's network on examples that the caller makes."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from surgikey.models.networks import Spotter
from surgikey.models.onnx_file import write_network
from surgikey.models.spotting import CELL, CROP, LOG_SIGMAS, PER_POINT, TOOL_PX, Example, cell_centres
from surgikey.models.training.loop import Course, Trainer

BATCH = 32
RATE = 0.008
NEAR_PX, FAR_PX = 9, 14
"""A cell is near a point within the first distance, and not near beyond the second. Between them it may say either."""
CHECKED_ON = 512
CELLS = cell_centres(CROP, CROP)


def train_spotter(
    make: Callable[[np.random.Generator], Example], points: int, steps: int, trainer: Trainer, path: Path
) -> None:
    """All labelled frames are learned from, as they are few. The checkpoint is picked on fixed variations of them."""
    torch.manual_seed(trainer.seed)
    network = Spotter(points)

    def errors(examples: list[Example]) -> tuple[Tensor, Tensor]:
        answers = network(trainer.tensor([each.image for each in examples]))
        return _loss(answers, *map(trainer.tensor, _targets(examples, points)))

    def batch(count: int, rng: np.random.Generator) -> list[Example]:
        # These crops are so small that threads would only wait for each other.
        return [make(rng) for _ in range(count)]

    checked = batch(CHECKED_ON, np.random.default_rng([trainer.seed, steps]))
    course = Course(
        "tracker", network, RATE, lambda rng: errors(batch(BATCH, rng))[0], lambda: errors(checked)[1].item()
    )
    trainer.run(course, steps)
    write_network(network, path, "pictures", torch.zeros(1, CROP, CROP, 3), {0: "n", 1: "height", 2: "width"})


def _targets(examples: list[Example], count: int) -> tuple[np.ndarray, ...]:
    """For each cell, of the tool with the nearest point: offsets (n, cells, points, 2), NaN if not labelled, and the
    heading (n, cells, 3). Then the distance (n, cells, points) to each point of any tool."""
    points = np.full((len(examples), max(1, *(len(each.points) for each in examples)), count), 1e4, np.complex64)
    headings = np.full(points.shape[:2], TOOL_PX, np.complex64)
    for number, each in enumerate(examples):
        points[number, : len(each.points)], headings[number, : len(each.points)] = each.points, each.headings
    offsets = points[:, None] - CELLS[:, None, None].astype(np.complex64)
    distances = abs(offsets)
    owner = np.nan_to_num(distances, nan=np.inf).min(axis=3).argmin(axis=2)
    rows = np.arange(len(examples))[:, None]
    own = offsets[rows, np.arange(len(CELLS)), owner][..., None].view(np.float32) / CELL
    angles = np.angle(headings)
    described = np.stack([np.cos(angles), np.sin(angles), np.log(abs(headings) / TOOL_PX)], axis=2)
    return own, described[rows, owner], distances.min(axis=2)


def _loss(answers: Tensor, offsets: Tensor, headings: Tensor, distances: Tensor) -> tuple[Tensor, Tensor]:
    """The loss, and the anchor's mean error in pixels."""
    each = answers[..., :-3].unflatten(2, (-1, PER_POINT))
    near, weights = distances < NEAR_PX, torch.full_like(distances[0, 0], 0.7 / distances.shape[2])
    weights[0] = 1
    surprise = functional.binary_cross_entropy_with_logits(each[..., 0], near.float(), reduction="none")
    spotting = (surprise * (near | (distances > FAR_PX)) * weights).sum()
    # Cells near the anchor place every point; those near another point place that one.
    own = offsets.norm(dim=3)
    placing = ((own < FAR_PX / CELL) | (own[..., :1] < FAR_PX / CELL)) & own.isfinite()
    misses = ((each[..., 1:3] - offsets.nan_to_num()).square().sum(3) + 1e-3).sqrt()
    log_sigmas = each[..., 3].clamp(*LOG_SIGMAS)
    places = ((misses / log_sigmas.exp() + log_sigmas) * placing * weights).sum()
    heading = ((answers[..., -3:] - headings).abs().sum(2) * placing[..., 0]).sum()
    loss = (spotting + 0.4 * places + 0.25 * heading) / (4 * len(answers))
    return loss, CELL * (misses * placing)[..., 0].sum().detach() / placing[..., 0].sum().clamp(min=1)
