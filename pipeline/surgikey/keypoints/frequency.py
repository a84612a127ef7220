"""The feature frequency map: for each surface sample, the share of views with a feature there."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from surgikey.geometry.surface import Surface

# How far apart two features may be and still count as one, in lengths of the instrument: about 3 px in a feature view.
BLUR = 0.006


@dataclass(frozen=True, eq=False)
class FrequencyMap:
    surface: Surface
    frequency: np.ndarray

    def save(self, path: Path) -> None:
        np.savez(path, frequency=self.frequency, **vars(self.surface))

    @classmethod
    def load(cls, path: Path) -> FrequencyMap:
        with np.load(path) as arrays:
            return cls(Surface(arrays["points_mm"], arrays["parts"], arrays["bodies"]), arrays["frequency"])


def merge_features(surface: Surface, views: Iterable[np.ndarray], length_mm: float) -> FrequencyMap:
    """Merge each view's features (n, 3). A view adds at most 1 to a sample, however many features crowd there.

    So detectors can be compared: ORB finds over ten times as many features as SIFT.
    """
    sigma_mm = BLUR * length_mm
    total, count = np.zeros(len(surface.points_mm)), 0
    for features_mm in views:
        count += 1
        if len(features_mm):
            distances_mm, _ = KDTree(features_mm).query(surface.points_mm, distance_upper_bound=3 * sigma_mm)
            total += np.exp(-0.5 * (distances_mm / sigma_mm) ** 2)
    return FrequencyMap(surface, total / count)
