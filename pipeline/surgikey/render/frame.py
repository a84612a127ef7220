"""A scene's finished image and mask."""

from dataclasses import dataclass

import numpy as np

from surgikey.geometry.footprint import footprint
from surgikey.geometry.rays import cast
from surgikey.render.layers import composite, plan_layers, shot_of, whole_layer
from surgikey.render.sensor import develop
from surgikey.render.worker_process import Worker
from surgikey.scenes.scene import Scene

# Cycles' pixel filter reaches 1.5 px from a pixel's centre, and outlines are drawn to the nearest pixel.
FILTER_REACH_PX = 2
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
    camera = scene.camera
    near = footprint(camera, scene.instances, FILTER_REACH_PX)
    if whole:
        layer = whole_layer(scene, SAMPLES_FOR_A_DENOISER * samples)
        linear = worker.render(shot_of(scene, [layer]))[0][..., :3]
    else:
        layers = plan_layers(scene, near, samples)
        linear = composite(scene, layers, worker.render(shot_of(scene, layers)))
    mask = np.zeros(near.shape, np.uint8)
    mask[near] = cast(scene.instances, camera.rays(np.argwhere(near)[:, ::-1])).instance + 1
    return Frame(develop(linear), mask)
