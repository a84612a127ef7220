"""Paint the ground at full resolution without tracing a path. Blender adds only the light and the shadows on it."""

import colorsys
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from surgikey.media import read_image, size_of
from surgikey.render.canvas import Canvas, blend, repeated, rounded_box, tinted
from surgikey.render.sensor import undeveloped
from surgikey.render.tray import paint_tray
from surgikey.scenes.look import Colour, GroundKind
from surgikey.scenes.scene import Scene

BLOOD = (0.16, 0.006, 0.005)
TISSUES = np.array([(0.42, 0.05, 0.04), (0.6, 0.2, 0.16), (0.7, 0.45, 0.12), (0.16, 0.02, 0.02), (0.62, 0.36, 0.27)])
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
    albedo = np.maximum(PAINTERS[ground.kind](canvas), 0)
    red, green, blue = np.clip(cv2.mean(albedo)[:3], *MEAN_ALBEDO).tolist()
    return Backdrop((red, green, blue), cv2.transform(albedo, np.diag([1 / red, 1 / green, 1 / blue])))


def _seen_again(backdrop: Backdrop, painted: Canvas, canvas: Canvas) -> Backdrop:
    """The same ground from another camera. Past the edge of the painting, it goes on as its mirror image."""
    to_painted, flags = np.linalg.solve(painted.to_ground, canvas.to_ground), cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    detail = cv2.warpPerspective(backdrop.detail, to_painted, canvas.size, None, flags, cv2.BORDER_REFLECT)
    return Backdrop(backdrop.colour, np.maximum(detail, 0))


def _cloth(canvas: Canvas, shades: np.ndarray | float = 1.0) -> np.ndarray:
    return tinted(canvas.weave() * shades, canvas.scene.look.ground.colour)


def _drape(canvas: Canvas) -> np.ndarray:
    rng = canvas.rng
    scale = rng.uniform(0.06, 0.2)
    heights = 0.25 * scale * canvas.swell(1.5 * scale, 2)
    for _ in range(rng.integers(1, 4)):
        # Folds run along the zeros of a stretched swell, and fade in and out.
        ridge = np.exp(-((canvas.swell(scale, rng.uniform(2, 6)) / rng.uniform(0.15, 0.6)) ** 2))
        heights += ridge * np.clip(0.5 + canvas.swell(0.3), 0, 1.5) * (scale * rng.uniform(0.1, 0.4))
    return _stained(canvas, _cloth(canvas, canvas.relief(heights * rng.uniform(0.5, 2.5))))


def _paper(canvas: Canvas) -> np.ndarray:
    rng, (x, y) = canvas.rng, canvas.any_axes(0.8)
    heights = rng.uniform(0, 0.006) * np.abs(canvas.swell(rng.uniform(0.04, 0.15), 2))
    for across in (x, y, canvas.any_axes(1)[0])[: rng.integers(1, 4)]:
        off = np.abs(repeated(across, rng.uniform(0.8, 2.5)))
        heights += rng.normal(0, 0.08) * off + rng.normal(0, 0.002) * np.exp(-off / 0.006)
    shades = canvas.relief(heights)
    if rng.random() < 0.3:
        # Ruled lines, or rows of print.
        pitch = rng.uniform(0.04, 0.2)
        ink = canvas.inside(np.abs(repeated(y, pitch)) - pitch * rng.uniform(0.01, 0.2))
        if rng.random() < 0.6:
            ink *= np.clip(4 * canvas.swell(0.004), 0, 1) * (canvas.swell(0.2) > 0)
        shades *= 1 - rng.uniform(0.3, 0.9) * ink
    return _stained(canvas, _cloth(canvas, shades))


def _tissue(canvas: Canvas) -> np.ndarray:
    rng = canvas.rng
    first, second = TISSUES[rng.choice(len(TISSUES), 2, replace=False)] * rng.uniform(0.6, 1.1)
    organs, lobes = canvas.swell(rng.uniform(0.12, 0.35), 2), canvas.swell(rng.uniform(0.02, 0.07), 1.5)
    heights = 0.06 * np.sqrt(np.abs(organs) + 0.03) + rng.uniform(0.001, 0.008) * np.sqrt(lobes * lobes + 0.05)
    shades = canvas.relief(heights) * (1 - 0.6 * np.exp(-6 * np.abs(organs))) * (1 + 0.06 * canvas.swell(0.008))
    albedo = blend(tinted(shades, first), tinted(shades, second), np.clip(0.5 + 5 * organs, 0, 1))
    vessels = np.exp(-(((canvas.swell(0.06, 2) + 0.1 * lobes) / 0.08) ** 2)) * np.clip(canvas.swell(0.2), 0, 0.8)
    x, y = canvas.slopes(heights + 0.0004 * canvas.swell(0.008))
    wet = np.exp(-((x - rng.normal(0, 0.2)) ** 2 + (y - rng.normal(0, 0.2)) ** 2) / rng.uniform(0.001, 0.005))
    return blend(albedo, tinted(shades, BLOOD), vessels) + cv2.GaussianBlur(wet, (0, 0), 0.8)[..., None] * rng.random()


def _bench(canvas: Canvas) -> np.ndarray:
    """A table with mats, packets, cables and lids on it, or with nothing."""
    rng = canvas.rng
    grain = canvas.swell(rng.uniform(0.004, 0.02), rng.choice([1, 20]))
    albedo = _cloth(canvas, np.exp(0.12 * canvas.swell(0.5) + 0.25 * rng.random() ** 3 * grain))
    for number in range(rng.choice([0, 1, 2, 5, 10])):
        x, y = canvas.any_axes(1.2 if number else 0.5)
        halves = np.exp(rng.uniform(-3.5, -0.3, 2)) if number else rng.uniform(0.5, 1.1, 2)
        edge = rounded_box(x, y, halves[0], halves[1], halves.min() * rng.choice([0.05, 0.3, 1]))
        if number and rng.random() < 0.35:
            edge = np.abs(edge) - rng.uniform(0.004, 0.02)
        colour = colorsys.hsv_to_rgb(rng.random(), rng.random() ** 2, np.exp(rng.uniform(-4.5, -0.2)))
        albedo = blend(albedo, tinted(1 + 0.03 * grain, colour), canvas.inside(edge))
    return albedo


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


def _stained(canvas: Canvas, albedo: np.ndarray) -> np.ndarray:
    if canvas.rng.random() > 0.25:
        return albedo
    wet = canvas.swell(canvas.rng.uniform(0.03, 0.12)) + 0.25 * canvas.swell(0.01) - canvas.rng.uniform(1, 2)
    return blend(albedo, tinted(np.ones_like(wet), BLOOD), np.clip(4 * wet, 0, 0.92))


PAINTERS: dict[GroundKind, Callable[[Canvas], np.ndarray]] = {
    "drape": _drape,
    "paper": _paper,
    "tray": lambda canvas: paint_tray(canvas, _cloth(canvas)),
    "tissue": _tissue,
    "bench": _bench,
    "photo": _photo,
}
