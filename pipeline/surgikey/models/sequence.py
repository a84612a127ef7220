"""Follow keypoints from frame to frame, without a calibration."""

from dataclasses import dataclass, replace

import numpy as np

from surgikey.models.picture import Picture
from surgikey.models.prediction import Detection, Predictor
from surgikey.models.search import SURE_DOUBT, Find, Place


@dataclass(frozen=True, eq=False)
class Followed:
    class_id: int
    labellings: list[Detection]
    """The one to report comes first."""
    find: Find | None = None

    @property
    def detection(self) -> Detection:
        return self.labellings[0]


class KeypointMethod:
    """For `Follower`. A model without refinement is not followed: it is found anew, and keeps its identities."""

    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor

    def follow(self, frame: Picture, last: Followed, before: Followed | None) -> Followed | None:
        if last.find is None:
            return None
        sighting = self._predictor.refinements[last.class_id].sight(frame, last.find.sighting.ends_px)
        if not sighting or (find := replace(last.find, sighting=sighting)).doubt >= SURE_DOUBT:
            return None
        return self.resumed(frame, self._followed(frame, find), last)

    def scan(self, frame: Picture, known: list[Followed], thorough: bool) -> list[Followed]:
        predictor = self._predictor
        if not predictor.refinements:
            return [Followed(predictor.names.index(each.instrument), [each]) for each in predictor.detections(frame)]
        taken = tuple(Place.of(each.find) for each in known if each.find)
        return [self._followed(frame, find) for find in predictor.search(frame, taken).reported]

    def resumed(self, frame: Picture, found: Followed, last: Followed) -> Followed:
        def unlike_last(each: Detection) -> float:
            return float((each.pixels - last.detection.pixels).var(axis=0).sum())

        return replace(found, labellings=sorted(found.labellings, key=unlike_last))

    def gap(self, first: Followed, second: Followed) -> float:
        if first.class_id != second.class_id:
            return np.inf
        pixels = second.detection.pixels
        gap_px = min(np.linalg.norm(each.pixels - pixels, axis=1).mean() for each in first.labellings)
        return float(gap_px / (np.linalg.norm(np.ptp(pixels, axis=0)) + 1))

    def _followed(self, frame: Picture, find: Find) -> Followed:
        return Followed(find.class_id, list(self._predictor.labellings(frame, find)), find)
