"""Paint a pressed steel tray: each pixel shows the part of the room that its slope mirrors, so there is no noise."""

import cv2
import numpy as np

from surgikey.scenes.canvas import Canvas, blend, repeated, rounded_box
from surgikey.scenes.look import Room
from surgikey.scenes.room import mirror_ball, mirrored

PROFILE_STEPS = 512


def paint_tray(canvas: Canvas, table: np.ndarray) -> np.ndarray:
    rng, (x, y) = canvas.rng, canvas.any_axes(0.55)
    long, wall = rng.uniform(0.65, 1.5), rng.uniform(0.08, 0.28)
    short = long * rng.uniform(0.55, 0.85)
    outward = rounded_box(x, y, long, short, short * rng.uniform(0.1, 0.5))
    wall_heights, wall_shades = _wall(outward / wall, rng)
    heights = wall * wall_heights + rng.uniform(0.0005, 0.006) * canvas.swell(rng.uniform(0.06, 0.2), 2)
    floor, holes = rng.choice(["ribbed", "pierced", "plain"], p=[0.6, 0.2, 0.2]), None
    if floor == "ribbed":
        heights += _ribs(canvas, *((x, y, long, short) if rng.random() < 0.7 else (y, x, short, long)))
    elif floor == "pierced":
        pitch = rng.uniform(0.04, 0.16)
        half = pitch * rng.uniform(0.2, 0.42)
        hole = rounded_box(repeated(x, pitch), repeated(y, pitch), half, half, half * rng.choice([0.2, 1]))
        holes = canvas.inside(np.maximum(hole, outward + 0.05))
    steel = (
        _mirror(canvas, heights) * (wall_shades * (1 + 0.06 * rng.random() ** 2 * canvas.swell(0.004, 12)))[..., None]
    )
    steel = cv2.GaussianBlur(steel, (0, 0), 0.7)
    steel *= float(np.exp(rng.uniform(np.log(0.05), np.log(0.9))) / (np.median(steel[::8, ::8]) + 1e-6))
    shaded = table * (1 - 0.6 * canvas.inside(outward - wall, 0.15))[..., None]
    cover = canvas.inside(outward - wall)
    return blend(shaded, steel, cover if holes is None else cover * (1 - holes))


def _wall(across: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Heights, in widths of the wall, and the bands in which it mirrors the tray itself. `across` runs from 0 to 1."""
    places = np.linspace(0, 1, PROFILE_STEPS)
    knots = np.r_[0, np.sort(rng.random(7)), 1]
    slopes = np.interp(places, knots, np.r_[0, rng.uniform(0, 1.6, 4), rng.uniform(-0.4, 0.4, 3), -1.5])
    shades = np.exp(np.interp(places, np.linspace(0, 1, 18), np.r_[0, rng.normal(0, rng.uniform(0.2, 0.9), 17)]))
    table = np.c_[slopes.cumsum() / PROFILE_STEPS, shades].astype(np.float32)[None]
    steps = np.clip(across, 0, 1) * (PROFILE_STEPS - 1)
    found = cv2.remap(table, steps, np.zeros_like(steps), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return found[..., 0], found[..., 1]


def _ribs(canvas: Canvas, along: np.ndarray, across: np.ndarray, long: float, short: float) -> np.ndarray:
    rng = canvas.rng
    count = int(rng.integers(2, 8))
    pitch = 1.85 * short / count
    half, bevel = pitch * rng.uniform(0.08, 0.38), rng.uniform(0.015, 0.06)
    rib = rounded_box(along, repeated(across + pitch * (count - 1) / 2, pitch), 0.88 * long, half, half * rng.random())
    rise = canvas.inside(np.maximum(rib, np.abs(across) - pitch * count / 2 + bevel), bevel)
    return rise * rise * (3 - 2 * rise) * float(bevel * rng.uniform(0.12, 0.55) * rng.choice([-1, 1]))


def _mirror(canvas: Canvas, heights: np.ndarray) -> np.ndarray:
    scene, rng = canvas.scene, canvas.rng
    ball = mirror_ball(scene.look.room or Room(0))
    if rng.random() < 0.25:
        ball = cv2.GaussianBlur(ball, (0, 0), rng.uniform(1.5, 7))
    x, y = canvas.slopes(heights)
    length = np.sqrt(1 + x * x + y * y)
    # The line of sight changes over the image, and a ball's normal turns half as far as the ray that it mirrors.
    up, focal = scene.ground_to_camera[:2, 2] / np.linalg.norm(scene.ground_to_camera[:3, 2]), scene.camera.K[0, 0]
    columns, rows = (
        (((np.arange(side) - side / 2) / focal + slant) / 2).astype(np.float32)
        for side, slant in zip(canvas.size, up, strict=True)
    )
    x, y = columns - x / length, rows[:, None] - y / length
    # Where the surface bends sharply, a pixel takes in a stretch of the room.
    bends = np.minimum(4 * (np.abs(cv2.Laplacian(heights, -1, ksize=3)) / (4 * canvas.pixel)), 1)
    seen = blend(mirrored(ball, x, y), mirrored(cv2.GaussianBlur(ball, (0, 0), 5), x, y), bends)
    return seen + rng.uniform(0.01, 0.15)
