"""Draw posed meshes on the cameras' own images."""

import cv2
import numpy as np

from surgikey.geometry.footprint import fold_lines
from surgikey.keypoints.markers import FRACTION_BITS, INK, draw_ring, draw_text, palette
from surgikey.pose.calibration import Straightener
from surgikey.pose.tracker import Pose


def overlay(
    views: list[np.ndarray], straighteners: list[Straightener], mounts: np.ndarray, poses: list[Pose]
) -> np.ndarray:
    """The views side by side, with each instrument's outline, a ring at its tip, and the tip's place."""
    height, panels = max(map(len, views)), []
    for view, straightener, mount in zip(views, straighteners, mounts, strict=True):
        panels.append(cv2.copyMakeBorder(view, 0, height - len(view), 0, 0, cv2.BORDER_CONSTANT))
        for line, pose in enumerate(poses):
            _draw(panels[-1], straightener, mount, pose, None if len(panels) > 1 else line)
    return np.hstack(panels)


def _draw(image: np.ndarray, straightener: Straightener, mount: np.ndarray, pose: Pose, line: int | None) -> None:
    camera, instance, scale = straightener.camera, pose.placed.moved(mount), max(1, round(max(image.shape) / 1000))
    colour = palette(pose.instance + 2)[-1].tolist()

    lines = np.concatenate(list(fold_lines(camera, instance)))
    # Outside its image a distortion model may fold back.
    if len(lines := lines[camera.contains(lines[:, 0]) | camera.contains(lines[:, 1])]):
        ends = np.rint(straightener.bent(lines.reshape(-1, 2)) * 2**FRACTION_BITS).astype(np.int32)
        cv2.polylines(image, ends.reshape(-1, 2, 2), False, colour, scale, cv2.LINE_AA, FRACTION_BITS)
    if camera.contains(tip_px := camera.project(instance.tip_mm[None])).all():
        draw_ring(image, straightener.bent(tip_px)[0], 7, colour, scale, scale)
    if line is not None:
        text = "{}: tip {:.1f}, {:.1f}, {:.1f} mm".format(pose.instance, *pose.tip_mm)
        top = 22 * scale * line
        cv2.rectangle(image, (0, top), (9 * scale * len(text) + 8, top + 22 * scale), INK, cv2.FILLED)
        draw_text(image, text, (4 * scale, top + 16 * scale), colour, 0.5 * scale)
