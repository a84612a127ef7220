"""One class's pose from the refiner's landmarks and then from its outline, in all cameras at once."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from surgikey.geometry.camera import Lens
from surgikey.geometry.fit import Clues
from surgikey.geometry.instance import Instance
from surgikey.geometry.view import turn
from surgikey.media import size_of
from surgikey.models.crops import apart, length_px
from surgikey.models.landmarks import SETTLED, SHORTEST_PX, Reading
from surgikey.models.refinement import FINAL_POINTS, SAME_ROTATION, TRIAL_POINTS, Refinement, Sighting
from surgikey.models.search import Place
from surgikey.pose.fit import Evidence, Eye, PoseFit, fit_pose, stepped
from surgikey.pose.shot import Shot, Solution
from surgikey.pose.twins import equivalents, rotation_gap_deg
from surgikey.pose.verdict import Support, is_certain

LANDMARK_STEPS = 5
OUTLINE_STEPS = 3
MOST_READS = 3
MOST_ROUNDS = 3
NEAREST = 0.6
"""In lengths of the instrument, from any camera."""
SAME_WAY = 0.5
"""A crop whose ends are further from a pose's, in its lengths, is end for end or of something else."""
SURELY_END_FOR_END = 0.9
UNLIKELY_SIDE = 0.02
DISTINCT_DEG = 8
CLEAR_LEAD = 0.05
"""In the mean log of the outline's misfit."""
SURE_SUPPORT = 0.85
"""With less, other starts are tried."""
OPENINGS = (0.45, 0.9)
"""Shares of the hinge's range."""


@dataclass(frozen=True)
class _Care:
    points: int
    still_px: float
    """The outline is measured again if the fit to it moved the ends further than this."""


FINDING, FOLLOWING = _Care(FINAL_POINTS, 0.4), _Care(96, 1.5)


@dataclass(frozen=True, eq=False)
class _Trial:
    fit: PoseFit
    landmarks: Evidence
    support: Support


