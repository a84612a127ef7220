"""How a tool's labelled points lie to each other, worked out from the labels alone."""

from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np
from scipy.optimize import linear_sum_assignment

from surgikey.errors import InputError

PAIR_BONUS = 0.01
"""Of the tool's length: two points that coincide on the axis, as the tips of closed jaws do, are a pair."""
LEAST_OPENING = 0.4
"""Tips that never part by this share of their distance from a point have no joint there, but a shaft."""
STOUT = 1.8
"""Three points in a row have a longest gap of at least twice their shortest."""


@dataclass(frozen=True)
class Layout:
    names: tuple[str, ...]
    """The anchor comes first: the foremost point on the tool's axis, or a tip if the joint has no label."""
    mirrored: tuple[int, ...]
    """The point that each becomes in a mirror."""
    rear: int | None
    """The point farthest up the shaft. None if the labels show no direction."""

    @classmethod
    def of(cls, names: list[str], tools: np.ndarray, centres: np.ndarray) -> Layout:
        """From complex `tools` (n, points), and the centres (n,) of their frames."""
        whole, counts = np.isfinite(tools).all(axis=1), np.isfinite(tools).sum(axis=0)
        if not whole.any():
            raise InputError(
                f"no labelled tool has all of the points {', '.join(names)}; '{names[counts.argmin()]}' has the fewest "
                f"labels, {counts.min()}. Correct its name, or choose points with --point"
            )
        if len(names) == 1:
            return cls((names[0],), (0,), None)
        tools, centres = tools[whole], centres[whole]
        rear = _rear(names, tools, centres)
        turned = (tools - np.delete(tools, rear, 1).mean(1, keepdims=True)) / _directions(tools, rear)[:, None]
        usual = np.median(turned.real, axis=0) + 1j * np.median(turned.imag, axis=0)
        costs = abs(usual[:, None] - usual.conj()) + PAIR_BONUS * abs(usual - usual[rear]).max() * np.eye(len(names))
        partner = linear_sum_assignment(costs)[1]
        partner = np.where(partner[partner] == np.arange(len(names)), partner, np.arange(len(names)))
        anchor = max(range(len(names)), key=lambda point: (partner[point] == point, usual[point].real))
        if anchor == rear and partner[foremost := int(usual.real.argmax())] != foremost:
            opening = abs(tools[:, foremost] - tools[:, partner[foremost]]) / abs(usual[foremost] - usual[rear])
            anchor = foremost if np.quantile(opening, 0.95) < LEAST_OPENING else anchor
        ranks = [anchor, *(point for point in range(len(names)) if point != anchor)]
        return cls(
            tuple(names[each] for each in ranks), tuple(ranks.index(partner[e]) for e in ranks), ranks.index(rear)
        )

    @property
    def paired(self) -> list[int]:
        return [point for point, partner in enumerate(self.mirrored) if point != partner]

    def directions(self, tools: np.ndarray) -> np.ndarray:
        """Unit numbers (n,) toward the tips; NaN where a tool's labels do not show it."""
        if self.rear is None:
            return np.ones(len(tools), complex)
        return np.where(np.isfinite(tools[:, self.rear]), _directions(tools, self.rear), _directions(tools, 0))

    def jaw_px(self, tools: np.ndarray) -> float | None:
        """The usual distance from the anchor to the paired points."""
        lengths = abs(tools[:, self.paired] - tools[:, :1])
        return float(np.nanmedian(lengths)) if np.isfinite(lengths).any() and 0 not in self.paired else None


def _rear(names: list[str], tools: np.ndarray, centres: np.ndarray) -> int:
    lengths = abs(tools[:, :, None] - tools[:, None])
    gaps = np.median(lengths, axis=0)
    if len(names) == 3 and gaps.max() < STOUT * np.sort(gaps, axis=None)[3]:
        # Any corner of an even triangle could be the joint. The tips have alike names, and their gap varies.
        def like_tips(joint: int) -> tuple[float, float]:
            one, other = (joint + 1) % 3, (joint + 2) % 3
            return round(SequenceMatcher(None, names[one], names[other]).ratio(), 1), lengths[:, one, other].std()

        return max(range(3), key=like_tips)
    ends = np.unravel_index(gaps.argmax(), gaps.shape)
    # The rear stands apart from the other points. Of only two, it is the one toward the frame's border.
    return int(max(ends, key=lambda end: (np.sort(gaps[end])[1], np.median(abs(tools[:, end] - centres)))))


def _directions(tools: np.ndarray, rear: int) -> np.ndarray:
    ahead = np.nansum(tools - tools[:, rear, None], axis=1)
    return np.where(ahead == 0, np.nan, np.exp(1j * np.angle(ahead)))
