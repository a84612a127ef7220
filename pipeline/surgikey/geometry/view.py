"""An instrument as an uncalibrated camera sees it, and a first guess at that from a few of its points."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from surgikey.geometry.camera import Camera, Lens
from surgikey.geometry.instance import Instance
from surgikey.geometry.instrument import Instrument

DIRECTIONS = 600
"""Directions of view that a guess tries: about 8 degrees apart."""
HINGE_ANGLES = 4
USUAL_DISTANCE = 2.5
"""From the camera, in lengths of the instrument."""
DISTINCT_DEG = 20
PERSPECTIVE_RANGE = (0.02, 1.2)


@dataclass(frozen=True, eq=False)
class View:
    """Pose and lens in terms that stay apart when the focal length is unknown, as distance and focal length do not."""

    instrument: Instrument
    R: np.ndarray
    hinge_deg: float
    centre_px: np.ndarray
    """Where the instrument's centre falls."""
    px_per_mm: float
    """The scale at that centre's depth."""
    perspective: float
    """The instrument's length over that depth."""
    principal_px: np.ndarray

    def arms_mm(self, points_mm: np.ndarray, parts: np.ndarray) -> np.ndarray:
        """Points (n, 3) from the instrument's centre, along the camera's axes."""
        return (self.instrument.opened(points_mm, parts, self.hinge_deg) - self.instrument.centre_mm) @ self.R.T

    def pixels(self, arms_mm: np.ndarray) -> np.ndarray:
        flat = self.centre_px - self.principal_px + self.px_per_mm * arms_mm[:, :2]
        return self.principal_px + flat / self.depths(arms_mm)[:, None]

    def depths(self, arms_mm: np.ndarray) -> np.ndarray:
        """In units of the centre's depth."""
        return 1 + arms_mm[:, 2] * (self.perspective / self.instrument.length_mm)

    def project(self, points_mm: np.ndarray, parts: np.ndarray) -> np.ndarray:
        return self.pixels(self.arms_mm(points_mm, parts))

    @cached_property
    def ends_px(self) -> np.ndarray:
        return self.pixels((self.instrument.ends_mm - self.instrument.centre_mm) @ self.R.T)

    @cached_property
    def instance(self) -> Instance:
        place_mm = np.append((self.centre_px - self.principal_px) / self.px_per_mm, self._depth_mm)
        return Instance(self.instrument, self.R, place_mm - self.R @ self.instrument.centre_mm, self.hinge_deg)

    def camera(self, size: tuple[int, int]) -> Camera:
        focal, (x, y) = self.px_per_mm * self._depth_mm, self.principal_px
        return Camera(np.array([[focal, 0, x], [0, focal, y], [0, 0, 1]]), *size)

    @property
    def _depth_mm(self) -> float:
        return self.instrument.length_mm / self.perspective


class ViewTable:
    """How some points of an instrument lie in the image, from every direction and at several hinge angles."""

    def __init__(self, instrument: Instrument, points_mm: np.ndarray, parts: np.ndarray) -> None:
        self._instrument = instrument
        hinge = instrument.hinge
        self._angles_deg = np.unique([0, *np.linspace(*hinge.range_deg, HINGE_ANGLES)]) if hinge else np.zeros(1)
        forward = spread_directions(DIRECTIONS)[:, ::-1] @ instrument.axes
        down = np.cross(forward, instrument.axes[0])
        down /= np.linalg.norm(down, axis=1, keepdims=True)
        self._rotations = np.stack([np.cross(down, forward), down, forward], axis=1)
        opened_mm = np.array([instrument.opened(points_mm, parts, angle) for angle in self._angles_deg])
        arms_mm = np.einsum("dij,anj->adni", self._rotations, opened_mm - instrument.centre_mm)
        depths = 1 + arms_mm[..., 2] / (USUAL_DISTANCE * instrument.length_mm)
        self._layouts = ((arms_mm[..., 0] + 1j * arms_mm[..., 1]) / depths).reshape(-1, len(points_mm))
        self._squares = np.abs(self._layouts) ** 2

    def guesses(
        self, pixels: np.ndarray, weights: np.ndarray, lens: Lens, size: tuple[int, int]
    ) -> list[tuple[float, View]]:
        """The view that best explains the pixels, then the best that is tilted otherwise, each with its misfit in px.

        A flat thing looks much the same tilted toward the camera as away from it.
        """
        weights, found = weights / weights.sum(), pixels[:, 0] + 1j * pixels[:, 1]
        middle = weights @ found
        # As complex numbers, the best shift, turn and scale of each layout is a line of least squares.
        # With `@`, BLAS would wake threads that then spin on the networks' cores.
        means, products = (np.einsum("vn,n->v", self._layouts, w) for w in (weights, weights * (found - middle).conj()))
        factors = products.conj() / (np.einsum("vn,n->v", self._squares, weights) - np.abs(means) ** 2 + 1e-9)
        misfits = np.sqrt(np.maximum(weights @ np.abs(found - middle) ** 2 - (factors * products).real, 0))
        forward = self._rotations[:, 2]
        distinct = forward @ forward[misfits.argmin() % DIRECTIONS] < np.cos(np.radians(DISTINCT_DEG))
        rows = misfits.argmin(), np.where(np.tile(distinct, len(self._angles_deg)), misfits, np.inf).argmin()
        return [(misfits[n], self._view(int(n), factors[n], middle - factors[n] * means[n], lens, size)) for n in rows]

    def _view(self, row: int, factor: complex, centre: complex, lens: Lens, size: tuple[int, int]) -> View:
        principal_px, centre_px = lens.principal_px(size), np.array([centre.real, centre.imag])
        px_per_mm = max(abs(factor), 1e-6)
        focal_px = lens.focal * max(size)
        perspective = float(np.clip(px_per_mm * self._instrument.length_mm / focal_px, *PERSPECTIVE_RANGE))
        off_axis = (centre_px - principal_px) / focal_px
        toward_centre = turn(np.arctan(np.array([-off_axis[1], off_axis[0], 0])))
        R = toward_centre @ turn(np.array([0, 0, np.angle(factor)])) @ self._rotations[row % DIRECTIONS]
        hinge_deg = float(self._angles_deg[row // DIRECTIONS])
        return View(self._instrument, R, hinge_deg, centre_px, px_per_mm, perspective, principal_px)


def turn(rotation_vector: np.ndarray) -> np.ndarray:
    return cv2.Rodrigues(rotation_vector)[0]


def cross(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """`np.cross`, which on a few hundred vectors spends most of its time in checks."""
    (a, b, c), (x, y, z) = first.T, second.T
    return np.array([b * z - c * y, c * x - a * z, a * y - b * x]).T


def spread_directions(count: int) -> np.ndarray:
    """Unit vectors (count, 3), evenly spread over the sphere."""
    turns = np.arange(count) * np.pi * (3 - 5**0.5)
    heights = (np.arange(count) + 0.5) * 2 / count - 1
    return np.c_[np.sqrt(1 - heights[:, None] ** 2) * np.c_[np.cos(turns), np.sin(turns)], heights]
