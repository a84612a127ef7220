"""Draw forceps of any build, opening and sheen, with their shadows.

One operation shows one tool in one light. These show the network what all such tools share.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from surgikey.tracking.learned.strokes import paint, tint
from surgikey.tracking.learned.tissue import glare

ALONG_JAW = np.linspace(0, 1, 7)
OUT_OF_FOCUS = 0.25
SHAFT_LENGTH = 7
"""In tool sizes: it leaves the picture."""


@dataclass(frozen=True, eq=False)
class Part:
    path: np.ndarray
    radii: np.ndarray


def draw_forceps(image: np.ndarray, joint: complex, heading: complex, rng: np.random.Generator) -> np.ndarray:
    """Paints on the float `image`, and returns the tips: the one to the left of the heading first."""
    shaft = _shaft(rng)
    jaws = _jaws(shaft.radii[0], rng)
    parts = [Part(joint + heading * each.path, abs(heading) * each.radii) for each in (shaft, *jaws)]
    for _ in range(rng.choice(3, p=(0.35, 0.45, 0.2))):
        _shadow(image, parts, joint, heading, rng)
    ink, tone, blur = _ink(image, rng), rng.normal(-0.1, 0.35), rng.uniform(0.6, 1.4)
    if rng.random() < OUT_OF_FOCUS:
        blur = max(blur, abs(heading) * rng.uniform(0.07, 0.18))
    jaws_tone = rng.normal(tone, 0.25)
    for jaw in parts[1:]:
        paint(image, ink, jaw.path, jaw.radii, blur, _sheen(rng.normal(jaws_tone, 0.2), 0.2, rng))
    paint(
        image, ink, parts[0].path, parts[0].radii, blur * rng.uniform(1, 2), _sheen(tone, rng.uniform(0, 0.25), rng, 12)
    )
    tips = np.array([jaw.path[-1] for jaw in parts[1:]])
    if rng.random() < 0.5:
        for tip in tips.repeat(rng.integers(0, 3, 2)):
            spot = tip + heading * (rng.normal(0, 0.07, (2, 2)) @ (1, 1j) - 0.08)
            tint(image, spot, abs(heading) * rng.uniform(0.03, 0.08, 2), blur, rng.uniform(0.6, 2.5))
    return tips[::-1]


def draw_shadow(image: np.ndarray, joint: complex, heading: complex, rng: np.random.Generator) -> None:
    """A rod's, beside a real tool."""
    shaft = _shaft(rng)
    _shadow(
        image, [Part(joint + heading * (shaft.path + rng.random()), abs(heading) * shaft.radii)], joint, heading, rng
    )


def draw_rod(image: np.ndarray, end: complex, heading: complex, rng: np.random.Generator) -> None:
    """A light pipe or cannula, which has no jaws and is not to be followed."""
    shaft = _shaft(rng)
    radii, gains = abs(heading) * shaft.radii * rng.uniform(0.8, 1.6), _sheen(rng.normal(-0.3, 0.4), 0.12, rng, 12)
    paint(image, _ink(image, rng), end + heading * shaft.path, radii, rng.uniform(0.7, 3), gains)
    if rng.random() < 0.4:
        glare(image, end, heading, rng)


def _shaft(rng: np.random.Generator) -> Part:
    radius = rng.uniform(0.09, 0.32)
    return Part(np.array([-0.7 * radius, -SHAFT_LENGTH], complex), radius * np.array([1, rng.uniform(1, 2.2)]))


def _jaws(radius: float, rng: np.random.Generator) -> list[Part]:
    """The right one first. They close by sliding into the shaft, so closed ones are short."""
    closed = rng.random() < 0.4
    length = rng.uniform(0.55, 1.25) if closed else rng.uniform(0.85, 1.35)
    opening = rng.uniform(0.01, 0.12) if closed else rng.triangular(0.08, 0.2, 0.6)
    bow, bend = rng.uniform(0, 0.17) * (rng.random() < 0.8), rng.normal(0, 0.07)
    spread, bulge = ALONG_JAW ** rng.uniform(0.8, 1.6), np.sin(np.pi * ALONG_JAW ** rng.uniform(1, 2.5))
    radii = (
        radius * rng.uniform(0.2, 0.6) * np.interp(ALONG_JAW, (0, 0.6, 1), (1, *rng.uniform((0.6, 0.4), (1.1, 1.3))))
    )
    jaws = []
    for side in (1, -1):
        reach = length * rng.uniform(0.92, 1.08)
        across = radius * 0.4 * (1 - ALONG_JAW) + opening * reach * spread + bow * rng.uniform(0.6, 1.2) * bulge
        jaws.append(Part(reach * (1 - opening**2 / 2) * ALONG_JAW + 1j * (side * across + bend * ALONG_JAW), radii))
    return jaws


def _shadow(image: np.ndarray, parts: list[Part], joint: complex, heading: complex, rng: np.random.Generator) -> None:
    """It is softer than the tool, lies beside it, and comes nearest at the tip."""
    side = rng.choice((-1, 1))
    shift = heading * complex(rng.normal(-0.3, 0.5), side * rng.uniform(0.2, 1.3))
    turn = np.exp(complex(rng.normal(0, 0.1), rng.normal(-0.12 * side, 0.12)))
    blur, gain = abs(heading) * rng.uniform(0.12, 0.3), rng.uniform(0.5, 0.9)
    for part in parts:
        tint(image, joint + shift + turn * (part.path - joint), part.radii * rng.uniform(0.7, 1.3), blur, gain)


def _ink(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Steel takes the light and colour of what is around it."""
    coarse = cv2.blur(cv2.resize(image, None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA), (3, 3))
    coarse += rng.random() ** 3 * (coarse.mean() - coarse)
    return cv2.resize(coarse, image.shape[1::-1])


def _sheen(tone: float, unevenness: float, rng: np.random.Generator, rows: int = 4) -> np.ndarray:
    """Gains (along, across, 3): streaks along a polished rod, which come and go."""
    streaks = rng.normal(0, rng.uniform(0.03, 0.35), (1, rng.integers(3, 7), 1))
    patches = rng.normal(0, unevenness, (rows, 1, 1)) + rng.normal(0, unevenness / 2, (rows, streaks.shape[1], 1))
    return np.exp(tone + streaks + patches + rng.normal(0, 0.06, 3)).astype(np.float32)
