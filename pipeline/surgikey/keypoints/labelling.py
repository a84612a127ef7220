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
    twin: int = 0


def facing_twins(instance: Instance, keypoints: Keypoints) -> list[int]:
    """The labellings whose reference face is turned most toward the camera. The first is the canonical one.

    There are two where a half turn about the face normal fits. Then the one that points more to the right leads.
    """
    toward_camera = -(instance.R @ keypoints.points_mm.mean(axis=0) + instance.t_mm)
    frames = np.array([keypoints.axes @ (instance.R @ twin.turn).T for twin in keypoints.labellings])
    normals = frames[:, 2]
    facing = np.flatnonzero(normals @ normals[(normals @ toward_camera).argmax()] > 0)
    return facing[np.argsort(-frames[facing, 0, 0], kind="stable")].tolist()


def twin_pixels(camera: Camera, instance: Instance, keypoints: Keypoints) -> np.ndarray:
    """The pixels of every labelling: (labellings, keypoints, 2)."""
    return np.array([camera.project(instance.place(twin.points_mm, twin.parts)) for twin in keypoints.labellings])


def label_instance(
    camera: Camera, instances: Sequence[Instance], number: int, keypoints: Keypoints, class_id: int = 0, twin: int = 0
) -> Label:
    """The label of `instances[number]`; any of the instances may hide its keypoints."""
    instance = instances[number]
    labelling = keypoints.labellings[twin]
    points_mm = instance.place(labelling.points_mm, labelling.parts)
    pixels = camera.project(points_mm)
    distances_mm = np.linalg.norm(points_mm, axis=1)
    # A round instrument's keypoints are inside it, and show wherever it does.
    hiding = [other for other in instances if other is not instance or keypoints.symmetry != "continuous"]
    reach_mm = cast(hiding, points_mm / distances_mm[:, None]).reach
    hidden = reach_mm < distances_mm - DEPTH_TOLERANCE * instance.instrument.length_mm
    in_frame = camera.contains(pixels) & (points_mm[:, 2] > 0)
    visibility = np.select([~in_frame, hidden], [Visibility.OUTSIDE, Visibility.HIDDEN], Visibility.VISIBLE)
    outline = camera.project(instance.hull_mm())
    box = np.clip([outline.min(axis=0), outline.max(axis=0)], -0.5, [camera.width - 0.5, camera.height - 0.5])
    return Label(class_id, box, pixels, visibility, twin)
