"""The refiner's lessons: crops that are misplaced as a first guess would misplace them, and crops of other things."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from surgikey.geometry.camera import Camera
from surgikey.geometry.instance import Instance
from surgikey.media import size_of
from surgikey.models.crops import FILL, GREY, length_px, mapped
from surgikey.models.shape import Shape
from surgikey.models.training.collage import Collage, any_of, placed
from surgikey.models.training.sketches import Sketch

SIDE_OVERLAP_DEG = 15
ON_EDGE = 0.35
"""The share of sketches that lie along a rim or rib."""
SLENDER = 3
"""An instrument whose crop is this many times longer than wide resembles the shaft or the blades of other tools."""
PART = (0.5, 0.9)
"""How much of such a tool's length a crop may settle on."""


class Mix(NamedTuple):
    misplaced: tuple[float, float]
    """The greatest sigma of an end's error, along and across the instrument, in its lengths."""
    end_for_end: float
    elsewhere: float
    """These shares of the instrument's own crops teach the two other verdicts."""


FIXED_MIX = Mix((0.06, 0.04), 0.18, 0.05)
VARIED_MIX = Mix((0.09, 0.05), 0.11, 0.13)


class Lesson(NamedTuple):
    crop: np.ndarray
    verdict: int
    landmarks_px: np.ndarray


@dataclass(frozen=True)
class Sight:
    """An instance in an image or a sketch."""

    ends_px: np.ndarray
    landmarks_px: np.ndarray
    roll_deg: float

    @classmethod
    def of(cls, camera: Camera | Sketch, instance: Instance, shape: Shape) -> Sight:
        landmarks_px = camera.project(instance.place(shape.landmarks_mm, shape.parts))
        return cls(camera.project(instance.ends_mm()), landmarks_px, instance.roll_deg)


