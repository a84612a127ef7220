"""A scene: all that decides an image, as plain data."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from surgikey.geometry.camera import Camera
from surgikey.geometry.instance import Instance
from surgikey.geometry.rig import Rig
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
    left: Scene | None = None
    """For the right image of a pair, the left one's scene, which decides how the ground is painted."""

    @property
    def bodies(self) -> tuple[Instance, ...]:
        """The instances, then the props."""
        return *self.instances, *(prop.instance for prop in self.props)

    def moved(self, transform: np.ndarray) -> Scene:
        """Everything but the camera, by a rigid transform (4, 4)."""
        return replace(
            self,
            instances=tuple(each.moved(transform) for each in self.instances),
            props=tuple(Prop(each.instance.moved(transform), each.material) for each in self.props),
            ground_to_camera=transform @ self.ground_to_camera,
        )

    def seen_by(self, rig: Rig) -> tuple[Scene, ...]:
        """Itself, and what a second camera sees."""
        if len(rig.cameras) == 1:
            return (self,)
        right = self.moved(rig.mounts[1])
        return self, replace(right, camera=rig.cameras[1], noise_seed=self.noise_seed ^ 1, left=self)
