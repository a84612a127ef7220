"""Steady a followed pose, using only the past, so that a live camera and a file get the same."""

import numpy as np

from surgikey.geometry.instance import Instance
from surgikey.pose.fit import PoseFit, step_between, stepped

LEAST_GAIN = 0.2
"""The share of a surprise that is believed while it is no larger than noise."""
REAL_SIGMAS = 3.5
"""A surprise of this many of the fit's own sigmas is half taken for motion."""


class Smoother:
    """An alpha-beta filter, which does not lag behind steady motion, and gives way to any that noise cannot explain."""

    def __init__(self, first: Instance) -> None:
        self._pose, self._motion = first, np.zeros(7)

    def __call__(self, fit: PoseFit) -> Instance:
        expected = stepped(self._pose, self._motion)
        surprise = step_between(expected, fit.instance)
        # Along these axes the errors are independent, and a sure direction is not smoothed for an unsure one's sake.
        scales = np.sqrt(np.diag(fit.covariance))
        variances, axes = np.linalg.eigh(fit.covariance / np.outer(scales, scales))
        parts = (surprise / scales) @ axes
        gains = 1 - (1 - LEAST_GAIN) / (1 + (parts**2 / variances / REAL_SIGMAS**2) ** 2)
        self._pose = stepped(expected, scales * (axes @ (gains * parts)))
        self._motion += scales * (axes @ (gains**2 / (2 - gains) * parts))
        return self._pose
