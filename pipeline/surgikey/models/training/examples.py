"""A split's images, decoded once, and the changes of look under which they are shown."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from surgikey.dataset.truth import Truth
from surgikey.devices import usable_cores
from surgikey.geometry.camera import Camera
from surgikey.media import read_image, rescaled, size_of

Shrink = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray | float]]
"""Gives a smaller image and its scale."""
_NOISE = np.random.default_rng(0).normal(128, 32, 1 << 18).clip(0, 255).astype(np.uint8)


class Examples:
    """The images lie in a mapped file, so a dataset need not fit in memory. `truths` are at their size."""

    def __init__(self, folder: Path, truths: list[Truth], shrink: Shrink, file: Path) -> None:
        first, scale = shrink(read_image(folder / truths[0].image))
        with file.open("wb") as output, ThreadPoolExecutor(usable_cores()) as threads:
            for image in threads.map(lambda truth: shrink(read_image(folder / truth.image))[0], truths):
                output.write(image.data)
        self.images = np.asarray(np.memmap(file, np.uint8, "r", shape=(len(truths), *first.shape)))
        self.truths = [replace(truth, camera=_scaled(truth.camera, scale, size_of(first))) for truth in truths]
        self.scale = float(np.mean(scale))

    def __len__(self) -> int:
        return len(self.truths)


def restyled(image: np.ndarray, rng: np.random.Generator, blur_rows: bool = True) -> np.ndarray:
    """Another camera's rendering of the same scene. Red and blue may swap, so RGB arrays work as BGR ones do."""
    if rng.random() < 0.5:
        image = cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
    if rng.random() < 0.25:
        image = cv2.GaussianBlur(image, (5, 5 if blur_rows else 1), rng.uniform(0.4, 1.2))
    gains, gamma = np.exp(rng.normal(0, 0.15) + rng.normal(0, 0.04, 3)), np.exp(rng.normal(0, 0.15))
    curves = 255 * gains * np.linspace(0, 1, 256)[:, None, None] ** gamma
    image = cv2.LUT(image, np.rint(curves).clip(0, 255).astype(np.uint8))
    if rng.random() < 0.3:
        noise = np.resize(np.roll(_NOISE, rng.integers(len(_NOISE))), image.shape)
        strength = rng.uniform(0, 6) / 32
        image = cv2.addWeighted(image, 1, noise, strength, -127.5 * strength)
    return image


def _scaled(camera: Camera, scale: np.ndarray | float, size: tuple[int, int]) -> Camera:
    K = camera.K.copy()
    K[:2, :2] *= np.reshape(scale, (-1, 1))
    K[:2, 2] = rescaled(K[:2, 2], scale)
    return Camera(K, *size)
