"""Pick the most often detected point of each region."""

import numpy as np

from surgikey.geometry.surface import farthest_points
from surgikey.keypoints.frequency import FrequencyMap
from surgikey.keypoints.keypoint_set import Keypoints
from surgikey.keypoints.partition import Partition

# The least distance between picks, as a share of that between as many evenly spread points.
APART = 0.6


def select_keypoints(frequency_map: FrequencyMap, partition: Partition, name: str, axes: np.ndarray) -> Keypoints:
    """Regions choose in the order of their peaks, each keeping clear of earlier picks.

    Clearance is measured along `axes` (2 or 3, 3), and the keypoints are numbered along the first of them.
    A region without features gives its centre, or the clear sample nearest to it.
    """
    points_mm, frequency = frequency_map.surface.points_mm, frequency_map.frequency
    centres_mm = points_mm[partition.centres]
    members = [np.flatnonzero(partition.regions == region) for region in range(len(centres_mm))]
    places_mm = points_mm @ axes.T
    spacing_mm = APART * _even_spacing(places_mm, len(members))
    clearance_mm = np.full(len(points_mm), np.inf)
    chosen = []
    for region in np.argsort([-frequency[samples].max() for samples in members], kind="stable"):
        samples = members[region]
        clear = samples[clearance_mm[samples] >= min(spacing_mm, clearance_mm[samples].max())]
        off_centre_mm = np.linalg.norm(points_mm[clear] - centres_mm[region], axis=1)
        chosen.append(clear[np.lexsort((off_centre_mm, -frequency[clear]))[0]])
        clearance_mm = np.minimum(clearance_mm, np.linalg.norm(places_mm - places_mm[chosen[-1]], axis=1))
    picks = np.array(chosen)[np.argsort(places_mm[chosen, 0], kind="stable")]
    return Keypoints(name, points_mm[picks], frequency_map.surface.parts[picks], frequency[picks])


def _even_spacing(points: np.ndarray, count: int) -> float:
    """The least distance among `count` points chosen by farthest-point sampling."""
    *earlier, last = farthest_points(points, int(points[:, 0].argmin()), count)
    return float(np.linalg.norm(points[earlier] - points[last], axis=1).min())
