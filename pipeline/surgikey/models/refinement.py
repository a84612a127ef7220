"""From YOLO's rough points to precise ones: landmarks in a crop, then the mesh fitted to them and to its outline."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from surgikey.geometry.camera import Camera
from surgikey.geometry.fit import Clues, Fit, fit
from surgikey.geometry.instance import Instance
from surgikey.geometry.instrument import Instrument
from surgikey.geometry.view import View, ViewTable
from surgikey.keypoints.keypoint_set import Keypoints
from surgikey.keypoints.labelling import facing_twins
from surgikey.media import rescaled, size_of
from surgikey.models.coarse import Coarse, Network
from surgikey.models.crops import cut_strips, length_px, snapped
from surgikey.models.landmarks import DISCOUNT, LandmarkFinder, Reading
from surgikey.models.picture import Picture
from surgikey.models.shape import Shape

LEAST_SIDE_SHARE = 0.03
"""Of the likeliest side's probability. The outline decides among the sides that have this much."""
SAME_ROTATION = 0.12
"""The norm of the difference between two rotations that are 5 degrees apart."""
SHRUNK = 0.75
"""YOLO's points are stretched to its box when they fill less of it than this."""
TRIAL_POINTS = 72
FINAL_POINTS = 160
MOST_ROUNDS = 3
STILL_PX = 0.15
LEAST_POINTS = 12
OUTLINE_MISFIT_PX = 0.8
"""An outline that is typically further than this from the fitted mesh's is not that mesh's."""
NOISE_SIGMAS = 1.2
"""A median misfit above this is not noise, which gives 0.7."""
SHARED_ERROR = 2.0
"""True error over what independent clues would leave; measured on validation images."""


@dataclass(frozen=True, eq=False)
class Sighting:
    """The refiner's answers for one place, in an image that is binned by `factor`."""

    image: np.ndarray
    factor: int
    readings: list[Reading]

    @property
    def vagueness(self) -> float:
        return self.readings[0].vagueness

    @property
    def ends_px(self) -> np.ndarray:
        return rescaled(self.readings[0].ends_px, self.factor)

    @property
    def landmarks_px(self) -> np.ndarray:
        return rescaled(self.readings[0].pixels[self.readings[0].sides.argmax()], self.factor)

    @property
    def absent(self) -> float:
        return self.readings[0].absent

    @property
    def likely_sides(self) -> list[tuple[Reading, int]]:
        least = LEAST_SIDE_SHARE * self.readings[0].sides.max()
        return [(each, int(n)) for each in self.readings for n in np.argsort(-each.sides)[:2] if each.sides[n] >= least]


@dataclass(frozen=True)
class Refined:
    pixels: np.ndarray
    errors_px: np.ndarray


