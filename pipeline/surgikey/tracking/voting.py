"""Fuse a detector's votes into tools."""

import numpy as np

from surgikey.tracking.tool import Tool, Votes

PRIOR = 0.8
"""The sigma, in tool sizes, by which votes near the aligned position count for more: the paper's 25 px."""
QUORUM = 8
"""About as many votes as a tool gets. A false alarm seldom gets them all."""
APART = 1.0
"""A tool suppresses the votes within this many of its sizes."""


def fuse(votes: Votes, expected: Tool, within: float) -> Tool | None:
    """The weighted mean of the votes `within` so many sizes of the strongest. Its score is the mean of their best."""
    anchors, scores = votes.points[:, 0], votes.scores[:, 0]
    weights = scores * _bell(anchors - expected.anchor, PRIOR * expected.size)
    if not weights.any():
        return None
    agreeing = abs(anchors - anchors[weights.argmax()]) < within * expected.size
    weights = weights * agreeing
    sureness = weights[:, None] / votes.sigmas**2
    points = (sureness * votes.points).sum(axis=0) / sureness.sum(axis=0)
    # A point far from the anchor is placed best by the places near it.
    sigmas = weights @ votes.sigmas / weights.sum()
    nearby = votes.scores * _bell(votes.points - points, 2 * sigmas + expected.size / 2) / votes.sigmas**2
    sureness[:, 1:] += nearby[:, 1:]
    points = (sureness * votes.points).sum(axis=0) / sureness.sum(axis=0)
    return Tool(
        points, weights @ votes.headings / weights.sum(), float(np.sort(scores[agreeing])[-QUORUM:].sum() / QUORUM)
    )


def peaks(votes: Votes, taken: list[Tool], count: int) -> list[Tool]:
    """The strongest votes away from those `taken`, and from each other."""
    scores = votes.scores[:, 0].copy()

    def suppress(tool: Tool) -> None:
        scores[abs(votes.points[:, 0] - tool.anchor) < APART * tool.size] = 0

    for tool in taken:
        suppress(tool)
    found: list[Tool] = []
    while len(found) < count and scores.any():
        best = scores.argmax()
        found.append(Tool(votes.points[best], votes.headings[best], float(scores[best])))
        suppress(found[-1])
    return found


def _bell(offsets: np.ndarray, sigma: float | np.ndarray) -> np.ndarray:
    return np.exp(-0.5 * (abs(offsets) / sigma) ** 2)
