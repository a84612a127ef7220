"""Find instruments in an image."""

from dataclasses import dataclass

import numpy as np
import torch

from surgikey.dataset.yolo import CORNER_ORIGIN
from surgikey.devices import Device, usable_cores
from surgikey.models.door import contained, load_checkpoint, torch_device
from surgikey.models.folder import ModelFolder

LEAST_SCORE = 0.25
"""Ultralytics' own default."""


@dataclass(frozen=True)
class Detection:
    instrument: str
    score: float
    pixels: np.ndarray
    """(keypoints, 2), the first pixel's centre at (0, 0)."""
    point_scores: np.ndarray


class Predictor:
    def __init__(self, model: ModelFolder, device: Device) -> None:
        self._names = [keypoints.name for keypoints in model.classes]
        self._yolo = load_checkpoint(model.checkpoint)
        self._options = {"imgsz": model.input_px, "conf": LEAST_SCORE, "device": torch_device(device), "verbose": False}
        # The first call sets the network up, and lowers the thread count.
        self(np.zeros((model.input_px, model.input_px, 3), np.uint8))
        torch.set_num_threads(usable_cores())

    def __call__(self, image: np.ndarray) -> list[Detection]:
        """The instruments in an 8-bit BGR image, surest first."""
        with contained():
            result = self._yolo.predict(image, **self._options)[0].cpu().numpy()
        found = zip(result.boxes.cls, result.boxes.conf, result.keypoints.data.astype(float), strict=False)
        return [
            Detection(self._names[int(class_id)], float(score), points[:, :2] - CORNER_ORIGIN, score * points[:, 2])
            for class_id, score, points in found
        ]