@dataclass(frozen=True)
class Lessons:
    shape: Shape
    sides: int
    mix: Mix

    @property
    def slender(self) -> bool:
        return self.shape.frame.width > SLENDER * self.shape.frame.height

    def draw(self, sight: Sight, rng: np.random.Generator, others: bool) -> tuple[np.ndarray, int, np.ndarray]:
        """A crop's placement, the right verdict on it, and the landmarks' pixels in it."""
        ends_px, chance = self._misplaced(sight.ends_px, rng), rng.random() if others else 1
        verdict = round((sight.roll_deg + rng.uniform(-1, 1) * SIDE_OVERLAP_DEG) * self.sides / 360) % self.sides
        if chance < self.mix.end_for_end:
            ends_px, verdict = ends_px[::-1], self.sides
        elif chance < self.mix.end_for_end + self.mix.elsewhere:
            ends_px, verdict = _elsewhere(sight.ends_px, rng), self.sides + 1
        placement = self.shape.frame.placed(ends_px)
        return placement, verdict, mapped(cv2.invertAffineTransform(placement), sight.landmarks_px)

    def rendered(self, image: np.ndarray, sight: Sight, rng: np.random.Generator, others: bool = True) -> Lesson:
        placement, verdict, landmarks_px = self.draw(sight, rng, others)
        return Lesson(self.shape.frame.cut(image, placement), verdict, landmarks_px)

    def rendered_rival(self, image: np.ndarray, ends_px: np.ndarray, rng: np.random.Generator) -> Lesson:
        """An instrument of another class."""
        return self._nothing(self.shape.frame.cut(image, self._either_way(ends_px, rng)))

    def rendered_ground(self, image: np.ndarray, ends_px: list[np.ndarray], rng: np.random.Generator) -> Lesson:
        """Any place in a render but those of its instances, which have these ends."""
        size = np.array(size_of(image))
        while True:
            arm = rng.normal(size=2)
            arm *= self.shape.frame.length_px * np.exp(rng.uniform(-1.3, 0.3)) / np.linalg.norm(arm) / 2
            place = rng.random(2) * size + [-arm, arm]
            gaps = (
                np.linalg.norm(way - each, axis=1).max() / length_px(each)
                for each in ends_px
                for way in (place, place[::-1])
            )
            if min(gaps, default=1) > 0.4:
                return self._nothing(self.shape.frame.cut(image, self.shape.frame.placed(place)))

    def sketched(self, collage: Collage, sketch: Sketch, sight: Sight, rng: np.random.Generator) -> Lesson:
        placement, verdict, landmarks_px = self.draw(sight, rng, True)
        on_edge = rng.random() < (0.8 if verdict > self.sides else ON_EDGE)
        return Lesson(self._pasted(collage, sketch, placement, on_edge, rng), verdict, landmarks_px)

    def sketched_rival(self, collage: Collage, sketch: Sketch | None, rng: np.random.Generator) -> Lesson:
        """Another tool or, without one, a rim, rib or fold."""
        if sketch:
            return self._nothing(
                self._pasted(collage, sketch, self._either_way(sketch.ends_px, rng), rng.random() < ON_EDGE, rng)
            )
        frame = self.shape.frame
        crop = collage.ground(frame[:2], FILL * frame.width, rng.random() < 0.8, rng)
        collage.clutter(crop, FILL * frame.width, 0.5, rng)
        return self._nothing(_as_cut(crop, rng))

    def _pasted(
        self, collage: Collage, sketch: Sketch, placement: np.ndarray, on_edge: bool, rng: np.random.Generator
    ) -> np.ndarray:
        size, usual_px = self.shape.frame[:2], FILL * self.shape.frame.width
        crop = collage.ground(size, usual_px, on_edge, rng)
        collage.clutter(crop, usual_px, 0.12, rng)
        collage.paste(crop, sketch, cv2.invertAffineTransform(placement), rng)
        if rng.random() < 0.06:
            other = any_of(any_of(collage.instruments, rng), rng)
            collage.paste(crop, other, placed(other, rng.random(2) * size, usual_px, rng), rng)
        collage.clutter(crop, usual_px, 0.25, rng)
        return _as_cut(crop, rng)

    def _misplaced(self, ends_px: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Most crops are nearly right, as those of a second pass are."""
        return _moved(ends_px, rng.normal(0, self.mix.misplaced, (2, 2)) * (0.1 + 0.9 * rng.random() ** 2))

    def _either_way(self, ends_px: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        if self.slender and rng.random() < 0.7:
            left_out, at_tip = 1 - rng.uniform(*PART), rng.random() ** 3
            ends_px = _moved(ends_px, left_out * np.array([[1 - at_tip, 0], [-at_tip, 0]]))
        return self.shape.frame.placed(self._misplaced(ends_px, rng)[:: rng.choice([-1, 1])])

    def _nothing(self, crop: np.ndarray) -> Lesson:
        return Lesson(crop, self.sides + 1, np.zeros((len(self.shape.parts), 2)))


def _moved(ends_px: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """`steps` (2, 2) are along and across the instrument, in its lengths."""
    x, y = ends_px[1] - ends_px[0]
    return ends_px + steps @ np.array([[x, y], [-y, x]])


def _elsewhere(ends_px: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Beside the instrument, across it, with only one end of it, or with only a part of it."""
    side, chance = rng.choice([-1, 1]), rng.random()
    if chance < 0.15:
        steps = np.array([rng.uniform(-1, 1), side * rng.uniform(0.4, 0.8)]) + rng.normal(0, 0.15, (2, 2))
    elif chance < 0.6:
        # One true end, with a rib or a fold for the rest, is the likeliest false find.
        angle, about = side * rng.uniform(0.5, np.pi), rng.choice([0.1, 0.9], p=[0.7, 0.3])
        steps = np.outer([-about, 1 - about], [np.cos(angle) - 1, np.sin(angle)]) + rng.normal(0, 0.04, (2, 2))
    elif chance < 0.85:
        angle = side * rng.uniform(0.6, np.pi - 0.6)
        steps = np.outer([-0.5, 0.5], [np.cos(angle) - 1, np.sin(angle)]) + rng.normal(0, 0.1, 2)
    else:
        steps = np.array([side * rng.uniform(0.5, 0.8), 0]) + rng.normal(0, 0.06, (2, 2))
    return _moved(ends_px, steps)[:: rng.choice([-1, 1])]


def _as_cut(crop: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """As if from a far instrument's few pixels, or from the edge of an image."""
    size = np.array(size_of(crop))
    if rng.random() < 0.2:
        small = np.maximum(size * rng.uniform(0.35, 0.8), 1).astype(int)
        crop = cv2.resize(cv2.resize(crop, small.tolist()), size.tolist())
    if rng.random() < 0.2:
        angle = rng.uniform(0, 2 * np.pi)
        outward = np.array([np.cos(angle), np.sin(angle)])
        edge, aside = size / 2 + outward * (np.abs(outward) @ size) * rng.uniform(0.1, 0.45), outward[::-1] * [1, -1]
        corners = edge + size.sum() * np.array([aside, -aside, outward - aside, outward + aside])
        cv2.fillConvexPoly(crop, corners.astype(np.int32), GREY)
    return crop
