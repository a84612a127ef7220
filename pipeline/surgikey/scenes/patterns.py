"""The ground's patterns: procedural grey tiles that repeat without a seam."""

from collections.abc import Callable
from functools import cache

import numpy as np

SIDE = 1024


def _noise(rng: np.random.Generator, blur_x: float, blur_y: float) -> np.ndarray:
    """Noise of unit variance, blurred by so many texels. Filtering its spectrum makes it periodic."""
    x, y = np.fft.rfftfreq(SIDE) * blur_x, np.fft.fftfreq(SIDE)[:, None] * blur_y
    noise = np.fft.irfft2(np.fft.rfft2(rng.normal(size=(SIDE, SIDE))) * np.exp(-2 * np.pi**2 * (x**2 + y**2)))
    return noise / noise.std()


def _cloth(rng: np.random.Generator) -> np.ndarray:
    threads = np.sin(np.arange(SIDE) * 2 * np.pi / 8)
    return 1.4 * np.outer(threads, threads) + 0.5 * (_noise(rng, 14, 1) + _noise(rng, 1, 14) + _noise(rng, 50, 50))


def _fleece(rng: np.random.Generator) -> np.ndarray:
    return _noise(rng, 1.2, 1.2) + 0.5 * (_noise(rng, 6, 1.5) + _noise(rng, 30, 30))


def _mottled(rng: np.random.Generator) -> np.ndarray:
    return sum((blur**0.4 * _noise(rng, blur, blur) for blur in (1.5, 5, 16, 50)), np.zeros((SIDE, SIDE)))


PATTERNS: dict[str, Callable[[np.random.Generator], np.ndarray]] = {
    "cloth": _cloth,
    "fleece": _fleece,
    "mottled": _mottled,
}


@cache
def pattern_tile(name: str) -> np.ndarray:
    """A tile (SIDE, SIDE) with mean 0 and deviation 1. Rows run along the unit square's second axis."""
    tile = PATTERNS[name](np.random.default_rng(0))
    return ((tile - tile.mean()) / tile.std()).astype(np.float32)
