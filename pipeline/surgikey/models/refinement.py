"""From YOLO's rough points to precise ones: landmarks in a crop, then the mesh fitted to them and to its outline."""

from dataclasses import dataclass

import numpy as np

from surgikey.geometry.fit import Clues, Fit, fit
from surgikey.geometry.instrument import Instrument
from surgikey.geometry.view import View, ViewTable
from surgikey.keypoints.keypoint_set import Keypoints
from surgikey.keypoints.labelling import facing_twins
from surgikey.models.coarse import Coarse, Network
from surgikey.models.crops import binned, cut_strips, mapped, rescaled, size_of
from surgikey.models.shape import Shape

MOST_PASSES = 4
SETTLED = 0.025
"""A crop is cut again while the instrument's ends are further than this from where it had them, in its lengths."""
END_FOR_END_DOUBT = 0.03
MOST_ABSENCE = 0.5
LEAST_SIDE_SHARE = 0.03
"""Of the likeliest side's probability. The outline decides among the sides that have this much."""
SAME_ROTATION = 0.12
"""The norm of the difference between two rotations that are 5 degrees apart."""
OTHER_TILT_MISFIT = 2.0
"""The other tilt is tried unless it fits the landmarks this many times worse."""
SHRUNK = 0.75
"""YOLO's points are stretched to its box when they fill less of it than this."""
SHORTEST_PX = 12
# Landmarks share their errors, so beside the outline each counts for less than its sigma says.
LANDMARK_DISCOUNT = 2.0
TRIAL_POINTS = 96
FINAL_POINTS = (128, 192)
LEAST_POINTS = 12
OUTLINE_MISFIT_PX = 0.8
"""An outline that is typically further than this from the fitted mesh's is not that mesh's."""
SHARED_ERROR = 2.0
"""True error over what independent clues would leave; measured on validation images."""


@dataclass(frozen=True)
class Refined:
    presence: float
    """How sure the refiner is that this is the instrument."""
    pixels: np.ndarray
    errors_px: np.ndarray
    ends_px: np.ndarray


@dataclass(frozen=True)
class _Reading:
    """The refiner's answer for one crop, in the image's pixels."""

    ends_px: np.ndarray
    """Where the crop took the ends to be."""
    sides: np.ndarray
    """How likely each side is."""
    end_for_end: float
    absent: float
    pixels: np.ndarray
    sigmas_px: np.ndarray
    directions: np.ndarray
    """The crop's two axes, along which the sigmas lie."""


