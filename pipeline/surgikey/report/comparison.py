"""Errors with their intervals, and which differences are more than noise."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import stdtrit

CONFIDENCE = 0.95
BASELINE = "fps"
Metric = Literal["whole", "yolo", "tip"]
Errors = dict[int, np.ndarray]
"""For each seed, the mean error of each image. Runs with one seed and scene see the same images."""


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float
    high: float
    """Infinite where there is a single value to go by."""


@dataclass(frozen=True, eq=False)
class Choice:
    """The runs that differ only in their seed."""

    instrument: str
    scene: str
    """The varied settings that change the images. Choices compete only within one scene."""
    detector: str
    nkp: int
    setup: str
    """The other varied settings."""
    val: dict[Metric, Errors]
    test: dict[Metric, Errors]

    @property
    def name(self) -> str:
        return f"{self.detector} N={self.nkp} {self.setup}".strip()

    @property
    def condition(self) -> str:
        return f"{self.scene} {self.setup}".strip()


@dataclass(frozen=True)
class Verdict:
    best: Choice
    tied: list[Choice]
    """Those whose validation error is within noise of the best one's."""
    rivals: int


def estimate(values: Sequence[float] | np.ndarray) -> Estimate:
    """The mean, and Student's interval around it."""
    count, mean = len(values), float(np.mean(values))
    if count < 2:
        return Estimate(mean, -np.inf, np.inf)
    reach = float(stdtrit(count - 1, (1 + CONFIDENCE) / 2) * np.std(values, ddof=1) / np.sqrt(count))
    return Estimate(mean, mean - reach, mean + reach)


def error_estimate(errors: Errors) -> Estimate:
    """Over seeds where there are several, since images alone say nothing of the luck of a training."""
    runs = list(errors.values())
    return estimate(runs[0] if len(runs) == 1 else [run.mean() for run in runs])


def verdict(choices: list[Choice], metric: Metric) -> Verdict:
    """Judge by the validation split alone, comparing image with image, or seed with seed."""
    best, *others = sorted(choices, key=lambda choice: error_estimate(choice.val[metric]).mean)

    def is_worse(other: Choice) -> bool:
        ours, theirs = best.val[metric], other.val[metric]
        excess = {seed: theirs[seed] - ours[seed] for seed in ours.keys() & theirs.keys()}
        return bool(excess) and error_estimate(excess).low > 0

    return Verdict(best, [other for other in others if not is_worse(other)], len(others))


def against_baseline(choices: list[Choice], metric: Metric) -> dict[str, tuple[Estimate, int]]:
    """Each detector's test error over that of evenly spread points: a geometric mean over pairs, and their count."""
    evenly = {(each.instrument, each.condition, each.nkp): each for each in choices if each.detector == BASELINE}
    logs: dict[str, list[float]] = defaultdict(list)
    for choice in choices:
        like = evenly.get((choice.instrument, choice.condition, choice.nkp))
        if like and like is not choice:
            ours, theirs = choice.test[metric], like.test[metric]
            logs[choice.detector] += [np.log(ours[s].mean() / theirs[s].mean()) for s in ours.keys() & theirs.keys()]
    return {
        detector: (Estimate(*np.exp(list(vars(estimate(values)).values())).tolist()), len(values))
        for detector, values in logs.items()
        if values
    }


def grouped[T, K: Hashable](items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)
