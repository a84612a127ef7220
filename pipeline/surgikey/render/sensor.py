"""From light to pixel values."""

import numpy as np

SHOULDER = 0.6
"""Above this, highlights roll off as on a camera, so that steel keeps its shape in them."""
STEPS = 8192


def _tone_curve(linear: np.ndarray) -> np.ndarray:
    excess = np.maximum(linear - SHOULDER, 0)
    rolled = linear - excess + (1 - SHOULDER) * np.tanh(excess / (1 - SHOULDER))
    srgb = np.where(rolled < 0.0031308, 12.92 * rolled, 1.055 * rolled ** (1 / 2.4) - 0.055)
    return np.rint(255 * srgb).astype(np.uint8)


_TABLE = _tone_curve(np.arange(2 * STEPS) / STEPS)


def develop(linear_rgb: np.ndarray) -> np.ndarray:
    """An 8-bit BGR image in sRGB."""
    return _TABLE.take(np.clip(linear_rgb * STEPS + 0.5, 0, len(_TABLE) - 1).astype(np.uint16)[..., ::-1])


def undeveloped(image: np.ndarray) -> np.ndarray:
    """The linear RGB that `develop` turns into this image."""
    return (np.searchsorted(_TABLE, np.arange(256)) / STEPS).astype(np.float32)[image[..., ::-1]]
