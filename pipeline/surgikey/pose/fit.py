"""Fit an instrument's pose and hinge to what calibrated cameras measured."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from surgikey.geometry.camera import Camera
from surgikey.geometry.fit import HINGE_SIGMA_DEG, Clues, hinge_slopes, robust_weights
from surgikey.geometry.instance import Instance
from surgikey.geometry.view import cross, turn

# The parameters: turn about the centre (3), shift (3), hinge.
# Damping holds still what the images cannot show, such as the roll of a round shaft. The shift's is in lengths.
DAMPING_SIGMAS = np.array([0.2, 0.2, 0.2, 1, 1, 1, HINGE_SIGMA_DEG])
# Two more take up what a real camera does to all points alike, which would otherwise go into the depth:
# blur and glare widen the outline, and a calibration is a little off across the epipolar lines.
FLAW_SIGMAS_PX = np.array([0.3, 0.5])


@dataclass(frozen=True, eq=False)
class Eye:
    """A camera, where it stands, and its image, which is binned by `factor`."""

    camera: Camera
    mount: np.ndarray
    image: np.ndarray
    factor: int

    def ends_px(self, instance: Instance) -> np.ndarray:
        return self.camera.project(instance.moved(self.mount).ends_mm())


Evidence = Sequence[tuple[Eye, Clues]]


@dataclass(frozen=True, eq=False)
class PoseFit:
    instance: Instance
    """In the left camera's frame."""
    covariance: np.ndarray
    """Of the pose's parameters, if the clues err independently."""
    misfits_px: np.ndarray
    """Of each clue, those of the outline first."""
    flaws_px: np.ndarray
    """How much of each is put down to the camera."""

    @property
    def rotation_sigma_deg(self) -> float:
        return float(np.degrees(np.sqrt(np.trace(self.covariance[:3, :3]))))

    @property
    def tip_sigma_mm(self) -> float:
        arm_mm = self.instance.tip_mm - self.instance.centre_mm
        slopes = np.c_[cross(np.eye(3), arm_mm).T, np.eye(3)]
        return float(np.sqrt(np.trace(slopes @ self.covariance[:6, :6] @ slopes.T)))


def fit_pose(instance: Instance, points: Evidence, steps: int, outline: Evidence = ()) -> PoseFit:
    """Gauss-Newton steps from `instance`, on all cameras' clues at once."""
    evidence = [*outline, *points]
    instrument, clues = instance.instrument, sum((each for _, each in evidence[1:]), evidence[0][1])
    # A clue's place is one linear function of its point over another, which is its depth.
    matrices = [(eye.camera.K @ eye.mount[:3], each.directions) for eye, each in evidence]
    above = np.concatenate([directions @ matrix[:2] for matrix, directions in matrices])
    below = np.concatenate([matrix[2:].repeat(len(directions), axis=0) for matrix, directions in matrices])
    damping = 1 / np.r_[DAMPING_SIGMAS * np.r_[1, 1, 1, [instrument.length_mm] * 3, 1], FLAW_SIGMAS_PX] ** 2
    slopes = np.zeros((len(above), 9))
    slopes[: sum(len(each.parts) for _, each in outline), 7] = 1
    slopes[:, 8] = np.concatenate([each.directions @ _across_epipolar(eye, instance) for eye, each in evidence])
    flaws_px = np.zeros(len(above))
    for _ in range(steps):
        points_mm = instance.place(clues.points_mm, clues.parts)
        along, depths_mm = (np.einsum("ni,ni->n", each[:, :3], points_mm) + each[:, 3] for each in (above, below))
        places_px = along / depths_mm
        slopes[:, 3:6] = by_point = (above[:, :3] - places_px[:, None] * below[:, :3]) / depths_mm[:, None]
        slopes[:, :3] = cross(points_mm - instance.centre_mm, by_point)
        slopes[:, 6] = hinge_slopes(instrument, instance.R, clues.parts, slopes[:, :3], by_point)
        misfits_px = clues.places_px - places_px
        weights, spread = robust_weights(misfits_px - flaws_px, clues.sigmas_px)
        weighted = slopes.T * weights
        normal = weighted @ slopes + np.diag(damping)
        step = np.linalg.solve(normal, weighted @ misfits_px)
        instance, flaws_px = stepped(instance, step), slopes[:, 7:] @ step[7:]
    return PoseFit(instance, spread**2 * np.linalg.inv(normal)[:7, :7], misfits_px - slopes[:, :7] @ step[:7], flaws_px)


def _across_epipolar(eye: Eye, instance: Instance) -> np.ndarray:
    """A unit direction in the right image, at the instrument; zero in the left one."""
    left_mm, centre_mm = eye.mount[:3, 3], instance.moved(eye.mount).centre_mm
    line = cross(left_mm, centre_mm)[:2]
    return line / max(np.linalg.norm(line), 1e-9)


def stepped(instance: Instance, step: np.ndarray) -> Instance:
    R, centre_mm = turn(step[:3]) @ instance.R, instance.centre_mm + step[3:6]
    t_mm = centre_mm - R @ instance.instrument.centre_mm
    return Instance(instance.instrument, R, t_mm, instance.hinge_deg + float(step[6]))


def step_between(start: Instance, end: Instance) -> np.ndarray:
    rotation = turn(end.R @ start.R.T).ravel()
    return np.r_[rotation, end.centre_mm - start.centre_mm, end.hinge_deg - start.hinge_deg]
