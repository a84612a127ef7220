"""What the loop and its detectors say to each other."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from surgikey.tracking.pyramid import Pyramid


@dataclass(frozen=True, eq=False)
class Tool:
    points: np.ndarray
    """Complex (points,). The first is the anchor, by which the tool is found. NaN where a label is lacking."""
    heading: complex
    """It points along the tool, toward its tip, and is as long as the tool's size: about the length of a jaw."""
    score: float = 1.0

    @property
    def anchor(self) -> complex:
        return complex(self.points[0])

    @property
    def size(self) -> float:
        return abs(self.heading)


@dataclass(frozen=True, eq=False)
class Votes:
    """What each of n places in an image says about a tool."""

    scores: np.ndarray
    """(n, points), from 0 to 1: whether the place is near that point."""
    points: np.ndarray
    """Complex (n, points): where it puts each."""
    sigmas: np.ndarray
    """(n, points), in pixels."""
    headings: np.ndarray

    @classmethod
    def joined(cls, several: Iterable[Votes]) -> Votes:
        return cls(*(np.concatenate(parts) for parts in zip(*(vars(each).values() for each in several), strict=True)))


class Detector(Protocol):
    start: float
    """The score at which a scan starts to follow a tool."""
    keep: float
    """The score under which a followed tool is lost."""
    agreeing: float
    """Votes within this many tool sizes of the strongest are for one tool, and are averaged."""
    looks: int
    """How often a scan's find is looked at through its own window before it is judged."""

    def window(self, frame: Pyramid, around: Tool) -> Votes:
        """From the places near a tool's expected position."""

    def everywhere(self, frame: Pyramid, thorough: bool) -> Votes:
        """From the whole frame."""
