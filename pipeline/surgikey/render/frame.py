"""A scene's finished image and mask."""

from dataclasses import dataclass

import numpy as np

from surgikey.geometry.rays import cast
from surgikey.render.backdrop import paint_backdrop
from surgikey.render.layers import composite, plan_layers, shot_of, steel_footprint, whole_layer
from surgikey.render.sensor import develop
from surgikey.render.worker_process import Worker
from surgikey.scenes.scene import Scene

# This many times the samples give the quality that denoising does, and on a GPU they cost less.
SAMPLES_FOR_A_DENOISER = 4


@dataclass(frozen=True)
class Frame:
    image: np.ndarray
    """8-bit BGR."""
    mask: np.ndarray
    """At each pixel's centre, the instance's number from 1, or 0."""


def render_frame(worker: Worker, scene: Scene, samples: int, whole: bool = False) -> Frame:
    """Render in layers, which is fastest on a CPU, or `whole`, which is fastest on a GPU."""
    camera, backdrop, near = scene.camera, paint_backdrop(scene), steel_footprint(scene)
    if whole:
        layer = whole_layer(scene, SAMPLES_FOR_A_DENOISER * samples)
        linear = worker.render(shot_of(scene, backdrop, [layer]))[0][..., :3]
    else:
        layers = plan_layers(scene, near, samples)
        linear = composite(scene, backdrop, layers, worker.render(shot_of(scene, backdrop, layers)))
    mask, numbers = np.zeros(near.shape, np.uint8), cast(scene.bodies, camera.rays(np.argwhere(near)[:, ::-1])).instance
    mask[near] = np.where(numbers < len(scene.instances), numbers + 1, 0)
    return Frame(finished(scene, linear), mask)


def finished(scene: Scene, linear: np.ndarray) -> np.ndarray:
    """The 8-bit image, with the spotlight's pool on it."""
    if spot := scene.look.spot:
        size = scene.camera.width, scene.camera.height
        x, y = (
            (np.arange(n, dtype=np.float32) - n / 2) / max(size) - c for n, c in zip(size, spot.centre, strict=True)
        )
        pool = np.exp(-(((x * x + (y * y)[:, None]) / spot.radius**2) ** 2))
        linear = linear * (spot.outside + (1 - spot.outside) * pool)[..., None]
    return develop(linear)