class OutlineSolver:
    def __init__(self, class_id: int, refinement: Refinement) -> None:
        self._class_id, self._refinement, self._landmarks = class_id, refinement, refinement.landmarks

    def solve(self, shot: Shot, camera: int, sighting: Sighting) -> Solution | None:
        """From what one camera found. The other is asked for the instrument where that puts it, which matches them."""
        own = shot.eye(camera, sighting.factor)
        starts = [(start, seen) for start, seen in self._starts(own, sighting) if self._in_front(shot, start)]
        if not starts:
            return None
        eyes = [own if number == camera else self._eye(shot, number, starts[0][0]) for number in shot.cameras]
        others = [(eye, self._landmarks(eye.image, eye.ends_px(starts[0][0]))) for eye in eyes if eye is not own]
        rough: list[tuple[Instance, Evidence]] = []
        for start, seen in starts:
            landmarks = [(own, seen)] + [
                (eye, self._clues(eye, reading, start))
                for eye, readings in others
                for reading in readings
                if apart(eye.ends_px(start), reading.ends_px) < SAME_WAY
            ]
            fitted = fit_pose(start, landmarks, LANDMARK_STEPS).instance
            if all(np.linalg.norm(fitted.R - each.R) > SAME_ROTATION for each, _ in rough):
                rough.append((fitted, landmarks))
        trials = filter(None, (self._to_outline(eyes, *each, TRIAL_POINTS) for each in rough))
        best = min(trials, key=lambda each: each.support.cost, default=None)
        settled = self._settled(eyes, best.fit.instance, best.landmarks, FINDING) if best else None
        if settled and 0 < settled.support.share < SURE_SUPPORT:
            retried = (self._followed(shot, start, FINDING) for start in _second_starts(settled))
            settled = max([settled, *filter(None, retried)], key=lambda each: each.support.share)
        return self._judged(self._either_tilt(eyes, settled) if settled and len(eyes) == 1 else settled)

    def follow(self, shot: Shot, expected: Instance) -> Solution | None:
        """From a pose that is nearly right."""
        return self._judged(self._followed(shot, expected, FOLLOWING))

    def _judged(self, trial: _Trial | None) -> Solution | None:
        if trial and trial.support.confirms and is_certain(trial.fit, self._refinement.keypoints.symmetry):
            support = trial.support
            return Solution(self._class_id, trial.fit, support.error_px, support.cost, support.share >= SURE_SUPPORT)
        return None

    def _either_tilt(self, eyes: list[Eye], trial: _Trial) -> _Trial | None:
        """To one camera a flat thing looks much the same tilted the other way. None if the outline cannot decide."""
        instance = trial.fit.instance
        sight, normal = instance.centre_mm / np.linalg.norm(instance.centre_mm), instance.instrument.axes[2]
        mirrored = (np.eye(3) - 2 * np.outer(sight, sight)) @ instance.R @ (np.eye(3) - 2 * np.outer(normal, normal))
        start = stepped(instance, np.r_[turn(mirrored @ instance.R.T).ravel(), np.zeros(4)])
        rival = self._settled(eyes, start, trial.landmarks, FINDING)
        if rival is None:
            return trial
        better, worse = sorted((trial, rival), key=lambda each: each.support.cost)
        distinct = rotation_gap_deg(instance, rival.fit.instance, self._refinement.keypoints) > DISTINCT_DEG
        return None if distinct and worse.support.cost - better.support.cost < CLEAR_LEAD else better

    def _followed(self, shot: Shot, expected: Instance, care: _Care) -> _Trial | None:
        if not self._in_front(shot, expected):
            return None
        eyes = [self._eye(shot, number, expected) for number in shot.cameras]
        for _ in range(MOST_READS):
            read = [(eye, self._landmarks.read(eye.image, eye.ends_px(expected))) for eye in eyes]
            read = [
                (eye, reading) for eye, reading in read if reading.present and reading.end_for_end < SURELY_END_FOR_END
            ]
            if not read:
                return None
            landmarks = [(eye, self._clues(eye, reading, expected)) for eye, reading in read]
            expected = fit_pose(expected, landmarks, OUTLINE_STEPS).instance
            if not self._in_front(shot, expected):
                return None
            if all(apart(eye.ends_px(expected), reading.ends_px) < 2 * SETTLED for eye, reading in read):
                break
        if all(self._turned_over(eye, reading, expected) for eye, reading in read):
            return None
        return self._settled(eyes, expected, landmarks, care)

    def place(self, shot: Shot, camera: int, instance: Instance) -> Place:
        eye, shape = shot.eye(camera), self._refinement.shape
        landmarks_px = eye.camera.project(instance.moved(eye.mount).place(shape.landmarks_mm, shape.parts))
        return Place(self._class_id, eye.ends_px(instance), landmarks_px)

    def _starts(self, eye: Eye, sighting: Sighting) -> list[tuple[Instance, Clues]]:
        """A pose for each side and tilt that this camera's landmarks allow, the likeliest first."""
        lens, to_left, starts = Lens.like([eye.camera]), np.linalg.inv(eye.mount), []
        for reading, side in sighting.likely_sides:
            clues = self._landmarks.clues(reading, side)
            for view in self._landmarks.guesses(reading, side, lens, size_of(eye.image)):
                starts.append((fit_pose(view.instance.moved(to_left), [(eye, clues)], LANDMARK_STEPS).instance, clues))
        return starts

    def _settled(self, eyes: list[Eye], instance: Instance, landmarks: Evidence, care: _Care) -> _Trial | None:
        for _ in range(MOST_ROUNDS):
            if not (trial := self._to_outline(eyes, instance, landmarks, care.points)):
                return None
            before, instance = instance, trial.fit.instance
            if all(np.abs(eye.ends_px(instance) - eye.ends_px(before)).max() < care.still_px for eye in eyes):
                break
        return trial

    def _to_outline(self, eyes: list[Eye], start: Instance, landmarks: Evidence, count: int) -> _Trial | None:
        edges = []
        for eye in eyes:
            if not (clues := self._refinement.edge_clues(eye.image, eye.camera, start.moved(eye.mount), count)):
                return None
            edges.append((eye, clues))
        fitted = fit_pose(start, landmarks, OUTLINE_STEPS, edges)
        return _Trial(fitted, landmarks, Support.of(edges, fitted))

    def _eye(self, shot: Shot, camera: int, instance: Instance) -> Eye:
        return shot.eye(camera, self._refinement.factor(shot.pictures[camera], shot.eye(camera).ends_px(instance)))

    def _in_front(self, shot: Shot, instance: Instance) -> bool:
        nearest_mm = NEAREST * instance.instrument.length_mm
        return all(
            instance.moved(eye.mount).centre_mm[2] > nearest_mm and length_px(eye.ends_px(instance)) > SHORTEST_PX
            for eye in map(shot.eye, shot.cameras)
        )

    def _clues(self, eye: Eye, reading: Reading, instance: Instance) -> Clues:
        return self._landmarks.clues(reading, _side(eye, reading, instance))

    def _turned_over(self, eye: Eye, reading: Reading, instance: Instance) -> bool:
        """Whether the refiner is sure of another side, on an instrument whose sides are not equivalent."""
        keypoints = self._refinement.keypoints
        alike = (_side(eye, reading, each) for each in equivalents(instance, keypoints))
        likely = reading.sides[list(alike)].max() >= UNLIKELY_SIDE * reading.sides.max()
        return not likely and keypoints.symmetry != "continuous"


def _second_starts(trial: _Trial) -> Iterator[Instance]:
    """The same pose, for a better crop. And one half of an open instrument can pass for all of a closed one."""
    yield (instance := trial.fit.instance)
    if hinge := instance.instrument.hinge:
        part = int(trial.support.shares(trial.support.parts)[:2].argmax())
        for hinge_deg in np.interp(OPENINGS, (0, 1), hinge.range_deg).tolist():
            pose = instance.part_poses()[part] @ hinge.transforms(-hinge_deg)[part]
            yield Instance(instance.instrument, pose[:3, :3], pose[:3, 3], hinge_deg)


def _side(eye: Eye, reading: Reading, instance: Instance) -> int:
    return round(instance.moved(eye.mount).roll_deg * len(reading.sides) / 360) % len(reading.sides)
