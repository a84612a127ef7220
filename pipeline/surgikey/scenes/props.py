"""Shapes that share a scene with the instruments: other tools, gloved hands and gauze.

Each is modelled in lengths of the instruments, along x with z up, and is the same in every run.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from surgikey.geometry.description import load_instrument
from surgikey.geometry.instrument import Instrument
from surgikey.scenes.scene import Material

VARIANTS = 4
BUNDLED_TOOLS = ("scissors", "tweezers", "retractor")
UNLIKE = 1.8
"""A bundled instrument serves as another tool only if it is this many times wider or narrower than each class."""
GRIP = np.array([-0.08, 0, -0.045])
"""Where a hand's fingertips touch what it holds."""
AROUND, ALONG = 14, 40
Piece = tuple[np.ndarray, np.ndarray]


@lru_cache(maxsize=4)
def other_tools(instruments: tuple[Instrument, ...], unit_mm: float) -> list[Instrument]:
    rng = np.random.default_rng(0)
    tools = [_prop([make(rng)], unit_mm) for make in (_scalpel, _scalpel, _probe, _loop) for _ in range(VARIANTS)]
    for bundled in map(load_instrument, BUNDLED_TOOLS):
        if all(not each.half_width / UNLIKE < bundled.half_width < each.half_width * UNLIKE for each in instruments):
            aligned = (bundled.vertices_mm - bundled.centre_mm) @ bundled.axes.T / bundled.length_mm
            tools += [_prop([(aligned, bundled.faces)], unit_mm)] * VARIANTS
    return tools


@lru_cache(maxsize=4)
def hands(unit_mm: float) -> list[Instrument]:
    rng = np.random.default_rng(1)
    return [_prop(_hand(rng), unit_mm) for _ in range(VARIANTS)]


@lru_cache(maxsize=4)
def swabs(unit_mm: float) -> list[Instrument]:
    rng = np.random.default_rng(2)
    return [_prop([_gauze(rng)], unit_mm) for _ in range(VARIANTS)]


@dataclass(frozen=True)
class Clutter:
    """A kind of thing that lies about in varied scenes."""

    shapes: Callable[[tuple[Instrument, ...], float], list[Instrument]]
    """From the instruments and their mean length."""
    material: Material
    count: Callable[[np.random.Generator, bool], int]
    """How many a scene has. It is told whether the scene is without instruments."""


CLUTTER = (
    Clutter(other_tools, "steel", lambda rng, empty: rng.choice(3, p=(0.58, 0.32, 0.1)) + empty),
    Clutter(lambda _, unit_mm: swabs(unit_mm), "gauze", lambda rng, _: rng.random() < 0.18),
)


def _prop(pieces: list[Piece], unit_mm: float) -> Instrument:
    vertices, faces = trimesh.util.append_faces(*zip(*pieces, strict=True))
    return Instrument("prop", vertices * unit_mm, faces, np.zeros(len(faces), int), known_axes=np.eye(3))


def _sheet(grid: np.ndarray, closed: bool) -> Piece:
    """Triangles over points (rows, columns, 3). If `closed`, the last column joins the first."""
    numbers = np.arange(grid[..., 0].size).reshape(grid.shape[:2])
    numbers = np.c_[numbers, numbers[:, :1]] if closed else numbers
    a, b, c, d = numbers[:-1, :-1], numbers[:-1, 1:], numbers[1:, 1:], numbers[1:, :-1]
    return grid.reshape(-1, 3), np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)


def _tube(stations: np.ndarray | list[list[float]], squareness: float = 0.0) -> Piece:
    """A smooth body with round ends, through stations of x, y, z, half width and half height."""
    from scipy.interpolate import PchipInterpolator

    table = np.array(stations)
    places = np.r_[0, np.linalg.norm(np.diff(table[:, :3], axis=0), axis=1).cumsum()]
    steps = places[-1] * (1 - np.cos(np.linspace(0, np.pi, ALONG))) / 2
    rows = PchipInterpolator(places, table)(steps)
    into_end = 1 - np.minimum(np.minimum(steps, places[-1] - steps) / rows[:, 3], 1)
    radii = rows[:, 3:] * np.sqrt(1.001 - into_end**2)[:, None]
    onward = np.gradient(rows[:, :3], axis=0)
    aside = np.cross([0, 0, 1], onward)
    frames = np.stack([aside, np.cross(onward, aside)], axis=1)
    frames *= (radii / np.linalg.norm(frames, axis=2))[..., None]
    angles = np.arange(AROUND) * 2 * np.pi / AROUND + 0.1
    ring = np.c_[np.cos(angles), np.sin(angles)]
    return _sheet(rows[:, None, :3] + np.sign(ring) * np.abs(ring) ** (1 - squareness) @ frames, closed=True)


