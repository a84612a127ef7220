"""From YOLO's candidates to confirmed instruments. YOLO only proposes; each class's refiner decides."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from surgikey.media import size_of
from surgikey.models.coarse import LEAST_SCORE, Coarse
from surgikey.models.crops import length_px
from surgikey.models.refinement import Refined, Refinement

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


def confirm(image: np.ndarray, candidates: list[Coarse], refinements: list[Refinement]) -> list[tuple[int, Refined]]:
    """The class and the refined points of each instrument. `candidates` are surest first."""
    found: list[tuple[int, Refined]] = []
    patience = VERIFYING if refinements[0].verifies else TRUSTING
    tried: list[list[np.ndarray]] = [[] for _ in refinements]
    for number, candidate in enumerate(candidates):
        if candidate.score < (patience.further_score if found else LEAST_SCORE if number >= patience.doubtful else 0):
            break
        refinement, own = refinements[candidate.class_id], tried[candidate.class_id]
        for ends_px in _guesses(refinement.first_guess(candidate, size_of(image)), candidate.box, patience):
            taken = [each.ends_px for _, each in found]
            if any(_same_place(ends_px, other) for other in own + taken):
                continue
            own.append(ends_px)
            refined = refinement(image, ends_px)
            if refined and not any(_same_find(refined.ends_px, other) for other in taken):
                found.append((candidate.class_id, refined))
    return found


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
