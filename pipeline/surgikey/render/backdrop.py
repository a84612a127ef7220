"""Paint the ground at full resolution without tracing a path. Blender adds only the light and the shadows on it."""

from dataclasses import dataclass

import cv2
import numpy as np

from surgikey.media import read_image, size_of
from surgikey.render.sensor import undeveloped
from surgikey.scenes.canvas import Canvas
from surgikey.scenes.grounds import GROUNDS
from surgikey.scenes.look import Colour
from surgikey.scenes.scene import Scene

MEAN_ALBEDO = (0.005, 0.85)


@dataclass(frozen=True, eq=False)
class Backdrop:
    colour: Colour
    """The albedo that Blender gives the ground, and so the colour that steel mirrors."""
    detail: np.ndarray
    """Each pixel's albedo over that: (height, width, 1 or 3)."""

    @property
    def albedo(self) -> np.ndarray:
        return self.detail * np.array(self.colour, np.float32)


def paint_backdrop(scene: Scene) -> Backdrop:
    ground = scene.look.ground
    canvas = Canvas(scene, np.random.default_rng(ground.seed))
    if ground.kind == "flat":
        return Backdrop(ground.colour, canvas.weave()[..., None])
    if scene.left:
        return _seen_again(paint_backdrop(scene.left), Canvas(scene.left, canvas.rng), canvas)
    albedo = np.maximum(_photo(canvas) if ground.photo else GROUNDS[ground.kind].paint(canvas), 0)
    red, green, blue = np.clip(cv2.mean(albedo)[:3], *MEAN_ALBEDO).tolist()
    return Backdrop((red, green, blue), cv2.transform(albedo, np.diag([1 / red, 1 / green, 1 / blue])))


def _seen_again(backdrop: Backdrop, painted: Canvas, canvas: Canvas) -> Backdrop:
    """The same ground from another camera. Past the edge of the painting, it goes on as its mirror image."""
    to_painted, flags = np.linalg.solve(painted.to_ground, canvas.to_ground), cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    detail = cv2.warpPerspective(backdrop.detail, to_painted, canvas.size, None, flags, cv2.BORDER_REFLECT)
    return Backdrop(backdrop.colour, np.maximum(detail, 0))


def _photo(canvas: Canvas) -> np.ndarray:
    """A random part of it, which covers the image."""
    rng, path, size = canvas.rng, canvas.scene.look.ground.photo, np.array(canvas.size)
    assert path
    photo = read_image(path)
    whole = np.array(size_of(photo))
    part = np.maximum(size * (whole / size).min() * rng.uniform(0.6, 1), 1).astype(int)
    left, top = rng.integers(whole - part + 1)
    cut = photo[top : top + part[1], left : left + part[0]][:, :: rng.choice([-1, 1])]
    return undeveloped(
        cv2.resize(cut, canvas.size, interpolation=cv2.INTER_AREA if part[0] > size[0] else cv2.INTER_CUBIC)
    )
