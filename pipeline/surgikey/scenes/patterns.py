"""Procedural noise: the ground's fine patterns, which are grey tiles without a seam, and smooth swells."""

import math
from collections.abc import Callable
from functools import cache

import cv2
import numpy as np
from scipy import fft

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


def swell(rng: np.random.Generator, size: tuple[int, int], blur_px: float, stretch: float = 1.0) -> np.ndarray:
    """Smooth float32 noise of about unit variance, `stretch` times smoother along a random direction."""
    blur_px, stretch = float(max(blur_px, 0.6)), float(stretch)
    # Made at the least size that holds its detail, and then enlarged.
    step = max(1.0, blur_px / 2.5)
    width, height = (int(side / step) + 2 for side in size)
    columns, rows = (
        fft.next_fast_len(side + min(int(blur_px * stretch / step), side), True) for side in (width, height)
    )
    x, y = fft.rfftfreq(columns).astype(np.float32), fft.fftfreq(rows).astype(np.float32)[:, None]
    angle = rng.uniform(0, np.pi)
    along = x * math.cos(angle) + y * math.sin(angle)
    gains = np.exp(np.maximum(-2 * (np.pi * blur_px / step) ** 2 * (x * x + y * y + (stretch**2 - 1) * along**2), -40))
    spectrum = rng.standard_normal((*gains.shape, 2), np.float32).view(np.complex64)[..., 0] * gains
    noise = fft.irfft2(spectrum, (rows, columns), norm="forward") / (2 * math.sqrt((gains * gains).sum()))
    enlarged = cv2.resize(noise[:height, :width], size, interpolation=cv2.INTER_CUBIC)
    # The slopes of a cubic enlargement have kinks, which would show in a reflection.
    return cv2.blur(enlarged, (int(step) | 1,) * 2)
