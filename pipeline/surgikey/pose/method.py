"""Find and follow the poses of all of a model's instruments."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from surgikey.following import SAME_GAP
from surgikey.models.folder import ModelFolder
from surgikey.models.prediction import Predictor
from surgikey.pose.audit import Audit
from surgikey.pose.fit import step_between, stepped
from surgikey.pose.keypoint_solver import KeypointSolver
from surgikey.pose.outline_solver import OutlineSolver
from surgikey.pose.shot import Shot, Solution
from surgikey.pose.twins import equivalents


class PoseMethod:
    """For `Follower`. Without refinement, each frame is solved anew."""

    def __init__(self, model: ModelFolder, predictor: Predictor, audit: Audit | None = None) -> None:
        self._predictor, self._classes, self._audit = predictor, model.classes, audit
        self._by_outline = [OutlineSolver(*each) for each in enumerate(predictor.refinements)]
        unrefined = [] if self._by_outline else model.classes
        self._by_keypoints = [KeypointSolver(n, model.instrument(n), each) for n, each in enumerate(unrefined)]

    def scan(self, frame: Shot, known: list[Solution], thorough: bool) -> list[Solution]:
        found = self.find(frame, known, thorough)
        audit, seen = self._audit, [*known, *found]
        if audit and not audit.passed and len(frame.pictures) > 1 and (seen or self._all_see(frame)):
            return found if audit.allows(frame, seen, partial(self.find, thorough=not seen)) else []
        return found

    def find(self, frame: Shot, known: Sequence[Solution] = (), thorough: bool = True) -> list[Solution]:
        """Every camera must see an instrument, so a quick search is of the left one's image alone."""
        if self._by_keypoints:
            detections = [self._predictor.detections(picture) for picture in frame.pictures]
            return [found for solver in self._by_keypoints for found in solver.solve(frame, detections)]
        solutions = list(known)
        for camera in frame.cameras if thorough else [0]:
            places = [self._by_outline[each.class_id].place(frame, camera, each.fit.instance) for each in solutions]
            search = self._predictor.search(frame.pictures[camera], tuple(places[: len(known)]))
            for find in search.finds if thorough else search.reported:
                if any(place.holds(find) for place in places):
                    continue
                solver = self._by_outline[find.class_id]
                found = solver.solve(frame, camera, find.sighting)
                if found and all(found.gap(each) > SAME_GAP for each in solutions):
                    solutions.append(found)
                    places.append(solver.place(frame, camera, found.fit.instance))
        return solutions[len(known) :]

    def follow(self, frame: Shot, last: Solution, before: Solution | None) -> Solution | None:
        if not self._by_outline:
            return None
        instance = last.fit.instance
        motion = step_between(before.fit.instance, instance) if before else np.zeros(7)
        return self._by_outline[last.class_id].follow(frame, stepped(instance, motion))

    def resumed(self, frame: Shot, found: Solution, last: Solution) -> Solution:
        alike = equivalents(found.fit.instance, self._classes[found.class_id])
        nearest = min(alike, key=lambda each: np.linalg.norm(each.R - last.fit.instance.R))
        if nearest is alike[0]:
            return found
        refitted = self._by_outline and self._by_outline[found.class_id].follow(frame, nearest)
        return refitted or replace(found, fit=replace(found.fit, instance=nearest))

    def gap(self, first: Solution, second: Solution) -> float:
        return first.gap(second)

    def _all_see(self, frame: Shot) -> bool:
        if self._by_keypoints:
            return all(self._predictor.detections(picture) for picture in frame.pictures)
        return all(self._predictor.search(picture).sure for picture in frame.pictures)
