"""Run the stumps over a Gaussian pyramid."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from surgikey.devices import threads
from surgikey.tracking.boosted.edges import MARGIN, edge_sums
from surgikey.tracking.boosted.features import REACH, are_features, margins
from surgikey.tracking.pyramid import Pyramid
from surgikey.tracking.tool import Tool, Votes

TOOL_PX = 16
"""A tool's size at the pyramid level that suits it, so the window is three sizes wide."""
RATIO = 2 ** (1 / 3)
LEVELS = range(-1, 4)
USUAL_LEVELS = range(-1, 2)
SEARCH = 12
"""How far from the aligned position windows are scored: the paper's 50 x 50 pixels."""
LIFT = 0.03
"""Added to the margin to make a score, so that a tool is still followed where the stumps just doubt it."""
WINDOW_STRIDE, SCAN_STRIDE = 2, 4
BORDER = REACH + MARGIN


@dataclass(frozen=True, eq=False)
class Stumps:
    features: np.ndarray
    cuts: np.ndarray
    says: np.ndarray
    """Their sizes add up to 1, so a window's margin is from -1 to 1."""
    floors: np.ndarray
    least_slope: float
    threshold: float
    """The score that 80% of held-out tools reach."""

    def save(self, path: Path) -> None:
        np.savez(path, **vars(self))

    @classmethod
    def load(cls, path: Path) -> Stumps:
        with np.load(path) as stored:
            stumps = cls(**{name: stored[name][()] for name in stored})
        # The compiled loops check no bounds.
        if not are_features(stumps.features) or {stumps.cuts.shape, stumps.says.shape, stumps.floors.shape} != {
            stumps.features.shape[:1]
        }:
            raise ValueError("the stumps do not fit together")
        # This loads the compiled loops, which would hold up the first frame.
        stumps.votes(Pyramid(np.zeros((1, 1, 3), np.uint8)), 1, np.arange(1), np.arange(1))
        return stumps

    def votes(self, frame: Pyramid, step: float, xs: np.ndarray, ys: np.ndarray) -> Votes:
        """From the windows at columns `xs` and rows `ys` of the level whose pixels are `step` wide."""
        corner, size = complex(xs[0], ys[0]) - BORDER * (1 + 1j), (np.ptp(xs) + 2 * BORDER, np.ptp(ys) + 2 * BORDER)
        sums = edge_sums(frame.cut(step * corner, step, step * 1j, size), self.least_slope)
        within = xs - xs[0] + BORDER, ys - ys[0] + BORDER
        found = np.minimum(margins(sums, *within, self.features, self.cuts, self.says, self.floors) + LIFT, 1)
        rows, columns = np.nonzero(found > 0)
        places = step * (xs[columns] - 0.5 + 1j * (ys[rows] - 0.5))[:, None]
        return Votes(found[rows, columns, None], places, np.ones(places.shape), np.full(len(rows), step * TOOL_PX + 0j))


class Boosted:
    # A window knows little of where along the shaft it is, so all of them are averaged, as in the paper.
    looks, agreeing = 1, math.inf

    def __init__(self, stumps: Stumps, size_share: float) -> None:
        self._stumps, self._size_share = stumps, size_share
        # The paper's threshold itself would turn down one good frame in five.
        self.start, self.keep = 0.75 * stumps.threshold, 0.25 * stumps.threshold

    def window(self, frame: Pyramid, around: Tool) -> Votes:
        def at(level: int) -> Votes:
            step, search = self._step(frame, level), np.arange(-SEARCH, SEARCH + 1, WINDOW_STRIDE)
            middle = around.anchor / step + 0.5 + 0.5j
            return self._stumps.votes(frame, step, round(middle.real) + search, round(middle.imag) + search)

        nearest = min(LEVELS, key=lambda level: abs(math.log(self._step(frame, level) * TOOL_PX / around.size)))
        return Votes.joined(threads().map(at, [level for level in LEVELS if abs(level - nearest) <= 1]))

    def everywhere(self, frame: Pyramid, thorough: bool) -> Votes:
        def at(level: int) -> Votes:
            step = self._step(frame, level)
            return self._stumps.votes(
                frame, step, *(np.arange(0, math.ceil(side / step), SCAN_STRIDE) for side in frame.size)
            )

        return Votes.joined(threads().map(at, LEVELS if thorough else USUAL_LEVELS))

    def _step(self, frame: Pyramid, level: int) -> float:
        return self._size_share * frame.span / TOOL_PX * RATIO**level
