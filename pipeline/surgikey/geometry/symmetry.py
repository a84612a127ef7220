"""Find the turns that leave an instrument looking the same."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from surgikey.geometry.description_file import SymmetryKind
from surgikey.geometry.instrument import Instrument
from surgikey.geometry.nearest import NearestSurface

TOLERANCE = 0.005
"""A turned surface that is nearer than this to the surface on average, in lengths of the instrument, is alike."""
# A thin strip passes that test at any angle too. A round one is also typically this close, in units of its radius.
ROUND_WITHIN = 0.1
# No regular polygon with few sides is kept by all of these.
ROLLS_DEG = (37, 90, 151)
PROBES = 1500
ALIGNING_PROBES = 500
ALIGNING_ROUNDS = 12


@dataclass(frozen=True, eq=False)
class Axis:
    point_mm: np.ndarray
    direction: np.ndarray

    def rotation(self, angle_deg: float = 180) -> np.ndarray:
        return Rotation.from_rotvec(angle_deg * self.direction, degrees=True).as_matrix()

    def turned(self, points_mm: np.ndarray, angle_deg: float = 180) -> np.ndarray:
        return (points_mm - self.point_mm) @ self.rotation(angle_deg).T + self.point_mm

    def feet(self, points_mm: np.ndarray) -> np.ndarray:
        """The nearest places on the axis."""
        return self.point_mm + np.outer((points_mm - self.point_mm) @ self.direction, self.direction)


@dataclass(frozen=True, eq=False)
class Symmetry:
    kind: SymmetryKind
    axes: tuple[Axis, ...]
    """The axis of each half turn, or the one axis of a round instrument."""
    asymmetry_mm: float
    """The mean distance of the surface from itself after the half turn that fits best."""


def find_symmetry(instrument: Instrument) -> Symmetry:
    """Test a half turn about each principal axis. Where the description names a kind, only its axes are sought."""
    nearest = NearestSurface.of(instrument.mesh)
    probes_mm, centroid_mm = nearest.samples.data[:PROBES], instrument.mesh.centroid
    axes = [_aligned(Axis(centroid_mm, direction), nearest, instrument.length_mm) for direction in instrument.axes]
    gaps_mm = [float(nearest.distances_mm(axis.turned(probes_mm)).mean()) for axis in axes]
    limit_mm = TOLERANCE * instrument.length_mm
    alike = tuple(axis for axis, gap_mm in zip(axes, gaps_mm, strict=True) if gap_mm < limit_mm)

    kind = instrument.declared_symmetry
    if kind is None:
        is_round = gaps_mm[0] < limit_mm and _is_round(axes[0], probes_mm, nearest, limit_mm)
        kind = "continuous" if is_round else "half_turn" if alike else "none"
    chosen = {"none": (), "continuous": (axes[0],), "half_turn": alike or (axes[int(np.argmin(gaps_mm))],)}
    return Symmetry(kind, chosen[kind], min(gaps_mm))


def _is_round(axis: Axis, probes_mm: np.ndarray, nearest: NearestSurface, limit_mm: float) -> bool:
    radius_mm = np.median(np.linalg.norm(probes_mm - axis.feet(probes_mm), axis=1))
    gaps_mm = (nearest.distances_mm(axis.turned(probes_mm, roll_deg)) for roll_deg in ROLLS_DEG)
    return all(each.mean() < limit_mm and np.median(each) < ROUND_WITHIN * radius_mm for each in gaps_mm)


def _aligned(axis: Axis, nearest: NearestSurface, length_mm: float) -> Axis:
    """Move the axis until most of the turned surface lies on the surface: a curved tip skews the principal axes."""
    probes_mm = nearest.samples.data[:ALIGNING_PROBES]
    for _ in range(ALIGNING_ROUNDS):
        turned_mm = axis.turned(probes_mm)
        places_mm, faces = nearest(turned_mm, tried=2)
        normals, arms_mm = nearest.mesh.face_normals[faces], (probes_mm - axis.point_mm) / length_mm
        gaps_mm = np.linalg.norm(places_mm - turned_mm, axis=1)
        weights = 1 / (1 + (gaps_mm / (np.median(gaps_mm) + 1e-5 * length_mm)) ** 2)
        # How each turned probe moves along its normal as the axis shifts, and as it tilts, at right angles to itself.
        sideways = np.linalg.svd(axis.direction[None]).Vh[1:]
        tilts = (arms_mm @ axis.direction)[:, None] * normals + (normals @ axis.direction)[:, None] * arms_mm
        slopes = 2 * np.c_[normals @ sideways.T, tilts @ sideways.T] * weights[:, None]
        step = np.linalg.lstsq(slopes, weights * ((places_mm - turned_mm) * normals).sum(axis=1), rcond=1e-3)[0]
        direction = axis.direction + step[2:] @ sideways / length_mm
        axis = Axis(axis.point_mm + step[:2] @ sideways, direction / np.linalg.norm(direction))
        if np.abs(step).max() < 1e-5 * length_mm:
            break
    return axis
