"""Keypoints chosen without a detector, to compare the detectors with."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from surgikey.errors import InputError
from surgikey.geometry.instrument import Instrument
from surgikey.geometry.nearest import NearestSurface
from surgikey.geometry.surface import Surface, farthest_points, sample_surface
from surgikey.keypoints.keypoint_set import Keypoints

FARTHEST_OFF = 0.15
"""How far from the surface a named point may be, in lengths of the instrument. A ring's middle is at about 0.07."""


def evenly_spread(surface: Surface, count: int, name: str, axes: np.ndarray) -> Keypoints:
    """Farthest-point sampling from one end. Distance is measured along `axes` (1 to 3, 3)."""
    places_mm = surface.points_mm @ axes.T
    return _numbered(surface, np.array(farthest_points(places_mm, int(places_mm[:, 0].argmin()), count)), name, axes)


def at_random(surface: Surface, count: int, name: str, axes: np.ndarray, seed: int) -> Keypoints:
    picks = np.random.default_rng([seed, count]).choice(len(surface.points_mm), count, replace=False)
    return _numbered(surface, picks, name, axes)


def as_named(instrument: Instrument) -> Keypoints:
    """The description's points, where and in the order that it gives them. Each moves with the nearest part."""
    names, points_mm = tuple(instrument.named_mm), np.array(list(instrument.named_mm.values()))
    places_mm, faces = NearestSurface.of(instrument.mesh)(points_mm, tried=48)
    for name, off_mm in zip(names, np.linalg.norm(places_mm - points_mm, axis=1), strict=True):
        if off_mm > FARTHEST_OFF * instrument.length_mm:
            raise InputError(
                f"{instrument.name}: keypoints.{name} is {off_mm:.0f} mm from the mesh. "
                f"Give it in the mesh file's own axes and unit ({instrument.units})"
            )
    return Keypoints(instrument.name, points_mm, instrument.face_parts[faces], None, point_names=names)


@dataclass(frozen=True)
class Baseline:
    choose: Callable[[Instrument, int, np.ndarray, int], Keypoints]
    """From the instrument, N, the axes along which distance counts, and the seed."""
    inputs: Callable[[Instrument, int], object]
    """What the choice depends on besides the shape and N: from the instrument and the seed."""


BASELINES = {
    "fps": Baseline(
        lambda each, count, axes, seed: evenly_spread(sample_surface(each), count, each.name, axes), lambda *_: None
    ),
    "random": Baseline(
        lambda each, count, axes, seed: at_random(sample_surface(each), count, each.name, axes, seed),
        lambda _, seed: seed,
    ),
    "manual": Baseline(
        lambda each, *_: as_named(each), lambda each, _: [[name, mm.tolist()] for name, mm in each.named_mm.items()]
    ),
}


def _numbered(surface: Surface, picks: np.ndarray, name: str, axes: np.ndarray) -> Keypoints:
    picks = picks[np.argsort(surface.points_mm[picks] @ axes[0], kind="stable")]
    return Keypoints(name, surface.points_mm[picks], surface.parts[picks], None)
