"""Training images that need no path tracing: sketches, lit anew each time, pasted on painted grounds.

Renders are few and always show the mesh itself. These never repeat, and include steel on steel of the same tone.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import cv2
import numpy as np

from surgikey.config import CameraSettings
from surgikey.devices import usable_cores
from surgikey.geometry.instrument import Instrument
from surgikey.media import size_of
from surgikey.models.crops import mapped
from surgikey.models.training.sketches import Sketch, draw_sketch
from surgikey.progress import Progress
from surgikey.render.backdrop import paint_backdrop
from surgikey.render.frame import finished
from surgikey.scenes.brief import Brief
from surgikey.scenes.look import Room
from surgikey.scenes.props import hands, other_tools, swabs
from surgikey.scenes.room import mirror_ball
from surgikey.scenes.staging import bare_scene

GROUND_PX = 448
GROUND_UNIT_PX = 260
"""About how long an instrument would be on such a ground."""
MOST = {"instruments": 1200, "tools": 300, "covers": 40, "grounds": 600, "rooms": 100}
FULL_STOCK_IMAGES = 20_000
"""A shorter training gets less of each."""
CAMOUFLAGED = 0.5


@dataclass(frozen=True, eq=False)
class _Ground:
    image: np.ndarray
    edges: np.ndarray
    """Places (x, y) on its strongest straight edges, and their angles."""


@dataclass(frozen=True, eq=False)
class Collage:
    instruments: list[list[Sketch]]
    """By class."""
    tools: list[Sketch]
    covers: list[Sketch]
    """Hands and gauze."""
    grounds: list[_Ground]
    rooms: list[np.ndarray]
    """The logs of grey mirror balls, with a deviation of 1."""

    @classmethod
    def of(cls, brief: Brief, shown: int, progress: Progress) -> Collage:
        counts = {key: int(np.ceil(most * min(shown / FULL_STOCK_IMAGES, 1))) for key, most in MOST.items()}
        counts["instruments"] = int(np.ceil(counts["instruments"] / len(brief.instruments) ** 0.5))
        total = sum(counts.values()) + counts["instruments"] * (len(brief.instruments) - 1)
        bare, unit_mm = replace(brief, size=(GROUND_PX, GROUND_PX), camera=CameraSettings()), brief.unit_mm
        with progress.task("Sketching", total) as advance, ThreadPoolExecutor(usable_cores()) as threads:

            def stock[Item](key: str, make: Callable[[np.random.Generator], Item]) -> list[Item]:
                items = []
                for item in threads.map(make, (brief.generator(key, number) for number in range(counts[key]))):
                    items.append(item)
                    advance()
                return items

            def sketches(key: str, shapes: list[Instrument]) -> list[Sketch]:
                return stock(key, lambda rng: draw_sketch(any_of(shapes, rng), rng))

            return cls(
                [sketches("instruments", [each]) for each in brief.instruments],
                sketches("tools", other_tools(brief.instruments, unit_mm)),
                sketches("covers", hands(unit_mm) + swabs(unit_mm)),
                stock("grounds", lambda rng: _ground(bare, rng)),
                stock("rooms", _room),
            )

    def ground(self, size: tuple[int, int], length_px: float, on_edge: bool, rng: np.random.Generator) -> np.ndarray:
        """For an instrument of about that length. If `on_edge`, a rim, rib or fold runs along the middle row."""
        ground = any_of(self.grounds, rng)
        *place, angle = any_of(ground.edges, rng) if on_edge else rng.uniform([80, 80, 0], [GROUND_PX - 80] * 2 + [7])
        step = min(GROUND_UNIT_PX / length_px * np.exp(rng.normal(0, 0.25)), 2.2)
        x, y = step * np.cos(angle), step * np.sin(angle)
        linear = np.array([[x, -y], [y, x]]) * rng.choice([-1, 1], 2)
        placement = np.c_[linear, place - linear @ size / 2]
        return cv2.warpAffine(ground.image, placement, size, None, cv2.WARP_INVERSE_MAP | 1, cv2.BORDER_REFLECT)

    def paste(self, image: np.ndarray, sketch: Sketch, placement: np.ndarray, rng: np.random.Generator) -> None:
        """Lay it on the image as steel. `placement` maps the sketch's pixels to the image's."""
        normals = sketch.maps[..., :2].astype(np.float32)
        wobble = rng.normal(0, rng.uniform(3, 25), (2, rng.integers(2, 12), 2)).astype(np.float32)
        wobble = cv2.resize(wobble, size_of(normals), interpolation=any_of([cv2.INTER_NEAREST, cv2.INTER_LINEAR], rng))
        places = cv2.add(normals, wobble) + np.float32(rng.normal(0, 12))
        logs = cv2.remap(any_of(self.rooms, rng), places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
        logs = logs - cv2.mean(logs, sketch.maps[..., 2])[0]
        # Steep sides mirror the gap under the instrument, or catch a lamp.
        shades = cv2.exp(logs * rng.uniform(0.1, 0.7) + _steepness(normals) * rng.uniform(-1.3, 0.5))
        tone = None if rng.random() < CAMOUFLAGED else rng.uniform(15, 250) * np.exp(rng.normal(0, 0.04, 3))
        _lay(image, shades * np.float32(np.exp(rng.normal(0, 0.25))), sketch, placement, tone, rng)

    def clutter(self, image: np.ndarray, length_px: float, chance: float, rng: np.random.Generator) -> None:
        """Perhaps lay another tool, a hand or gauze anywhere."""
        if rng.random() >= chance:
            return
        place, is_tool = rng.random(2) * size_of(image), rng.random() < 0.55
        sketch = any_of(self.tools if is_tool else self.covers, rng)
        length_px *= rng.uniform(0.7, 1.2) * sketch.instance.instrument.length_mm / self._unit_mm
        placement = placed(sketch, place, length_px, rng)
        if is_tool:
            self.paste(image, sketch, placement, rng)
            return
        # The far end goes there, so that a hand reaches in.
        placement[:, 2] += place - mapped(placement, sketch.ends_px)[1]
        shades = 1 - 0.5 * _steepness(sketch.maps[..., :2].astype(np.float32))
        _lay(image, shades, sketch, placement, rng.uniform(90, 240) * np.exp(rng.normal(0, 0.2, 3)), rng)

    @property
    def _unit_mm(self) -> float:
        return sum(each[0].instance.instrument.length_mm for each in self.instruments) / len(self.instruments)


def any_of[Item](items: list[Item] | np.ndarray, rng: np.random.Generator) -> Item:
    return items[rng.integers(len(items))]


def placed(sketch: Sketch, middle_px: np.ndarray, length_px: float, rng: np.random.Generator) -> np.ndarray:
    """The placement that puts it there at any angle."""
    scale = length_px / np.linalg.norm(sketch.ends_px[1] - sketch.ends_px[0])
    placement = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), scale)
    placement[:, 2] = middle_px - placement[:, :2] @ sketch.ends_px.mean(axis=0)
    return placement


def _steepness(normals: np.ndarray) -> np.ndarray:
    return cv2.transform(np.square(normals - 128), np.full((1, 2), 127.0**-2))


def _lay(
    image: np.ndarray,
    shades: np.ndarray,
    sketch: Sketch,
    placement: np.ndarray,
    tone: np.ndarray | None,
    rng: np.random.Generator,
) -> None:
    """Without a tone it takes that of the ground around it."""
    corners = mapped(placement, np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * size_of(shades))
    low, high = (each.astype(int).clip(0, size_of(image)) for each in (corners.min(axis=0), corners.max(axis=0) + 1))
    if (high - low).min() < 2:
        return
    window, scale = image[low[1] : high[1], low[0] : high[0]], np.linalg.norm(placement[:, 0])
    cover = sketch.maps[..., 2] * np.float32(1 / 255)
    # A shadow or, on a polished ground, a mirror image.
    shift, softness = rng.normal(0, rng.uniform(0.5, 4), 2), 1 + 2 * int(rng.integers(5))
    shadow = cv2.blur(cv2.warpAffine(cover, np.c_[np.eye(2), shift], size_of(cover)), (softness, softness))
    darkness = rng.uniform(0.15 if tone is None else 0, 0.7)
    layers = cv2.merge([shades * cover, cover + (1 - cover) * shadow * darkness])
    layers = cv2.GaussianBlur(layers, (0, 0), max(rng.uniform(0.3, 0.8), 0.42 / scale))
    lit, hidden = cv2.split(cv2.warpAffine(layers, placement - np.c_[np.zeros((2, 2)), low], size_of(window)))
    if tone is None:
        coarse = cv2.resize(cv2.blur(window[::4, ::4], (7, 7)), size_of(window))
        steel = cv2.multiply(coarse, cv2.merge([lit] * 3), dtype=cv2.CV_8U)
    else:
        steel = cv2.merge([cv2.convertScaleAbs(lit, alpha=each) for each in tone])
    window[:] = cv2.add(cv2.multiply(window, cv2.merge([1 - hidden] * 3), dtype=cv2.CV_8U), steel)


def _room(rng: np.random.Generator) -> np.ndarray:
    logs = np.log(cv2.GaussianBlur(mirror_ball(Room(int(rng.integers(2**31))))[..., 1], (0, 0), rng.uniform(1, 8)))
    return (logs - logs.mean()) / logs[64:192, 64:192].std()


def _ground(brief: Brief, rng: np.random.Generator) -> _Ground:
    scene = bare_scene(brief, rng)
    # A plain ground teaches less, so some are drawn again.
    if scene.look.ground.kind not in ("tray", "tissue", "photo") and rng.random() < 0.5:
        scene = bare_scene(brief, rng)
    image = finished(scene, paint_backdrop(scene).albedo)
    grey = cv2.resize(image[..., 1], None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA).astype(np.float32)
    x, y = cv2.Sobel(grey, -1, 1, 0), cv2.Sobel(grey, -1, 0, 1)
    # With the angle doubled, the two sides of a rib add up.
    cos, sin = (cv2.blur(each, (9, 9)) for each in (x * x - y * y, 2 * x * y))
    weights = np.hypot(cos, sin).ravel().astype(float) ** 0.5 + 1e-9
    rows, columns = np.unravel_index(rng.choice(grey.size, 64, p=weights / weights.sum()), grey.shape)
    return _Ground(image, np.c_[4 * columns, 4 * rows, np.arctan2(sin, cos)[rows, columns] / 2 + np.pi / 2])
