"""Feature detectors. Each takes a grey image and a mask of where to look, and gives pixels (n, 2)."""

from collections.abc import Callable

import cv2
import numpy as np

Detector = Callable[[np.ndarray, np.ndarray], np.ndarray]


def sift(grey: np.ndarray, mask: np.ndarray) -> np.ndarray:
    # Without the precise upscale every feature is a quarter of a pixel off.
    return _pixels(cv2.SIFT_create(enable_precise_upscale=True).detect(grey, mask))


def orb(grey: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return _pixels(cv2.ORB_create().detect(grey, mask))


def shi_tomasi(grey: np.ndarray, mask: np.ndarray) -> np.ndarray:
    # As many corners as ORB keeps.
    return _pixels(cv2.GFTTDetector_create(maxCorners=500, qualityLevel=0.05, minDistance=3).detect(grey, mask))


DETECTORS: dict[str, Detector] = {detector.__name__: detector for detector in (sift, orb, shi_tomasi)}


def _pixels(features: list[cv2.KeyPoint]) -> np.ndarray:
    return np.array([feature.pt for feature in features]).reshape(-1, 2)
