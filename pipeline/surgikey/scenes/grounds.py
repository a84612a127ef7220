"""The kinds of ground in varied scenes: how common each is, its colour, and how it is painted."""

import colorsys
from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from surgikey.scenes.canvas import Canvas, blend, repeated, rounded_box, tinted
from surgikey.scenes.look import Ground
from surgikey.scenes.tray import paint_tray

BLOOD = (0.16, 0.006, 0.005)
TISSUES = np.array([(0.42, 0.05, 0.04), (0.6, 0.2, 0.16), (0.7, 0.45, 0.12), (0.16, 0.02, 0.02), (0.62, 0.36, 0.27)])


@dataclass(frozen=True)
class GroundKind:
    weight: float
    """How often it is drawn, against the others."""
    paint: Callable[[Canvas], np.ndarray]
    """Gives each pixel's albedo."""
    recolour: Callable[[Ground, np.random.Generator], Ground] = lambda ground, rng: ground
    """Otherwise it has the colour and weave of a theatre's cloth."""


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
    grain = canvas.swell(rng.uniform(0.004, 0.02), int(rng.choice([1, 20])))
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


def _stained(canvas: Canvas, albedo: np.ndarray) -> np.ndarray:
    if canvas.rng.random() > 0.25:
        return albedo
    wet = canvas.swell(canvas.rng.uniform(0.03, 0.12)) + 0.25 * canvas.swell(0.01) - canvas.rng.uniform(1, 2)
    return blend(albedo, tinted(np.ones_like(wet), BLOOD), np.clip(4 * wet, 0, 0.92))


def _mostly_pale(ground: Ground, rng: np.random.Generator) -> Ground:
    if rng.random() >= 0.7:
        return ground
    colour = colorsys.hsv_to_rgb(rng.random(), rng.uniform(0, 0.2), rng.uniform(0.45, 0.85))
    return replace(ground, colour=colour, pattern="fleece", contrast=rng.uniform(0.005, 0.04))


def _mostly_smooth(ground: Ground, rng: np.random.Generator) -> Ground:
    if rng.random() >= 0.6:
        return ground
    colour = colorsys.hsv_to_rgb(rng.random(), rng.uniform(0, 0.5), np.exp(rng.uniform(np.log(0.01), np.log(0.7))))
    return replace(ground, colour=colour, contrast=rng.uniform(0, 0.06))


GROUNDS = {
    "drape": GroundKind(24, _drape),
    "tray": GroundKind(34, lambda canvas: paint_tray(canvas, _cloth(canvas)), _mostly_smooth),
    "paper": GroundKind(12, _paper, _mostly_pale),
    "tissue": GroundKind(14, _tissue),
    "bench": GroundKind(16, _bench, _mostly_smooth),
}
