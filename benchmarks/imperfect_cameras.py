"""Pose error on a stereo dataset's test pairs when the images or the calibration are not perfect.

python benchmarks/imperfect_cameras.py MODEL DATASET
"""

import argparse
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from surgikey.dataset.truth import read_truth
from surgikey.devices import Device
from surgikey.geometry.instance import rigid
from surgikey.geometry.view import turn
from surgikey.media import read_image
from surgikey.models.folder import read_model_folder
from surgikey.models.prediction import Predictor
from surgikey.pose.calibration_file import CALIBRATION, read_calibration
from surgikey.pose.scoring import score_poses, summarise_poses
from surgikey.pose.tracker import PoseTracker

BARREL = np.array([-0.35, 0.15, 0.002, -0.001, 0])


def poor(image):
    noisy = cv2.GaussianBlur(image, (0, 0), 0.8) + np.random.default_rng(0).normal(0, 4, image.shape)
    return cv2.imdecode(cv2.imencode(".jpg", noisy.clip(0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 70])[1], 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("dataset", type=Path)
    arguments = parser.parse_args()
    model, exact = read_model_folder(arguments.model), read_calibration([arguments.dataset / CALIBRATION])
    truths = list(read_truth(arguments.dataset, "test", [model.instrument(n) for n in range(len(model.classes))]))
    (same, mount), K, size = exact.mounts, exact.optics[0].K, exact.optics[0].size
    grid = np.indices(size, np.float32).T.reshape(1, -1, 2)
    places = cv2.undistortPoints(grid, K, BARREL, None, None, K).reshape(*size[::-1], 2)
    barrel = replace(exact, optics=tuple(replace(each, distortion=BARREL) for each in exact.optics))

    def off(pitch_px=0, yaw_px=0, scale=1):
        R = turn(np.array([pitch_px, yaw_px, 0]) / K[0, 0]) @ mount[:3, :3]
        return replace(exact, mounts=np.array([same, rigid(R, scale * mount[:3, 3])]))

    for title, calibration, spoil in (
        ("exact", exact, np.asarray),
        ("barrel distortion, calibrated", barrel, lambda each: cv2.remap(each, places, None, cv2.INTER_CUBIC)),
        ("blur, noise and JPEG", exact, poor),
        ("right camera 2 px off, up or down", off(pitch_px=2), np.asarray),
        ("right camera 1 px off, sideways", off(yaw_px=1), np.asarray),
        ("baseline 1% off", off(scale=1.01), np.asarray),
    ):
        solve = PoseTracker(model, Predictor(model, Device("cpu")), calibration, False, False)
        scores, errors_px = [], []
        for left, right in zip(truths[::2], truths[1::2], strict=True):
            poses = solve(*(spoil(read_image(arguments.dataset / each.image)) for each in (left, right)))
            visible = np.minimum(left.visible, right.visible)
            scores.append(score_poses([each.placed for each in poses], left.instances, visible, model.classes))
            errors_px += [each.error_px for each in poses]
        figures = summarise_poses(scores) | {"error_px": np.median(errors_px)}
        print(f"{title}: " + ", ".join(f"{key} {value:.3f}" for key, value in figures.items()), flush=True)


if __name__ == "__main__":
    main()
