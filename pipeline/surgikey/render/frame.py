"""A scene's finished image and mask."""

from dataclasses import dataclass

import numpy as np

from surgikey.geometry.footprint import footprint
from surgikey.geometry.rays import cast
from surgikey.render.layers import composite, plan_layers, shot_of
from surgikey.render.sensor import develop
from surgikey.render.worker_process import Worker
from surgikey.scenes.scene import Scene

# Cycles' pixel filter reaches 1.5 px from a pixel's centre, and outlines are drawn to the nearest pixel.
FILTER_REACH_PX = 2


@dataclass(frozen=True)
class Frame:
    image: np.ndarray
    """8-bit BGR."""
    mask: np.ndarray
    """At each pixel's centre, the instance's number from 1, or 0."""


def render_frame(worker: Worker, scene: Scene, samples: int) -> Frame:
    near = footprint(scene.camera, scene.instances, FILTER_REACH_PX)
    layers = plan_layers(scene, near, samples)
    linear = composite(scene, layers, worker.render(shot_of(scene, layers)))
    mask = np.zeros(near.shape, np.uint8)
    mask[near] = cast(scene.instances, scene.camera.rays(np.argwhere(near)[:, ::-1])).instance + 1
    return Frame(develop(linear), mask)