class Refinement:
    def __init__(
        self, instrument: Instrument, keypoints: Keypoints, shape: Shape, refiner: Network, edges: Network
    ) -> None:
        self._keypoints, self._shape, self._refiner, self._edges = keypoints, shape, refiner, edges
        self._keypoint_views = ViewTable(instrument, keypoints.points_mm, keypoints.parts, shape.lens)
        self._landmark_views = ViewTable(instrument, shape.landmarks_mm, shape.parts, shape.lens)

    def first_guess(self, coarse: Coarse, size: tuple[int, int]) -> np.ndarray:
        """The instrument's ends (2, 2), from YOLO's points."""
        view = self._keypoint_views.guesses(coarse.pixels, np.ones(len(coarse.pixels)), size)[0][1]
        extent = np.linalg.norm(np.ptp(view.project(self._shape.landmarks_mm, self._shape.parts), axis=0))
        share = max(extent / (np.linalg.norm(np.ptp(coarse.box, axis=0)) + 1), 1e-6)
        # Unsure which end is which, YOLO draws its points toward the middle. Its box stays right.
        if share < SHRUNK:
            return coarse.box.mean(axis=0) + (view.ends_px - view.ends_px.mean(axis=0)) / share
        return view.ends_px

    def __call__(self, image: np.ndarray, ends_px: np.ndarray) -> Refined | None:
        """Refine the instrument that lies about between `ends_px`; None if it is not there."""
        factor = min(max(1, round(_length(ends_px) / self._shape.frame.length_px)), *size_of(image))
        image = binned(image, factor)
        if _length(ends_px) < SHORTEST_PX or not (
            readings := self._settled_readings(image, rescaled(ends_px, 1 / factor))
        ):
            return None
        fitted, landmarks, matches = self._fitted(image, readings)
        labelling = self._keypoints.labellings[facing_twins(fitted.view.instance, self._keypoints)[0]]
        pixels = fitted.view.project(labelling.points_mm, labelling.parts)
        errors_px = SHARED_ERROR * fitted.sigmas_px(labelling.points_mm, labelling.parts)
        if not matches:
            pixels, errors_px = _bent(pixels, errors_px, fitted.view, landmarks)
        ends_px = rescaled(fitted.view.ends_px, factor)
        return Refined(1 - readings[0].absent, rescaled(pixels, factor), errors_px * factor, ends_px)

    def _settled_readings(self, image: np.ndarray, ends_px: np.ndarray) -> list[_Reading]:
        """The answer for a well placed crop and, if in doubt, for the same end for end. The likelier comes first."""
        for number in range(MOST_PASSES):
            readings = [self._read(image, ends_px)]
            if readings[0].end_for_end > END_FOR_END_DOUBT:
                readings = sorted([*readings, self._read(image, ends_px[::-1])], key=lambda each: -each.sides.sum())
            likeliest = readings[0]
            ends_px = self._guesses(likeliest, int(likeliest.sides.argmax()), size_of(image))[0].ends_px
            # The first crop may be too far off to judge by.
            if _length(ends_px) < SHORTEST_PX or (number and likeliest.absent > MOST_ABSENCE):
                return []
            moved_px = np.linalg.norm(ends_px - likeliest.ends_px, axis=1).max()
            if moved_px < SETTLED * _length(ends_px) and likeliest.absent <= MOST_ABSENCE:
                break
        return readings

    def _read(self, image: np.ndarray, ends_px: np.ndarray) -> _Reading:
        placement = self._shape.frame.placed(ends_px)
        logits, pixels, sigmas = (
            each[0].astype(float) for each in self._refiner(self._shape.frame.cut(image, placement)[None])
        )
        odds, step = np.exp(logits - logits.max()), np.linalg.norm(placement[:, 0])
        shares = odds / odds.sum()
        directions = placement[:, :2].T / step
        return _Reading(
            ends_px, shares[:-2], shares[-2], shares[-1], mapped(placement, pixels), sigmas * step, directions
        )

    def _guesses(self, reading: _Reading, side: int, size: tuple[int, int]) -> list[View]:
        weights = 1 / (reading.sigmas_px[side] ** 2).sum(axis=1)
        guesses = self._landmark_views.guesses(reading.pixels[side], weights, size)
        return [view for misfit_px, view in guesses if misfit_px <= OTHER_TILT_MISFIT * guesses[0][0]]

    def _rough_fits(self, reading: _Reading, side: int, size: tuple[int, int]) -> list[tuple[Fit, Clues]]:
        landmarks = Clues(
            self._shape.landmarks_mm.repeat(2, axis=0),
            self._shape.parts.repeat(2),
            np.tile(reading.directions, (len(self._shape.parts), 1)),
            (reading.pixels[side] @ reading.directions.T).ravel(),
            LANDMARK_DISCOUNT * reading.sigmas_px[side].ravel(),
        )
        first, *others = (
            fit(view, landmarks, self._shape.lens, size, 4) for view in self._guesses(reading, side, size)
        )
        distinct = (each for each in others if np.linalg.norm(each.view.R - first.view.R) > SAME_ROTATION)
        return [(each, landmarks) for each in (first, *distinct)]

    def _fitted(self, image: np.ndarray, readings: list[_Reading]) -> tuple[Fit, Clues, bool]:
        """The best fit, the landmarks behind it, and whether the outline in the image is the mesh's."""
        least_share = LEAST_SIDE_SHARE * readings[0].sides.max()
        sides = [
            (each, int(n)) for each in readings for n in np.argsort(-each.sides)[:2] if each.sides[n] >= least_share
        ]
        trials = [trial for reading, side in sides for trial in self._rough_fits(reading, side, size_of(image))]
        tried = [self._to_outline(image, rough, landmarks, TRIAL_POINTS) for rough, landmarks in trials]
        best = int(np.argmin([cost for _, cost, _ in tried]))
        fine, landmarks = tried[best][0], trials[best][1]
        for count in FINAL_POINTS:
            fine, _, misfit_px = self._to_outline(image, fine, landmarks, count)
        return (fine, landmarks, True) if misfit_px <= OUTLINE_MISFIT_PX else (*trials[0], False)

    def _to_outline(self, image: np.ndarray, start: Fit, landmarks: Clues, count: int) -> tuple[Fit, float, float]:
        """Measure the outline near where `start` has it and fit again. Also gives a cost and the typical misfit."""
        size = size_of(image)
        outline = self._shape.creases.outline(start.view.camera(size), start.view.instance, count)
        if len(outline.parts) < LEAST_POINTS:
            return start, np.inf, np.inf
        offsets_px, sigmas_px = self._edges(cut_strips(image, outline.pixels, outline.normals))
        places_px = (outline.pixels * outline.normals).sum(axis=1) + offsets_px
        edges = Clues(outline.points_mm, outline.parts, outline.normals, places_px, sigmas_px.astype(float))
        fitted = fit(start.view, edges + landmarks, self._shape.lens, size, 2)
        misfits_px = np.hypot(edges.misfits_px(fitted.view), edges.sigmas_px)
        return fitted, float(np.log(misfits_px).mean()), float(np.median(misfits_px))


def _bent(pixels: np.ndarray, errors_px: np.ndarray, view: View, landmarks: Clues) -> tuple[np.ndarray, np.ndarray]:
    """Where the instrument is not quite the mesh, move each keypoint as the landmarks around it are off the fit."""
    shifts_px = (landmarks.misfits_px(view)[:, None] * landmarks.directions).reshape(-1, 2, 2).sum(axis=1)
    sigmas_px = np.linalg.norm(landmarks.sigmas_px.reshape(-1, 2), axis=1) / LANDMARK_DISCOUNT
    places_px = view.project(landmarks.points_mm[::2], landmarks.parts[::2])
    weights = 1 / (((pixels[:, None] - places_px) ** 2).sum(axis=2) + 1) ** 2 / sigmas_px**2
    weights /= weights.sum(axis=1, keepdims=True)
    # Only what the landmarks' own noise does not explain is the instrument's.
    real = max(0.0, 1 - 2 * (sigmas_px**2).sum() / ((shifts_px**2).sum() + 1e-9))
    return pixels + real * weights @ shifts_px, np.hypot(errors_px / SHARED_ERROR, weights @ sigmas_px)


def _length(ends_px: np.ndarray) -> float:
    return float(np.linalg.norm(ends_px[1] - ends_px[0]))
