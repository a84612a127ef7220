"""Cycles' settings, and the render call."""

import tempfile
from pathlib import Path

import bpy
import numpy as np

from .messages import Layer
from .startup import renderer

LEAST_SEQUENCE = 8
"""The default `render.samples`, so that default jobs never need a fresh start."""


def configure(threads: int) -> None:
    """Replace those of BlenderProc's defaults that are wrong or slow for small steel objects."""
    scene = bpy.context.scene
    renderer.set_cpu_threads(threads)
    renderer.set_light_bounces(diffuse_bounces=2, glossy_bounces=3, max_bounces=4)
    renderer.set_output_format("OPEN_EXR", 32, enable_transparency=True)
    scene.render.use_compositing = False
    scene.view_layers[0].cycles.use_denoising = True
    scene.render.image_settings.exr_codec = "NONE"
    scene.render.use_crop_to_border = True
    scene.render.filepath = str(Path(tempfile.gettempdir(), "layer.exr"))
    scene.cycles.debug_use_spatial_splits = False
    # Light that steel throws onto the ground is too faint to see, yet is the noisiest path in the scene.
    scene.cycles.caustics_reflective = scene.cycles.caustics_refractive = False
    scene.cycles.use_sample_subset = True
    scene.cycles.denoiser = "OPENIMAGEDENOISE"
    scene.cycles.denoising_prefilter = "FAST"
    scene.world.cycles.sampling_method = "NONE"


def begin_shot(layers: list[Layer]) -> None:
    """Each layer takes the first samples of one sequence.

    Cycles' noise depends on the longest sequence that it has had, and so would depend on the order of the jobs. A
    shorter one therefore needs a fresh start.
    """
    scene, length = bpy.context.scene, max(LEAST_SEQUENCE, *(layer.samples for layer in layers))
    if length < scene.cycles.samples:
        scene.render.use_persistent_data = False
        scene.render.use_persistent_data = True
    renderer.set_max_amount_of_samples(length)


def render(layer: Layer, noise_seed: int) -> np.ndarray:
    """Linear RGBA (height, width, 4) of the layer's window."""
    scene = bpy.context.scene
    scene.cycles.seed = noise_seed
    scene.cycles.sample_subset_length = layer.samples
    renderer.set_noise_threshold(layer.noise_threshold)
    scene.cycles.use_denoising = layer.denoiser != "none"
    if layer.denoiser != "none":
        scene.cycles.denoising_quality = layer.denoiser.upper()
        scene.cycles.denoising_input_passes = "RGB_ALBEDO_NORMAL" if layer.guided else "RGB"
    scene.render.use_border = layer.window is not None
    if layer.window:
        # Blender counts rows from the bottom and rounds down; the quarter keeps rounding errors off the edge.
        (left, top, right, bottom), (width, height) = layer.window, layer.size
        scene.render.border_min_x, scene.render.border_max_x = (left + 0.25) / width, (right + 0.25) / width
        scene.render.border_min_y = (height - bottom + 0.25) / height
        scene.render.border_max_y = (height - top + 0.25) / height
    bpy.ops.render.render(write_still=True)
    return read_exr(scene.render.filepath)


def read_exr(path: str) -> np.ndarray:
    image = bpy.data.images.load(path)
    pixels = np.empty((image.size[1], image.size[0], 4), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    bpy.data.images.remove(image)
    return pixels[::-1]
