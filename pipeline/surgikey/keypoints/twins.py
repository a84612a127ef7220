"""Fit keypoints to an instrument's symmetry: a twin for each half turn, or a place on a round one's axis."""

from dataclasses import replace

import numpy as np

from surgikey.geometry.instrument import Instrument
from surgikey.geometry.nearest import NearestSurface
from surgikey.geometry.symmetry import TOLERANCE, Axis, Symmetry
from surgikey.keypoints.keypoint_set import Keypoints, Twin

SECTION = 0.005
"""Half the thickness of a cross-section, in lengths of the instrument."""


def with_symmetry(keypoints: Keypoints, instrument: Instrument, symmetry: Symmetry) -> Keypoints:
    marked = replace(keypoints, symmetry=symmetry.kind, axes=instrument.axes)
    if symmetry.kind == "continuous":
        return replace(marked, points_mm=symmetry.axes[0].feet(keypoints.points_mm))
    nearest = NearestSurface.of(instrument.mesh)
    return replace(marked, twins=tuple(_twin(keypoints.points_mm, instrument, axis, nearest) for axis in symmetry.axes))


def _twin(points_mm: np.ndarray, instrument: Instrument, axis: Axis, nearest: NearestSurface) -> Twin:
    turned_mm = axis.turned(points_mm)
    # A user's point may be off the surface, as a ring's middle is. Its twin is then not drawn onto it either.
    adrift = nearest.distances_mm(points_mm) > TOLERANCE * instrument.length_mm
    samples_mm = nearest.samples.data
    stations_mm = samples_mm @ instrument.axes[0]

    def middle(point_mm: np.ndarray) -> np.ndarray:
        off_mm = np.abs(stations_mm - point_mm @ instrument.axes[0])
        return samples_mm[off_mm <= off_mm.min() + SECTION * instrument.length_mm].mean(axis=0)

    # A curved tip turns into thin air, and the surface nearest to that is far down the jaw. Turning each such point
    # about the middle of its own cross-section makes the tip's twin the tip.
    for index in np.flatnonzero(~adrift & (nearest.distances_mm(turned_mm) > TOLERANCE * instrument.length_mm)):
        turned_mm[index] = middle(turned_mm[index]) + axis.rotation() @ (points_mm[index] - middle(points_mm[index]))
    places_mm, faces = nearest(turned_mm, tried=48)
    return Twin(np.where(adrift[:, None], turned_mm, places_mm), instrument.face_parts[faces], axis.rotation())
