"""A scene: all that decides an image, as plain data."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from surgikey.geometry.camera import Camera
from surgikey.geometry.instance import Instance
from surgikey.scenes.look import Look

Material = Literal["steel", "glove", "gauze"]


@dataclass(frozen=True, eq=False)
class Prop:
    """Something that is rendered and not labelled."""

    instance: Instance
    material: Material


@dataclass(frozen=True, eq=False)
class Scene:
    camera: Camera
    instances: tuple[Instance, ...]
    look: Look
    ground_to_camera: np.ndarray
    """(4, 4), from the frame and unit of the look to the camera's millimetres."""
    noise_seed: int
    props: tuple[Prop, ...] = ()

    @property
    def bodies(self) -> tuple[Instance, ...]:
        """The instances, then the props."""
        return *self.instances, *(prop.instance for prop in self.props)
