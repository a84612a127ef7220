"""Whether the outlines in the images bear a pose out, and whether they pin it down."""

from dataclasses import dataclass

import numpy as np

from surgikey.geometry.description_file import SymmetryKind
from surgikey.pose.fit import Evidence, PoseFit

CLEAR_PX = 1.0
"""An outline point with a larger sigma is covered, or too faint to count."""
AGREES_PX = 1.5
"""Several times the edge finder's error, to leave room for that of a real calibration and mesh."""
AGAINST = 2.5
"""A point that is clearly elsewhere outweighs this many that agree. One that is covered says nothing."""
LEAST_SUPPORT = (0.68, 0.5)
"""With one camera, to which a wrong depth or tilt looks nearly right, and with two. Set on rendered scissors."""
LEAST_SUPPORT_IN_EACH = 0.25
FEW = 4
MOST_TIP_SIGMA = 0.009
"""In lengths of the instrument. Clues share their errors, so a true error is often four times a fit's sigma."""
MOST_ROTATION_SIGMA_DEG = 3


@dataclass(frozen=True, eq=False)
class Support:
    """Of the outline points of all cameras, in the pixels of the binned images."""

    misfits_px: np.ndarray
    """After the cameras' flaws."""
    sigmas_px: np.ndarray
    cameras: np.ndarray
    parts: np.ndarray
    errors_px: np.ndarray
    """Before the flaws, and in the cameras' own pixels."""

    @classmethod
    def of(cls, edges: Evidence, fit: PoseFit) -> Support:
        cameras = np.arange(len(edges)).repeat([len(clues.parts) for _, clues in edges])
        factors = np.array([eye.factor for eye, _ in edges])[cameras]
        sigmas_px = np.concatenate([clues.sigmas_px for _, clues in edges])
        parts = np.concatenate([clues.parts for _, clues in edges])
        misfits_px, flaws_px = fit.misfits_px[: len(parts)], fit.flaws_px[: len(parts)]
        return cls(np.abs(misfits_px - flaws_px), sigmas_px, cameras, parts, factors * np.abs(misfits_px))

    @property
    def cost(self) -> float:
        return float(np.log(np.hypot(self.misfits_px, self.sigmas_px)).mean())

    @property
    def error_px(self) -> float:
        return float(self.errors_px[self.sigmas_px < CLEAR_PX].mean())

    @property
    def votes(self) -> np.ndarray:
        return (self.sigmas_px < CLEAR_PX) * np.where(self.misfits_px < AGREES_PX, 1, -AGAINST)

    @property
    def share(self) -> float:
        return float(self.votes.mean())

    def shares(self, groups: np.ndarray) -> np.ndarray:
        """Of each camera or part. One with hardly any points gets about that of the whole."""
        return (np.bincount(groups, self.votes) + FEW * self.share) / (np.bincount(groups) + FEW)

    @property
    def confirms(self) -> bool:
        each = np.r_[self.shares(self.cameras), self.shares(self.parts)[:2]]
        return bool(self.share >= LEAST_SUPPORT[self.cameras[-1]] and each.min() >= LEAST_SUPPORT_IN_EACH)


def is_certain(fit: PoseFit, symmetry: SymmetryKind) -> bool:
    steady = symmetry == "continuous" or fit.rotation_sigma_deg <= MOST_ROTATION_SIGMA_DEG
    return steady and fit.tip_sigma_mm <= MOST_TIP_SIGMA * fit.instance.instrument.length_mm
