"""The room as a mirror ball seen from above shows it: the ceiling in the middle, the horizon at 0.71 of the radius."""

from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from surgikey.media import read_hdri
from surgikey.scenes.look import Room
from surgikey.scenes.patterns import swell

SIDE = 256
BRIGHTEST = 12
"""Times the mean. A sun would be found by few paths, and leave speckle."""
_X, _Y = np.meshgrid(*[np.linspace(-1, 1, SIDE, dtype=np.float32)] * 2)
_ABOVE = (np.hypot(_X, _Y) < 0.5**0.5).astype(np.uint8)


def mirror_ball(room: Room) -> np.ndarray:
    """Linear RGB (SIDE, SIDE, 3), with a mean of about 1 above the horizon."""
    rng = np.random.default_rng(room.seed)
    ball = _from_hdri(room.hdri, rng) if room.hdri else _made_up(rng)
    for _ in range(2):
        ball = np.minimum(ball / np.float32(np.mean(cv2.mean(ball, _ABOVE)[:3]) + 1e-12), BRIGHTEST)
    return ball


def mirrored(ball: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """What the ball shows where its normal has these components."""
    half = (len(ball) - 1) / 2
    return cv2.remap(ball, (x + 1) * half, (y + 1) * half, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


def _made_up(rng: np.random.Generator) -> np.ndarray:
    """Bright panels and windows, and dark people and equipment, over uneven walls."""
    logs = 0.5 * swell(rng, (SIDE, SIDE), rng.uniform(10, 40))
    for _ in range(rng.integers(30, 90)):
        centre = SIDE / 2 * (1 + rng.normal(0, rng.choice([0.16, 0.4]), 2))
        box = centre.tolist(), (SIDE * np.exp(rng.uniform(-4.4, -1.5, 2))).tolist(), rng.uniform(0, 180)
        level = rng.normal(0, 1.3)
        if rng.random() < 0.6:
            cv2.fillConvexPoly(logs, np.rint(cv2.boxPoints(box)).astype(np.int32), level)
        else:
            cv2.ellipse(logs, box, level, cv2.FILLED)
    grey = cv2.GaussianBlur(np.exp(logs * np.float32(rng.uniform(0.5, 1.4))), (0, 0), rng.uniform(1, 1.8))
    tint = 0.06 * swell(rng, (SIDE, SIDE), 30)
    return cv2.merge([grey * (1 + tint), grey, grey * (1 - tint)])


def _from_hdri(path: Path, rng: np.random.Generator) -> np.ndarray:
    panorama = _panorama(path, path.stat().st_mtime_ns)
    around = (rng.random() - np.arctan2(_Y, _X) / (2 * np.pi)) % 1
    down = 2 * np.arcsin(np.minimum(np.hypot(_X, _Y), 1)) / np.pi
    maps = (each.astype(np.float32) * (side - 1) for each, side in ((around, 2 * SIDE), (down, SIDE)))
    return cv2.remap(panorama, *maps, cv2.INTER_LINEAR)


@lru_cache(maxsize=128)
def _panorama(path: Path, changed_ns: int) -> np.ndarray:
    return cv2.resize(read_hdri(path), (2 * SIDE, SIDE), interpolation=cv2.INTER_AREA)
