"""Split a scene into cheap renders, and put their pixels together again.

Most of a plain render goes into the ground, whose light changes slowly. So the ground is lit at a low resolution and
gets its pattern afterwards, and only the pixels near an instrument are traced in full.
"""

import cv2
import numpy as np

from surgikey.blender_scripts.messages import Layer, Shot
from surgikey.geometry.instrument import Instrument
from surgikey.render.windows import cover
from surgikey.scenes.patterns import pattern_tile
from surgikey.scenes.scene import Scene

# At this size, twice the samples gain about 0.5 dB on the whole frame.
GROUND_SIDE_PX = 160
GROUND_SAMPLES = 2
# One more render call takes about as long as tracing and denoising this many empty pixels.
CALL_COST_PX = 2500
# The deviation of Cycles' pixel filter, a Blackman-Harris window 3 px wide.
FILTER_SIGMA_PX = 0.42


def blender_parts(instruments: list[Instrument]) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each part about its instrument's centre, as Blender has only single precision."""
    return [(np.array(m.vertices - i.centre_mm), np.array(m.faces)) for i in instruments for m in i.part_meshes]


def shot_of(scene: Scene, layers: list[Layer]) -> Shot:
    to_ground = np.linalg.inv(scene.ground_to_camera)
    poses = []
    for instance in scene.instances:
        from_centre = np.eye(4)
        from_centre[:3, 3] = instance.instrument.centre_mm
        poses += list(to_ground @ instance.part_poses() @ from_centre)
    camera_pose = to_ground.copy()
    camera_pose[:3, :3] /= np.linalg.norm(camera_pose[:3, 0])
    return Shot(scene.look, camera_pose, np.array(poses), scene.noise_seed, layers)


def whole_layer(scene: Scene, samples: int) -> Layer:
    """The plain way: everything in one render, not denoised."""
    return Layer("all", scene.camera.K, (scene.camera.width, scene.camera.height), samples, "none")


def plan_layers(scene: Scene, near: np.ndarray, samples: int) -> list[Layer]:
    """The ground, then the windows that cover `near`, the scene's footprint."""
    camera, step = scene.camera, _ground_step(scene)
    coarse_size = (-(-camera.width // step), -(-camera.height // step))
    ground = Layer("ground", _shrinking(1 / step) @ camera.K, coarse_size, GROUND_SAMPLES, "fast")
    size = (camera.width, camera.height)
    return [
        ground,
        *(Layer("instruments", camera.K, size, samples, "balanced", window) for window in cover(near, CALL_COST_PX)),
    ]


def composite(scene: Scene, layers: list[Layer], pixels: list[np.ndarray]) -> np.ndarray:
    """The linear RGB image from the renders of `plan_layers`."""
    step = _ground_step(scene)
    light = cv2.resize(pixels[0][..., :3], None, fx=step, fy=step, interpolation=cv2.INTER_CUBIC)
    image = light[: scene.camera.height, : scene.camera.width] * _ground_pattern(scene)[..., None]
    for layer, rgba in zip(layers[1:], pixels[1:], strict=True):
        assert layer.window
        left, top, right, bottom = layer.window
        alpha = rgba[..., 3:]
        # The denoiser spreads a little colour past the outline.
        image[top:bottom, left:right] = image[top:bottom, left:right] * (1 - alpha) + rgba[..., :3] * (alpha > 0)
    return image


def _ground_step(scene: Scene) -> int:
    return max(1, round(min(scene.camera.width, scene.camera.height) / GROUND_SIDE_PX))


def _shrinking(scale: float) -> np.ndarray:
    """The map (3, 3) from an image's pixels to those of a copy resized by `scale`."""
    return np.array([[scale, 0, (scale - 1) / 2], [0, scale, (scale - 1) / 2], [0, 0, 1]])


def _ground_pattern(scene: Scene) -> np.ndarray:
    """The ground's albedo over its mean colour, for each pixel."""
    camera, ground = scene.camera, scene.look.ground
    tile = pattern_tile(ground.pattern)
    side = len(tile)
    to_texels = np.array([[side, 0, -0.5], [0, side, -0.5], [0, 0, 1]]) @ ground.to_tile()
    pixel_to_texel = to_texels @ np.linalg.inv(camera.K @ scene.ground_to_camera[:3, [0, 1, 3]])
    # Blur the tile as Cycles' pixel filter would at the middle of the image, or the weave would alias.
    mm_per_px = scene.ground_to_camera[2, 3] / camera.K[0, 0]
    sigma = FILTER_SIGMA_PX * mm_per_px * side / (ground.tile * np.linalg.norm(scene.ground_to_camera[:3, 0]))
    pad = min(int(4 * sigma) + 1, side)
    padded = cv2.copyMakeBorder(tile, pad, pad, pad, pad, cv2.BORDER_WRAP)
    blurred = cv2.GaussianBlur(padded, (0, 0), sigma)[pad:-pad, pad:-pad]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    size = (camera.width, camera.height)
    return 1 + ground.contrast * cv2.warpPerspective(blurred, pixel_to_texel, size, None, flags, cv2.BORDER_WRAP)
