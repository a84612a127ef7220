"""Split a scene into cheap renders, and put their pixels together again.

Most of a plain render goes into the ground, whose light changes slowly. So the ground is lit at a low resolution and
gets its detail afterwards, and only the pixels near a body are traced in full.
"""

from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from surgikey.blender_scripts.messages import Body, Layer, Mesh, Shot
from surgikey.geometry.footprint import footprint
from surgikey.geometry.instrument import Instrument
from surgikey.render.backdrop import Backdrop
from surgikey.render.windows import cover
from surgikey.scenes.room import mirror_ball
from surgikey.scenes.scene import Material, Scene

# At this size, twice the samples gain about 0.5 dB on the whole frame.
GROUND_SIDE_PX = 160
GROUND_SAMPLES = 2
# One more render call takes about as long as tracing and denoising this many empty pixels.
CALL_COST_PX = 2500
# Cycles' pixel filter reaches 1.5 px from a pixel's centre, and outlines are drawn to the nearest pixel.
FILTER_REACH_PX = 2
MATTE_SHARE = 0.375
"""Of steel's samples, for gloves and gauze."""


def shot_of(scene: Scene, backdrop: Backdrop, layers: list[Layer]) -> Shot:
    to_ground, bodies, meshes = np.linalg.inv(scene.ground_to_camera), [], {}
    materials: list[Material] = ["steel"] * len(scene.instances)
    materials += [prop.material for prop in scene.props]
    for instance, material in zip(scene.bodies, materials, strict=True):
        shape, from_aligned = instance.instrument, np.eye(4)
        from_aligned[:3] = np.c_[shape.axes.T * shape.length_mm, shape.centre_mm]
        for part, (mesh, pose) in enumerate(zip(_aligned_parts(shape), instance.part_poses(), strict=True)):
            bodies.append(Body(f"{shape.shape_hash[:32]}-{part}", material, to_ground @ pose @ from_aligned))
            meshes[bodies[-1].mesh] = mesh
    camera_pose = to_ground.copy()
    camera_pose[:3, :3] /= np.linalg.norm(camera_pose[:3, 0])
    look = replace(scene.look, ground=replace(scene.look.ground, colour=backdrop.colour))
    albedo = backdrop.albedo if any(layer.shows == "all" for layer in layers) else None
    return Shot(
        look, look.room and mirror_ball(look.room), albedo, camera_pose, bodies, meshes, scene.noise_seed, layers
    )


def whole_layer(scene: Scene, samples: int) -> Layer:
    """The plain way: everything in one render, not denoised."""
    return Layer("all", scene.camera.K, (scene.camera.width, scene.camera.height), samples, "none")


def steel_footprint(scene: Scene) -> np.ndarray:
    tools = [prop.instance for prop in scene.props if prop.material == "steel"]
    return footprint(scene.camera, [*scene.instances, *tools], FILTER_REACH_PX)


def plan_layers(scene: Scene, near_steel: np.ndarray, samples: int) -> list[Layer]:
    """The ground, then windows over gloves and gauze, then windows over steel. Later ones replace earlier ones."""
    camera, step = scene.camera, _ground_step(scene)
    size, coarse_size = (camera.width, camera.height), (-(-camera.width // step), -(-camera.height // step))
    ground = Layer("ground", _shrinking(1 / step) @ camera.K, coarse_size, GROUND_SAMPLES, "fast")
    steel = [Layer("bodies", camera.K, size, samples, "balanced", each) for each in cover(near_steel, CALL_COST_PX)]
    if not (matte := [prop.instance for prop in scene.props if prop.material != "steel"]):
        return [ground, *steel]
    windows, few = (
        cover(footprint(camera, matte, FILTER_REACH_PX), 4 * CALL_COST_PX),
        int(np.ceil(MATTE_SHARE * samples)),
    )
    return [ground, *(Layer("bodies", camera.K, size, few, "fast", each, guided=True) for each in windows), *steel]


def composite(scene: Scene, backdrop: Backdrop, layers: list[Layer], pixels: list[np.ndarray]) -> np.ndarray:
    """The linear RGB image from the renders of `plan_layers`."""
    step = _ground_step(scene)
    light = cv2.resize(pixels[0][..., :3], None, fx=step, fy=step, interpolation=cv2.INTER_CUBIC)
    ground = light[: scene.camera.height, : scene.camera.width] * backdrop.detail
    image = ground.copy()
    for layer, rgba in zip(layers[1:], pixels[1:], strict=True):
        assert layer.window
        left, top, right, bottom = layer.window
        alpha = rgba[..., 3:]
        # The denoiser spreads a little colour past the outline.
        image[top:bottom, left:right] = ground[top:bottom, left:right] * (1 - alpha) + rgba[..., :3] * (alpha > 0)
    return image


@lru_cache(maxsize=64)
def _aligned_parts(shape: Instrument) -> list[Mesh]:
    """In its lengths, about its centre and along its axes, which is how finishes are laid on it."""
    to_aligned = shape.axes.T / shape.length_mm
    return [
        ((np.array(mesh.vertices) - shape.centre_mm) @ to_aligned, np.array(mesh.faces)) for mesh in shape.part_meshes
    ]


def _ground_step(scene: Scene) -> int:
    return max(1, round(min(scene.camera.width, scene.camera.height) / GROUND_SIDE_PX))


def _shrinking(scale: float) -> np.ndarray:
    """The map (3, 3) from an image's pixels to those of a copy resized by `scale`."""
    return np.array([[scale, 0, (scale - 1) / 2], [0, scale, (scale - 1) / 2], [0, 0, 1]])
