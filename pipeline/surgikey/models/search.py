"""From YOLO's candidates to confirmed instruments. YOLO only proposes; each class's refiner decides."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from surgikey.models.coarse import LEAST_SCORE, Coarse
from surgikey.models.crops import apart_either_way, length_px
from surgikey.models.picture import Picture
from surgikey.models.refinement import Refinement, Sighting

SURE_DOUBT = 2.6
MOST_DOUBT = 3.7
"""A typical true find has a doubt of 1."""
HOPELESS_DOUBT = 6.0
"""Up to this a find is kept, for a pose in calibrated cameras to confirm."""
LEAST_ABSENCE = 0.01
VERDICT_POWER = 0.05
YOLO_POWER = 0.2
SAME_PLACE = 0.15
"""Two places whose ends are this near, in lengths of the instrument, are one."""
NEAR = 0.06
MOST_SHARED = 0.55
"""A find with more of its landmarks near a surer one's is a part of that, such as one half of open scissors."""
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


@dataclass(frozen=True)
class Find:
    class_id: int
    sighting: Sighting
    yolo_score: float

    @property
    def doubt(self) -> float:
        """A moving crop seeks out what fools the verdict, but on clutter the landmarks stay vague. 0 if unverified."""
        odds = (1 + self.sighting.absent / LEAST_ABSENCE) / (1 - self.sighting.absent)
        return self.sighting.vagueness * odds**VERDICT_POWER / self.yolo_score**YOLO_POWER

    @property
    def score(self) -> float:
        return 1 / (1 + (self.doubt / MOST_DOUBT) ** 4) if self.doubt else 1 - self.sighting.absent


@dataclass(frozen=True, eq=False)
class Place:
    """Where an instrument is."""

    class_id: int
    ends_px: np.ndarray
    landmarks_px: np.ndarray

    @classmethod
    def of(cls, find: Find) -> Place:
        return cls(find.class_id, find.sighting.ends_px, find.sighting.landmarks_px)

    def holds(self, find: Find) -> bool:
        gaps_px = np.linalg.norm(find.sighting.landmarks_px[:, None] - self.landmarks_px, axis=2).min(axis=1)
        return bool(np.mean(gaps_px < NEAR * length_px(self.ends_px)) > MOST_SHARED)


class Search:
    """Of one picture, for instruments other than those at the places `taken`."""

    def __init__(self, refinements: list[Refinement], taken: tuple[Place, ...] = ()) -> None:
        self._refinements, self._taken = refinements, taken
        self._patience = VERIFYING if refinements[0].verifies else TRUSTING
        self._tried: list[list[np.ndarray]] = [[] for _ in refinements]
        self.finds: list[Find] = []
        """The least doubtful first."""

    @property
    def sure(self) -> list[Find]:
        return [each for each in self.finds if each.doubt < SURE_DOUBT]

    @property
    def satisfied(self) -> bool:
        return bool(self.sure or self._taken)

    @property
    def reported(self) -> list[Find]:
        """A doubtful find counts only while it is all there is."""
        return self.sure if self.satisfied else [each for each in self.finds[:1] if each.doubt < MOST_DOUBT]

    def consider(self, picture: Picture, candidates: list[Coarse]) -> None:
        """`candidates` are surest first."""
        patience = self._patience
        for number, candidate in enumerate(candidates):
            least_score = patience.further_score if self.satisfied else 0 if number < patience.doubtful else LEAST_SCORE
            if candidate.score < least_score:
                break
            first_guess = self._refinements[candidate.class_id].first_guess(candidate, picture.size)
            for ends_px in _guesses(first_guess, candidate.box, patience):
                self._try(picture, candidate, ends_px)

    def _try(self, picture: Picture, candidate: Coarse, ends_px: np.ndarray) -> None:
        class_id = candidate.class_id
        taken = [each.ends_px for each in (*self._taken, *map(Place.of, self.sure)) if each.class_id == class_id]
        if any(apart_either_way(other, ends_px) <= SAME_PLACE for other in self._tried[class_id] + taken):
            return
        self._tried[class_id].append(ends_px)
        sighting = self._refinements[class_id].sight(picture, ends_px)
        if sighting and (find := Find(class_id, sighting, candidate.score)).doubt < HOPELESS_DOUBT:
            rivals, self.finds = sorted([*self.finds, find], key=lambda each: each.doubt), []
            for rival in rivals:
                if not any(place.holds(rival) for place in (*self._taken, *map(Place.of, self.finds))):
                    self.finds.append(rival)


def _guesses(ends_px: np.ndarray, box: np.ndarray, patience: Patience) -> Iterator[np.ndarray]:
    yield ends_px
    if patience.diagonals:
        arms = DIAGONAL * (box - box.mean(axis=0))
        yield from (box.mean(axis=0) + arms * way for way in ([1, 1], [1, -1]))