def _scalpel(rng: np.random.Generator) -> Piece:
    """A flat handle, a neck, and perhaps a blade."""
    wide, neck, thick = rng.uniform(0.028, 0.05), rng.uniform(0.62, 0.8), rng.uniform(0.007, 0.012)
    blade = float(rng.choice([0.011, rng.uniform(0.02, 0.034)]))
    outline = [(0, wide), (0.15, wide), (neck - 0.08, wide * rng.uniform(0.6, 0.9)), (neck, 0.012)]
    outline += [(neck + 0.06, blade), (0.93, blade), (1, 0.005)]
    length = rng.uniform(0.75, 1.05)
    return _tube([[x * length, 0, 0, half, thick * (1 - 0.7 * (x > neck))] for x, half in outline], 0.6)


def _probe(rng: np.random.Generator) -> Piece:
    """A round grip and a thin shaft that may end in a hook."""
    grip, radius, thin, hook = rng.uniform(0.3, 0.65), rng.uniform(0.012, 0.032), rng.uniform(0.005, 0.01), rng.random()
    line = [(0, 0, radius), (grip, 0, radius), (grip + 0.06, 0, thin), (0.9, 0, thin), (1, 0.1 * hook**2, thin)]
    return _tube([[x, y, 0, half, half] for x, y, half in line])


def _loop(rng: np.random.Generator) -> Piece:
    """Wire or tubing that curls."""
    turns = (rng.normal(0, 0.25, 4).repeat(6) + rng.uniform(0, 0.4)).cumsum()
    line = 0.04 * np.c_[np.cos(turns), np.sin(turns), np.full(24, 0.03)].cumsum(axis=0)
    return _tube(np.c_[line, np.full((24, 2), rng.uniform(0.006, 0.016))])


def _hand(rng: np.random.Generator) -> list[Piece]:
    pieces = [
        _tube(
            [
                [-1.9, 0, 0.2, 0.2, 0.14],
                [-1, 0, 0.12, 0.16, 0.1],
                [-0.7, 0, 0.1, 0.22, 0.09],
                [-0.38, 0, 0.1, 0.25, 0.07],
            ],
            0.2,
        )
    ]
    for y, length, spread in ((-0.17, 0.42, -0.1), (-0.06, 0.55, 0), (0.06, 0.6, 0.03), (0.17, 0.56, 0.1)):
        length, half = length * rng.uniform(0.7, 1), rng.uniform(0.048, 0.056)
        joints = np.array([[0, 0, 0.1], [0.45, 0, 0.13], [0.75, 0, 0.07], [1, 0, 0]]) * [length, 1, 1]
        joints = Rotation.from_euler("z", spread + rng.normal(0, 0.07)).apply(joints) + np.array([-0.55, y, 0])
        pieces.append(_tube(np.c_[joints, np.outer([1.15, 1.08, 1, 0.9], [half, 0.9 * half])]))
    thumb = [
        [-0.78, 0.08, 0.08, 0.08, 0.07],
        [-0.55, 0.28, 0.06, 0.07, 0.06],
        [-0.26, rng.uniform(0.3, 0.4), 0, 0.055, 0.05],
    ]
    return [*pieces, _tube(thumb)]


def _gauze(rng: np.random.Generator) -> Piece:
    """A crumpled square."""
    flat = np.stack(np.meshgrid(*[np.linspace(-0.5, 0.5, 32)] * 2, indexing="ij"), axis=-1)
    waves = np.sin(flat @ rng.normal(0, 9, (2, 12)) + rng.uniform(0, 7, 12)) @ rng.normal(0, 1, (12, 3))
    grid = np.dstack([flat * rng.uniform(0.22, 0.42, 2), np.zeros((32, 32))]) + waves * [0.003, 0.003, 0.0035]
    return _sheet(grid, closed=False)
