"""What a worker is told. This module does not import Blender, so both ends of the pipe can use it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from surgikey.scenes.look import Look

Mesh = tuple[np.ndarray, np.ndarray]
"""Vertices and faces."""
Window = tuple[int, int, int, int]
"""Left, top, right and bottom in pixels; the last two lie just outside."""


@dataclass(frozen=True)
class Setup:
    """The first message."""

    backend: str
    gpu_index: int | None
    threads: int


@dataclass(frozen=True)
class Layer:
    """One render. What is not shown still casts shadows and is mirrored in the steel."""

    shows: Literal["bodies", "ground", "all"]
    K: np.ndarray
    size: tuple[int, int]
    samples: int
    denoiser: Literal["none", "fast", "balanced", "high"]
    window: Window | None = None
    guided: bool = False
    """Whether the denoiser also sees albedo and normals. That saves a texture, but on steel it keeps the speckle."""
    noise_threshold: float = 0.0
    """Above zero, Cycles stops early in pixels whose noise is below this."""


@dataclass(frozen=True)
class Body:
    """One rigid part in the scene."""

    mesh: str
    material: str
    to_ground: np.ndarray


@dataclass(frozen=True)
class Shot:
    """Every later message. The answer is a list of linear, premultiplied RGBA arrays, one for each layer."""

    look: Look
    mirror_ball: np.ndarray | None
    albedo: np.ndarray | None
    """The ground under each pixel, for a layer that shows all. A layer of the ground alone is plain."""
    camera_to_ground: np.ndarray
    bodies: list[Body]
    meshes: dict[str, Mesh]
    """A worker keeps them, so each need be sent only once."""
    noise_seed: int
    layers: list[Layer]
