"""Made-up tissue and light, so that the network has seen more operations than the user has labelled."""

import cv2
import numpy as np

from surgikey.scenes.patterns import swell
from surgikey.tracking.learned.strokes import tint
from surgikey.tracking.pyramid import Pyramid

SIDE = 320
GRAINS = ((0.8, 0.04), (2, 0.04), (6, 0.06), (16, 0.12), (45, 0.3))
"""The blur in pixels and the most strength of each layer of mottling."""
INVERTED = 0.25


def tissue(rng: np.random.Generator) -> Pyramid:
    """Mottled ground with vessels and glints, often seen through a scope's round opening."""
    size = SIDE, SIDE
    shade = sum(rng.uniform(0, most) * swell(rng, size, blur, rng.uniform(1, 2)) for blur, most in GRAINS)
    hues = np.dstack([swell(rng, size, rng.uniform(8, 40)) for _ in range(3)]) * rng.uniform(0, 0.12)
    image = (rng.uniform(60, 170, 3) * np.exp(np.asarray(shade)[..., None] + hues)).astype(np.float32)
    for _ in range(rng.integers(0, 14)):
        _vessel(image, complex(*rng.uniform(0, SIDE, 2)), rng.uniform(0, 7), rng.uniform(0.5, 2.6), rng)
    for _ in range(rng.integers(0, 4)):
        patches = swell(rng, size, rng.uniform(4, 25), rng.uniform(1, 3))
        patches += rng.uniform(0, 0.6) * swell(rng, size, rng.uniform(0.7, 3))
        image *= 1 + rng.uniform(-0.4, 0.8) * np.clip((patches - 1.3) * rng.uniform(1, 5), 0, 1)[..., None]
    if rng.random() < 0.6:
        radii = abs(np.arange(SIDE) + 1j * np.arange(SIDE)[:, None] - complex(*rng.normal(SIDE / 2, 25, 2)))
        opening = rng.uniform(60, 150)
        lit = np.clip((opening - radii) / rng.uniform(2, 25), rng.uniform(0.03, 0.3), 1)
        rim = rng.uniform(-0.3, 0.5) * np.exp(-(((radii - opening - rng.uniform(8, 30)) / rng.uniform(3, 8)) ** 2))
        image *= (lit + (rim * (1 + swell(rng, size, 40))).clip(0))[..., None]
    return Pyramid(image.clip(0, 255).astype(np.uint8))


def _vessel(
    image: np.ndarray, start: complex, angle: float, radius: float, rng: np.random.Generator, winding: float = 0.3
) -> None:
    angles = angle + rng.normal(0, winding, 8).cumsum()
    steps = rng.uniform(7, 16) * np.exp(1j * angles)
    path = start + steps.cumsum() - steps[0]
    darkness = rng.uniform(0.04, 0.3) * rng.uniform(0.3, 1, 3)
    tint(image, path, np.linspace(radius, 0.6 * radius, len(path)), rng.uniform(0.6, 1.5), 1 - darkness)
    while radius > 0.8 and rng.random() < 0.55:
        fork = rng.integers(1, len(path))
        _vessel(image, path[fork], angles[fork] + rng.normal(0, 0.7), 0.65 * radius, rng)


def decoy(image: np.ndarray, place: complex, heading: complex, rng: np.random.Generator) -> None:
    """What passes for a tool at a glance: a vessel or fold that forks at `place`, or ends there in a glint."""
    angle, radius = np.angle(heading), abs(heading) * rng.uniform(0.03, 0.13)
    _vessel(image, place, angle + np.pi, radius, rng, rng.uniform(0.05, 0.25))
    for _ in range(rng.integers(0, 3)):
        _vessel(image, place, angle + rng.normal(0, 0.6), radius * rng.uniform(0.5, 0.9), rng)
    if rng.random() < 0.6:
        membrane(image, place + heading * rng.random(), heading, rng)


def membrane(image: np.ndarray, place: complex, heading: complex, rng: np.random.Generator) -> None:
    """Tissue that is pulled toward `place`, in bright and dark strands that could be taken for jaws."""
    for _ in range(rng.integers(1, 4)):
        steps = heading * rng.uniform(0.15, 0.6) * np.exp(1j * (rng.normal(0, 0.9) + rng.normal(0, 0.3, 4).cumsum()))
        path = place + abs(heading) * complex(*rng.normal(0, 0.12, 2)) + steps.cumsum() - steps[0]
        radii = abs(heading) * rng.uniform(0.04, 0.3) * rng.uniform(0.3, 1, 4)
        tint(image, path, radii, rng.uniform(0.6, 2.5), np.exp(rng.normal(0.2, 0.25)))


def glare(image: np.ndarray, place: complex, heading: complex, rng: np.random.Generator) -> None:
    """A bright patch: the optic disc, a reflection, a membrane being peeled."""
    path = place + heading * (rng.normal(0, rng.uniform(0.05, 0.5), (3, 2)) @ (1, 1j)).cumsum()
    radius = abs(heading) * rng.uniform(0.08, 0.7)
    tint(image, path, radius * rng.uniform(0.4, 1, 3), max(0.7, radius * rng.uniform(0.1, 0.8)), rng.uniform(1.2, 2))


def recoloured(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The float picture in 8 bits, under another light and camera. Dark tools become bright ones, too."""
    level = np.array(cv2.mean(image)[:3]) + 4
    mixing = np.eye(3) * np.exp(rng.normal(0, 0.15, 3))
    if rng.random() < 0.6:
        blend = rng.random()
        mixing = (1 - blend) * mixing[rng.permutation(3)] + blend * rng.dirichlet((1, 1, 1), 3)
        mixing *= np.exp(rng.normal(0, 0.25, (3, 1)))
    mixing *= np.clip(np.exp(rng.normal(0, 0.4)), 30 / level.mean(), 210 / level.mean())
    contrast = np.exp(rng.normal(0, 0.3)) * (-1 if rng.random() < INVERTED else 1)
    offset = (1 - contrast) * mixing @ level
    return cv2.convertScaleAbs(cv2.max(cv2.transform(image, np.c_[contrast * mixing, offset]), (0, 0, 0, 0)))