class Refinement:
    def __init__(
        self, instrument: Instrument, keypoints: Keypoints, shape: Shape, refiner: Network, edges: Network
    ) -> None:
        self.keypoints, self.shape, self._edges = keypoints, shape, edges
        self._keypoint_views = ViewTable(instrument, keypoints.points_mm, keypoints.parts)
        self.landmarks = LandmarkFinder(instrument, shape, refiner)

    @property
    def verifies(self) -> bool:
        return self.shape.usual_sigma > 0

    def first_guess(self, coarse: Coarse, size: tuple[int, int]) -> np.ndarray:
        """The instrument's ends (2, 2), from YOLO's points."""
        view = self._keypoint_views.guesses(coarse.pixels, np.ones(len(coarse.pixels)), self.shape.lens, size)[0][1]
        extent = np.linalg.norm(np.ptp(view.project(self.shape.landmarks_mm, self.shape.parts), axis=0))
        share = max(extent / (np.linalg.norm(np.ptp(coarse.box, axis=0)) + 1), 1e-6)
        # Unsure which end is which, YOLO draws its points toward the middle. Its box stays right.
        if share < SHRUNK:
            return coarse.box.mean(axis=0) + (view.ends_px - view.ends_px.mean(axis=0)) / share
        return view.ends_px

    def factor(self, picture: Picture, ends_px: np.ndarray) -> int:
        """The binning that makes the instrument about as long as the networks know it."""
        return min(max(1, round(length_px(ends_px) / self.shape.frame.length_px)), *picture.size)

    def sight(self, picture: Picture, ends_px: np.ndarray) -> Sighting | None:
        """The landmarks of the instrument that lies about between `ends_px`; None if it is not there."""
        factor = self.factor(picture, ends_px)
        readings = self.landmarks(picture.binned(factor), rescaled(ends_px, 1 / factor))
        return Sighting(picture.binned(factor), factor, readings) if readings else None

    def refine(self, sighting: Sighting) -> Iterator[Refined]:
        """Each labelling of the keypoints, the canonical one first."""
        fitted, landmarks, matches = self._fitted(sighting)
        labellings = list(self.keypoints.labellings)
        labellings.insert(0, labellings.pop(facing_twins(fitted.view.instance, self.keypoints)[0]))
        for labelling in labellings:
            pixels = fitted.view.project(labelling.points_mm, labelling.parts)
            errors_px = SHARED_ERROR * fitted.sigmas_px(labelling.points_mm, labelling.parts)
            if not matches:
                bends_px, doubts_px = _bends(pixels, fitted.view, landmarks)
                pixels, errors_px = pixels + bends_px, np.hypot(errors_px / DISCOUNT, doubts_px)
            yield Refined(rescaled(pixels, sighting.factor), errors_px * sighting.factor)

    def edge_clues(self, image: np.ndarray, camera: Camera, instance: Instance, count: int) -> Clues | None:
        """The image's outline near up to `count` points of the instance's. None if too little of that is in view."""
        outline = self.shape.creases.outline(camera, instance, count)
        if len(outline.parts) < LEAST_POINTS:
            return None
        pixels, normals = snapped(outline.pixels, 1 / 4), snapped(outline.normals, 1 / 128)
        offsets_px, sigmas_px = self._edges(cut_strips(image, pixels, normals))
        places_px = (pixels * normals).sum(axis=1) + offsets_px
        return Clues(outline.points_mm, outline.parts, normals, places_px, sigmas_px.astype(float))

    def _rough_fits(self, reading: Reading, side: int, size: tuple[int, int]) -> list[tuple[Fit, Clues]]:
        landmarks, guesses = (
            self.landmarks.clues(reading, side),
            self.landmarks.guesses(reading, side, self.shape.lens, size),
        )
        first, *others = (fit(view, landmarks, self.shape.lens, size, 4) for view in guesses)
        distinct = (each for each in others if np.linalg.norm(each.view.R - first.view.R) > SAME_ROTATION)
        return [(each, landmarks) for each in (first, *distinct)]

    def _fitted(self, sighting: Sighting) -> tuple[Fit, Clues, bool]:
        """The best fit, the landmarks behind it, and whether the outline in the image is the mesh's."""
        image, sides = sighting.image, sighting.likely_sides
        trials = [trial for reading, side in sides for trial in self._rough_fits(reading, side, size_of(image))]
        tried = [self._to_outline(image, rough, landmarks, TRIAL_POINTS) for rough, landmarks in trials]
        best = int(np.argmin([cost for _, cost, _ in tried]))
        fine, landmarks = tried[best][0], trials[best][1]
        for _ in range(MOST_ROUNDS):
            before_px = landmarks.misfits_px(fine.view)
            fine, _, matches = self._to_outline(image, fine, landmarks, FINAL_POINTS)
            if np.abs(landmarks.misfits_px(fine.view) - before_px).mean() < STILL_PX:
                break
        return (fine, landmarks, True) if matches else (*trials[0], False)

    def _to_outline(self, image: np.ndarray, start: Fit, landmarks: Clues, count: int) -> tuple[Fit, float, bool]:
        """Measure the outline near where `start` has it and fit again. Also gives a cost, and if they match."""
        size = size_of(image)
        edges = self.edge_clues(image, start.view.camera(size), start.view.instance, count)
        if edges is None:
            return start, np.inf, False
        fitted = fit(start.view, edges + landmarks, self.shape.lens, size, 2)
        misfits_px, sigmas_px = np.abs(edges.misfits_px(fitted.view)), edges.sigmas_px
        doubts_px = np.hypot(misfits_px, sigmas_px)
        matches = np.median(doubts_px) <= OUTLINE_MISFIT_PX and np.median(misfits_px / sigmas_px) <= NOISE_SIGMAS
        return fitted, float(np.log(doubts_px).mean()), bool(matches)


def _bends(pixels: np.ndarray, view: View, landmarks: Clues) -> tuple[np.ndarray, np.ndarray]:
    """Where the instrument is not quite the mesh: how far the landmarks around each keypoint are off the fit.

    Gives shifts (n, 2), which are zero while the landmarks' own noise explains their misfit, and the shifts' errors.
    """
    misfits_px, sigmas_px = landmarks.misfits_px(view), landmarks.sigmas_px / DISCOUNT
    real = 1 - (NOISE_SIGMAS / max(NOISE_SIGMAS, np.median(np.abs(misfits_px) / sigmas_px))) ** 2
    shifts_px = (misfits_px[:, None] * landmarks.directions).reshape(-1, 2, 2).sum(axis=1)
    noises_px = np.linalg.norm(sigmas_px.reshape(-1, 2), axis=1)
    places_px = view.project(landmarks.points_mm[::2], landmarks.parts[::2])
    weights = 1 / (((pixels[:, None] - places_px) ** 2).sum(axis=2) + 1) ** 2 / noises_px**2
    weights *= real / weights.sum(axis=1, keepdims=True)
    return weights @ shifts_px, weights @ np.hypot(noises_px, np.linalg.norm(shifts_px, axis=1) / 2)
