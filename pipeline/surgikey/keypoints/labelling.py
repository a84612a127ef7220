"""Where an instance's keypoints fall in an image, and whether they show."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from surgikey.geometry.camera import Camera
from surgikey.geometry.instance import Instance
from surgikey.geometry.rays import cast
from surgikey.keypoints.keypoint_set import Keypoints

# A ray may stop this far short of a keypoint and still have reached it, in lengths of the instrument.
DEPTH_TOLERANCE = 0.001


class Visibility(IntEnum):
    """The values are those of YOLO and COCO."""

    OUTSIDE = 0
    HIDDEN = 1
    VISIBLE = 2


@dataclass(frozen=True)
class Label:
    """One instance, in OpenCV's pixel coordinates."""

    class_id: int
    box: np.ndarray
    """The outline's least and greatest (x, y), cut to the frame: (2, 2)."""
    pixels: np.ndarray
    visibility: np.ndarray


def label_instance(
    camera: Camera, instances: Sequence[Instance], number: int, keypoints: Keypoints, class_id: int = 0
) -> Label:
    """The label of `instances[number]`; any of the instances may hide its keypoints."""
    instance = instances[number]
    points_mm = instance.place(keypoints.points_mm, keypoints.parts)
    pixels = camera.project(points_mm)
    distances_mm = np.linalg.norm(points_mm, axis=1)
    reach_mm = cast(instances, points_mm / distances_mm[:, None]).reach
    hidden = reach_mm < distances_mm - DEPTH_TOLERANCE * instance.instrument.length_mm
    in_frame = camera.contains(pixels) & (points_mm[:, 2] > 0)
    visibility = np.select([~in_frame, hidden], [Visibility.OUTSIDE, Visibility.HIDDEN], Visibility.VISIBLE)
    outline = camera.project(instance.hull_mm())
    box = np.clip([outline.min(axis=0), outline.max(axis=0)], -0.5, [camera.width - 0.5, camera.height - 0.5])
    return Label(class_id, box, pixels, visibility)
