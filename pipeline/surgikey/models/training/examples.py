"""A split's images, decoded once."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from surgikey.dataset.truth import Truth
from surgikey.devices import usable_cores
from surgikey.geometry.camera import Camera
from surgikey.geometry.instance import Instance
from surgikey.media import read_image, size_of

Shrink = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray | float]]
"""Gives a smaller image and its scale."""


class Examples:
    """The images lie in a mapped file, so a dataset need not fit in memory. `truths` are at their size."""

    def __init__(self, folder: Path, truths: list[Truth], shrink: Shrink, file: Path) -> None:
        first, scale = shrink(read_image(folder / truths[0].image))
        with file.open("wb") as output, ThreadPoolExecutor(usable_cores()) as threads:
            for image in threads.map(lambda truth: shrink(read_image(folder / truth.image))[0], truths):
                output.write(image.data)
        self.images = np.asarray(np.memmap(file, np.uint8, "r", shape=(len(truths), *first.shape)))
        self.truths = [
            replace(truth, camera=truth.camera.within(np.zeros(2), scale, size_of(first))) for truth in truths
        ]
        self.scale = float(np.mean(scale))

    def __len__(self) -> int:
        return len(self.truths)

    def sightings(self) -> Iterator[tuple[np.ndarray, Camera, Instance]]:
        for image, truth in zip(self.images, self.truths, strict=True):
            yield from ((image, truth.camera, instance) for instance in truth.instances)
