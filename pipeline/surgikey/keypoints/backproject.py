"""Find features on the instrument in one view, and trace them back onto the mesh."""

import cv2
import numpy as np
from scipy.spatial import KDTree

from surgikey.geometry.camera import Camera
from surgikey.geometry.instance import Instance
from surgikey.geometry.rays import cast
from surgikey.keypoints.detectors import Detector

# On thin parts about a quarter of SIFT's features fall just outside the outline, nearly all within 3 px.
SNAP_PX = 3
# Detectors need surroundings: ORB ignores a rim of 31 px at each scale.
MARGIN_PX = 64


def features_on_mesh(
    grey: np.ndarray, mask: np.ndarray, camera: Camera, instance: Instance, detector: Detector
) -> np.ndarray:
    """The features' places (n, 3) on the instrument as modelled."""
    if not mask.any():
        return np.empty((0, 3))
    left, top, width, height = cv2.boundingRect(mask)
    corner = np.maximum([left - MARGIN_PX, top - MARGIN_PX], 0)
    crop = np.s_[corner[1] : top + height + MARGIN_PX, corner[0] : left + width + MARGIN_PX]
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * SNAP_PX + 1,) * 2)
    # ORB reads any mask value below 255 as "not here" on its coarser scales.
    near = cv2.dilate(np.where(mask[crop], 255, 0).astype(np.uint8), disc)
    pixels = detector(grey[crop], near) + corner
    if not len(pixels):
        return np.empty((0, 3))

    missed = cast([instance], camera.rays(pixels)).instance < 0
    inside = np.argwhere(mask[crop])[:, ::-1] + corner
    pixels[missed] = inside[KDTree(inside).query(pixels[missed])[1]]
    hits = cast([instance], camera.rays(pixels))
    return hits.points_mm[hits.instance >= 0]
