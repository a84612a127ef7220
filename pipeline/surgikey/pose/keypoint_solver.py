"""One class's pose from YOLO's keypoints alone, for a model without refinement."""

from dataclasses import replace
from itertools import product

import numpy as np

from surgikey.geometry.camera import Lens
from surgikey.geometry.fit import Clues
from surgikey.geometry.instrument import Instrument
from surgikey.geometry.view import ViewTable
from surgikey.keypoints.keypoint_set import Keypoints, Twin
from surgikey.models.prediction import Detection
from surgikey.pose.fit import fit_pose
from surgikey.pose.shot import Shot, Solution
from surgikey.pose.verdict import is_certain

STEPS = 10
SIGMA = 0.0015
"""Of a keypoint that a well trained YOLO is sure of, in the keypoints' extent."""
MOST_ERROR = 0.01
"""Points that are on average further than this from every pose, in their extent, are not of one instrument."""
SHARED_ERROR = 5
"""YOLO's points err together, which a pose takes up, so they are this many times worse than their misfit says."""
MOST_MATCHED = 8


class KeypointSolver:
    def __init__(self, class_id: int, instrument: Instrument, keypoints: Keypoints) -> None:
        self._class_id, self._keypoints = class_id, keypoints
        self._views = ViewTable(instrument, keypoints.points_mm, keypoints.parts)

    def solve(self, shot: Shot, detections: list[list[Detection]]) -> list[Solution]:
        """Every pairing of the cameras' detections is fitted, and each detection goes to the best that it is in."""
        own = [[each for each in seen if each.instrument == self._keypoints.name][:MOST_MATCHED] for seen in detections]
        solved = [(found, matched) for matched in product(*own) for found in self._fits(shot, matched)]
        used: set[int] = set()
        solutions = []
        for found, matched in sorted(solved, key=lambda each: each[0].error_px):
            if used.isdisjoint(map(id, matched)):
                used.update(map(id, matched))
                solutions.append(found)
        return solutions

    def _fits(self, shot: Shot, matched: tuple[Detection, ...]) -> list[Solution]:
        """The cameras may have labelled different twins."""
        eyes = [shot.eye(number) for number in shot.cameras]
        pixels = [each.pixels - picture.corner for each, picture in zip(matched, shot.pictures, strict=True)]
        scores = [each.point_scores.clip(0.01) for each in matched]
        extent_px, labellings = float(np.linalg.norm(np.ptp(pixels[0], axis=0))) + 1, self._keypoints.labellings
        guesses = self._views.guesses(pixels[0], scores[0] ** 2, Lens.like([eyes[0].camera]), shot.pictures[0].size)
        solutions = []
        for (_, view), twins in product(guesses, product(labellings[:1], *[labellings] * (len(eyes) - 1))):
            seen = zip(eyes, twins, pixels, scores, strict=True)
            evidence = [(eye, _clues(twin, found, SIGMA * extent_px / score)) for eye, twin, found, score in seen]
            fitted = fit_pose(view.instance, evidence, STEPS)
            error_px = np.average(
                np.linalg.norm(fitted.misfits_px.reshape(-1, 2), axis=1), weights=np.concatenate(scores)
            )
            worse = max(1, SHARED_ERROR * error_px / (SIGMA * extent_px))
            fitted = fit_pose(
                fitted.instance, [(eye, replace(c, sigmas_px=worse * c.sigmas_px)) for eye, c in evidence], 1
            )
            if error_px < MOST_ERROR * extent_px and is_certain(fitted, self._keypoints.symmetry):
                solutions.append(Solution(self._class_id, fitted, error_px, np.log(error_px), worse == 1))
        return solutions


def _clues(labelling: Twin, pixels: np.ndarray, sigmas_px: np.ndarray) -> Clues:
    return Clues.of_points(labelling.points_mm, labelling.parts, pixels, np.c_[sigmas_px, sigmas_px], np.eye(2))
