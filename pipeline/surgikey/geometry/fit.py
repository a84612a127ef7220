"""Fit an instrument's pose, its hinge and the unknown lens to what was measured in an image."""

from dataclasses import dataclass, fields, replace

import numpy as np

from surgikey.geometry.camera import Lens
from surgikey.geometry.hinge import SHARE_OF_ANGLE
from surgikey.geometry.instrument import Instrument
from surgikey.geometry.view import PERSPECTIVE_RANGE, View, cross, turn

OUTLIER_SIGMAS = 2.5
"""A clue that is off by this many of its sigmas counts half."""
LEAST_FOCAL_SIGMA = 0.02
PRINCIPAL_SIGMA = 0.005
"""In longer sides of the image."""
HINGE_SIGMA_DEG = 30
# The parameters: turn (3), shift (2), log scale, perspective, hinge, principal point (2).
# Damping holds still what an image cannot show, such as the roll of a round shaft.
DAMPING = np.diag(1 / np.array([0.2, 0.2, 0.2, 100, 100, 0.5, 0.3, 20, 1000, 1000]) ** 2)


@dataclass(frozen=True, eq=False)
class Clues:
    """Each says that a point of the instrument lies at `places_px` along a unit direction of the image.

    A point found in the image gives two clues. A point of the outline gives one, since it can slide along it.
    """

    points_mm: np.ndarray
    parts: np.ndarray
    directions: np.ndarray
    places_px: np.ndarray
    sigmas_px: np.ndarray

    @classmethod
    def of_points(
        cls, points_mm: np.ndarray, parts: np.ndarray, pixels: np.ndarray, sigmas_px: np.ndarray, axes: np.ndarray
    ) -> Clues:
        """Two for each point, one after the other. `sigmas_px` (n, 2) lie along the image's unit `axes` (2, 2)."""
        directions, places_px = np.tile(axes, (len(parts), 1)), (pixels @ axes.T).ravel()
        return cls(points_mm.repeat(2, axis=0), parts.repeat(2), directions, places_px, sigmas_px.ravel())

    def __add__(self, other: Clues) -> Clues:
        return Clues(*(np.concatenate([getattr(self, f.name), getattr(other, f.name)]) for f in fields(self)))

    def misfits_px(self, view: View) -> np.ndarray:
        return self.places_px - (view.project(self.points_mm, self.parts) * self.directions).sum(axis=1)


@dataclass(frozen=True, eq=False)
class Fit:
    view: View
    covariance: np.ndarray

    def sigmas_px(self, points_mm: np.ndarray, parts: np.ndarray) -> np.ndarray:
        """How uncertain the projections of points (n, 3) are, if the clues err independently."""
        directions = np.tile(np.eye(2), (len(parts), 1))
        slopes = _linearised(self.view, points_mm.repeat(2, axis=0), parts.repeat(2), directions)[1]
        return np.sqrt((slopes @ self.covariance * slopes).reshape(len(parts), -1).sum(axis=1))


def fit(view: View, clues: Clues, lens: Lens, size: tuple[int, int], steps: int) -> Fit:
    """Gauss-Newton steps from `view`, weighted against wrong clues."""
    for _ in range(steps):
        places_px, slopes = _linearised(view, clues.points_mm, clues.parts, clues.directions)
        misfits_px = clues.places_px - places_px
        weights, spread = robust_weights(misfits_px, clues.sigmas_px)
        weighted = slopes.T * weights
        expected, pull = _expectations(view, lens, size)
        normal = weighted @ slopes + expected + DAMPING
        view = _moved(view, np.linalg.solve(normal, weighted @ misfits_px + pull))
    return Fit(view, spread**2 * np.linalg.inv(normal))


def robust_weights(misfits_px: np.ndarray, sigmas_px: np.ndarray) -> tuple[np.ndarray, float]:
    """Cauchy's weights, and how many times their sigmas the clues are typically off."""
    # While most clues are still far off, none is an outlier for that.
    spread = max(1.0, 1.5 * np.sort(np.abs(misfits_px) / sigmas_px)[len(misfits_px) // 2])
    return 1 / (sigmas_px**2 + (misfits_px / (OUTLIER_SIGMAS * spread)) ** 2), spread


def hinge_slopes(
    instrument: Instrument, R: np.ndarray, parts: np.ndarray, by_turn: np.ndarray, by_shift: np.ndarray
) -> np.ndarray:
    """Clues' slopes for the hinge's degrees, from their slopes (n, 3) for a turn about the centre and a shift."""
    if not (hinge := instrument.hinge):
        return np.zeros(len(parts))
    axis, pivot_mm = R @ hinge.axis, R @ (hinge.point_mm - instrument.centre_mm)
    return (by_turn @ axis - by_shift @ cross(axis, pivot_mm)) * np.radians(SHARE_OF_ANGLE)[parts]


def _expectations(view: View, lens: Lens, size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """The normal equations of what is believed before any clue. Each belief gives way when the clues contradict it.

    A thin instrument says little about the lens, which yet decides where along it the middle keypoints fall.
    """
    focal_px = view.px_per_mm * view.instrument.length_mm / view.perspective
    off_centre_px = lens.principal_px(size) - view.principal_px
    misfits = np.array([np.log(lens.focal * max(size) / focal_px), -view.hinge_deg, *off_centre_px])
    sigmas = np.array([max(lens.sigma, LEAST_FOCAL_SIGMA), HINGE_SIGMA_DEG, *[PRINCIPAL_SIGMA * max(size)] * 2])
    slopes = np.eye(4, 10, 6)
    slopes[0, 5:7] = 1, -1 / view.perspective
    weighted = slopes.T / (sigmas**2 + (misfits / OUTLIER_SIGMAS) ** 2)
    return weighted @ slopes, weighted @ misfits


def _moved(view: View, step: np.ndarray) -> View:
    return replace(
        view,
        R=turn(step[:3]) @ view.R,
        centre_px=view.centre_px + step[3:5],
        px_per_mm=view.px_per_mm * np.exp(min(max(step[5], -0.5), 0.5)),
        perspective=min(max(view.perspective + step[6], PERSPECTIVE_RANGE[0]), PERSPECTIVE_RANGE[1]),
        hinge_deg=view.hinge_deg + step[7],
        principal_px=view.principal_px + step[8:],
    )


def _linearised(view: View, points_mm: np.ndarray, parts: np.ndarray, directions: np.ndarray) -> tuple[np.ndarray, ...]:
    """The points' places along `directions` (n,), and how those change with each parameter (n, 10)."""
    instrument, arms_mm = view.instrument, view.arms_mm(points_mm, parts)
    pixels, depths = view.pixels(arms_mm), view.depths(arms_mm)
    outward = ((pixels - view.principal_px) * directions).sum(axis=1) / (depths * instrument.length_mm)
    by_arm = np.column_stack([directions * (view.px_per_mm / depths[:, None]), -outward * view.perspective])
    slopes = np.zeros((len(parts), 10))
    slopes[:, :3] = cross(arms_mm, by_arm)
    slopes[:, 3:5] = directions / depths[:, None]
    slopes[:, 5] = (by_arm[:, :2] * arms_mm[:, :2]).sum(axis=1)
    slopes[:, 6] = -outward * arms_mm[:, 2]
    slopes[:, 7] = hinge_slopes(instrument, view.R, parts, slopes[:, :3], by_arm)
    slopes[:, 8:] = directions - slopes[:, 3:5]
    return (pixels * directions).sum(axis=1), slopes
