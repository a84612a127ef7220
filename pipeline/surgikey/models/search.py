"""From YOLO's candidates to confirmed instruments. YOLO only proposes; each class's refiner decides."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from surgikey.media import size_of
from surgikey.models.coarse import LEAST_SCORE, Coarse
from surgikey.models.crops import length_px
from surgikey.models.refinement import Refined, Refinement, Sighting

SURE_DOUBT = 0.08
MOST_DOUBT = 0.6
"""A typical true find has a doubt of 0.002."""
SAME_PLACE = 0.15
"""Two places whose ends are this near, in lengths of the instrument, are one."""
SAME_LINE = 0.07
"""So are two finds of which one lies along the other, this near its axis."""
DIAGONAL = 0.9
"""The share of its box's diagonal that an instrument usually spans."""


@dataclass(frozen=True)
class Patience:
    doubtful: int
    """How many candidates under LEAST_SCORE get a chance while nothing is found."""
    further_score: float
    """What a candidate needs once something is."""
    diagonals: bool
    """Whether a box's two diagonals are tried as well. Crossed tools share one box, and a faint one has poor points."""


TRUSTING = Patience(3, LEAST_SCORE, False)
VERIFYING = Patience(6, 0.08, True)


class Search:
    """Of one image. Moving a crop seeks out what looks most like the instrument, so an even chance is not enough."""

    def __init__(self, image: np.ndarray, refinements: list[Refinement]) -> None:
        self._image, self._refinements = image, refinements
        self._patience = VERIFYING if refinements[0].verifies else TRUSTING
        self._tried: list[list[np.ndarray]] = [[] for _ in refinements]
        self._sighted: list[tuple[int, Sighting]] = []

    @property
    def sure(self) -> list[tuple[int, Sighting]]:
        return [(class_id, each) for class_id, each in self._sighted if each.doubt < SURE_DOUBT]

    def consider(self, candidates: list[Coarse]) -> None:
        """`candidates` are surest first."""
        patience = self._patience
        for number, candidate in enumerate(candidates):
            least_score = patience.further_score if self.sure else 0 if number < patience.doubtful else LEAST_SCORE
            if candidate.score < least_score:
                break
            first_guess = self._refinements[candidate.class_id].first_guess(candidate, size_of(self._image))
            for ends_px in _guesses(first_guess, candidate.box, patience):
                self._try(candidate.class_id, ends_px)

    def results(self) -> list[tuple[int, Refined]]:
        """The class and the points of each instrument. A doubtful one counts only while it is all there is."""
        kept = self.sure or self._sighted[:1]
        return [(class_id, self._refinements[class_id].refine(each)) for class_id, each in kept]

    def _try(self, class_id: int, ends_px: np.ndarray) -> None:
        taken = [each.ends_px for own, each in self.sure if own == class_id]
        if any(_same_place(ends_px, other) for other in self._tried[class_id] + taken):
            return
        self._tried[class_id].append(ends_px)
        sighting = self._refinements[class_id].sight(self._image, ends_px)
        if sighting and sighting.doubt < MOST_DOUBT:
            rivals, self._sighted = sorted([*self._sighted, (class_id, sighting)], key=lambda each: each[1].doubt), []
            for rival in rivals:
                if not any(_same_find(rival[1].ends_px, each.ends_px) for _, each in self._sighted):
                    self._sighted.append(rival)


def _guesses(ends_px: np.ndarray, box: np.ndarray, patience: Patience) -> Iterator[np.ndarray]:
    yield ends_px
    if patience.diagonals:
        arms = DIAGONAL * (box - box.mean(axis=0))
        yield from (box.mean(axis=0) + arms * way for way in ([1, 1], [1, -1]))


def _same_place(ends_px: np.ndarray, other_px: np.ndarray) -> bool:
    gap_px = min(np.linalg.norm(ends - other_px, axis=1).max() for ends in (ends_px, ends_px[::-1]))
    return bool(gap_px <= SAME_PLACE * length_px(other_px))


def _same_find(ends_px: np.ndarray, other_px: np.ndarray) -> bool:
    shorter, longer = (each @ [1, 1j] for each in sorted((ends_px, other_px), key=length_px))
    places = (shorter - longer[0]) / (longer[1] - longer[0])
    return bool(np.abs(places.imag).max() < SAME_LINE and 0 < places.real.mean() < 1)
