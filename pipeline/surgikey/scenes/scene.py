"""A scene: all that decides an image, as plain data."""

from dataclasses import dataclass

import numpy as np

from surgikey.geometry.camera import Camera
from surgikey.geometry.instance import Instance
from surgikey.scenes.look import Look


@dataclass(frozen=True, eq=False)
class Scene:
    camera: Camera
    instances: tuple[Instance, ...]
    look: Look
    ground_to_camera: np.ndarray
    """(4, 4), from the frame and unit of the look to the camera's millimetres."""
    noise_seed: int
