"""The poses in which a symmetric instrument looks the same."""

import numpy as np

from surgikey.geometry.instance import Instance
from surgikey.keypoints.keypoint_set import Keypoints

SAME_TIP = 0.005
"""In lengths. A turn that moves the tip further gives a different answer, however alike it looks."""


def look_alikes(instance: Instance, keypoints: Keypoints) -> list[Instance]:
    """Itself, then its half turns. Twins lie on the surface, so these are only near enough to start a fit from."""
    shifts_mm = (np.median(twin.points_mm - keypoints.points_mm @ twin.turn.T, axis=0) for twin in keypoints.labellings)
    return [
        Instance(instance.instrument, instance.R @ twin.turn, instance.R @ shift_mm + instance.t_mm, instance.hinge_deg)
        for twin, shift_mm in zip(keypoints.labellings, shifts_mm, strict=True)
    ]


def equivalents(instance: Instance, keypoints: Keypoints) -> list[Instance]:
    """The look-alikes between which the images cannot or need not decide: those with the same tip, or the other end."""
    length_mm = instance.instrument.length_mm
    gaps = (
        (each, np.linalg.norm(each.tip_mm - instance.tip_mm) / length_mm) for each in look_alikes(instance, keypoints)
    )
    return [each for each, gap in gaps if not SAME_TIP < gap < 0.5]


def rotation_gap_deg(first: Instance, second: Instance, keypoints: Keypoints) -> float:
    """Up to symmetry. The roll of a round instrument does not count."""
    if keypoints.symmetry == "continuous":
        cosine = (first.R @ keypoints.axes[0]) @ (second.R @ keypoints.axes[0])
    else:
        cosine = max((np.trace(first.R.T @ second.R @ twin.turn) - 1) / 2 for twin in keypoints.labellings)
    return float(np.degrees(np.arccos(np.clip(cosine, -1, 1))))
