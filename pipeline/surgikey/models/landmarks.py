"""Find an instrument's landmarks with the refiner, moving the crop until it is well placed."""

from dataclasses import dataclass

import numpy as np

from surgikey.geometry.camera import Lens
from surgikey.geometry.fit import Clues
from surgikey.geometry.instrument import Instrument
from surgikey.geometry.view import View, ViewTable
from surgikey.media import size_of
from surgikey.models.coarse import Network
from surgikey.models.crops import apart, length_px, mapped, snapped
from surgikey.models.shape import Shape

MOST_PASSES = 4
SETTLED = 0.025
"""A crop is cut again while the instrument's ends are further than this from where it had them, in its lengths."""
END_FOR_END_DOUBT = 0.03
MOST_ABSENCE = 0.5
MOST_ABSENCE_IF_SHARP = 0.9
"""Another maker's instrument can get a poor verdict, but its landmarks are found."""
SHARP = 2.5
CLEAR_SIGMA = 0.007
"""The usual sigma of a well learned, distinctive shape. A refiner that is always vague is only half forgiven."""
SURE_ABSENCE = 0.995
SHORTEST_PX = 12
OTHER_TILT_MISFIT = 2.0
"""The other tilt is tried unless it fits the landmarks this many times worse."""
DISCOUNT = 2.0
"""Landmarks share their errors, so as clues they get this many times their sigmas."""


@dataclass(frozen=True)
class Reading:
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
    vagueness: float
    """Its landmarks' median sigma over what is expected of a true find; 0 if the usual one is not known."""

    @property
    def present(self) -> bool:
        return self.absent <= (MOST_ABSENCE_IF_SHARP if 0 < self.vagueness < SHARP else MOST_ABSENCE)


class LandmarkFinder:
    def __init__(self, instrument: Instrument, shape: Shape, refiner: Network) -> None:
        self._shape, self._refiner = shape, refiner
        self._views = ViewTable(instrument, shape.landmarks_mm, shape.parts)

    def __call__(self, image: np.ndarray, ends_px: np.ndarray) -> list[Reading]:
        """The answer and, if in doubt, that for the crop end for end, likelier first. Empty if nothing is there."""
        for number in range(MOST_PASSES):
            if length_px(ends_px) < SHORTEST_PX:
                return []
            readings = [self.read(image, ends_px)]
            if readings[0].end_for_end > END_FOR_END_DOUBT:
                readings = sorted([*readings, self.read(image, ends_px[::-1])], key=lambda each: -each.sides.sum())
            likeliest = readings[0]
            # The first crop may be too far off to judge by, unless there is no doubt.
            if (number and not likeliest.present) or likeliest.absent > SURE_ABSENCE:
                return []
            views = self.guesses(likeliest, int(likeliest.sides.argmax()), self._shape.lens, size_of(image))
            ends_px = views[0].ends_px
            if likeliest.present and apart(ends_px, likeliest.ends_px) < SETTLED:
                break
        return readings

    def guesses(self, reading: Reading, side: int, lens: Lens, size: tuple[int, int]) -> list[View]:
        weights = 1 / (reading.sigmas_px[side] ** 2).sum(axis=1)
        guesses = self._views.guesses(reading.pixels[side], weights, lens, size)
        return [view for misfit_px, view in guesses if misfit_px <= OTHER_TILT_MISFIT * guesses[0][0]]

    def clues(self, reading: Reading, side: int) -> Clues:
        shape, sigmas_px = self._shape, DISCOUNT * reading.sigmas_px[side]
        return Clues.of_points(shape.landmarks_mm, shape.parts, reading.pixels[side], sigmas_px, reading.directions)

    def read(self, image: np.ndarray, ends_px: np.ndarray) -> Reading:
        """Of one crop."""
        placement = self._shape.frame.placed(snapped(ends_px, 1))
        crop = self._shape.frame.cut(image, placement)
        logits, pixels, sigmas = (each[0].astype(float) for each in self._refiner(crop[None]))
        odds, step = np.exp(logits - logits.max()), np.linalg.norm(placement[:, 0])
        *sides, end_for_end, absent = odds / odds.sum()
        found = mapped(placement, pixels), sigmas * step, placement[:, :2].T / step
        sigma_px = step * np.median(np.linalg.norm(sigmas[np.argmax(sides)], axis=1))
        usual_px = np.sqrt(self._shape.usual_sigma * CLEAR_SIGMA) * length_px(ends_px)
        return Reading(ends_px, np.array(sides), end_for_end, absent, *found, sigma_px / usual_px if usual_px else 0.0)
