"""Ultralytics' pose format: `data.yaml` and a text file for each image."""

from pathlib import Path

import numpy as np
import yaml

from surgikey.dataset.labels import SPLITS
from surgikey.dataset.truth import Truth
from surgikey.keypoints.keypoint_set import Keypoints
from surgikey.keypoints.labelling import Label, Visibility

FORMAT = 1
CORNER_ORIGIN = 0.5
"""YOLO puts the first pixel's centre here, where OpenCV has 0."""


def write_data_yaml(folder: Path, classes: list[Keypoints]) -> None:
    # Without `path`, Ultralytics looks beside this file, so the folder can be moved. Without `flip_idx` it never
    # mirrors an image, which would show an instrument that does not exist.
    description = {
        "format": FORMAT,
        **{split: f"images/{split}" for split in SPLITS},
        "names": {number: keypoints.name for number, keypoints in enumerate(classes)},
        "kpt_shape": [len(classes[0].points_mm), 3],
    }
    if named := {number: list(each.point_names) for number, each in enumerate(classes) if each.point_names}:
        description["kpt_names"] = named
    (folder / "data.yaml").write_text(yaml.safe_dump(description, sort_keys=False), newline="\n")


def write_labels(folder: Path, truth: Truth, labels: list[Label]) -> None:
    path = (folder / truth.image.replace("images/", "labels/", 1)).with_suffix(".txt")
    path.parent.mkdir(parents=True, exist_ok=True)
    size = np.array([truth.camera.width, truth.camera.height])
    path.write_text("".join(_line(label, size) for label in labels), newline="\n")


def _line(label: Label, size: np.ndarray) -> str:
    low, high = (label.box + CORNER_ORIGIN) / size
    # Ultralytics drops a whole image that has a coordinate out of range, even that of an unlabelled point.
    points = np.where(label.visibility[:, None] == Visibility.OUTSIDE, 0, (label.pixels + CORNER_ORIGIN) / size)
    words = [str(label.class_id), *(f"{value:.7f}" for value in (*(low + high) / 2, *(high - low)))]
    words += [f"{x:.7f} {y:.7f} {flag}" for (x, y), flag in zip(points, label.visibility, strict=True)]
    return " ".join(words) + "\n"
