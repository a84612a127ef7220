"""Everything in a scene but the camera and the instruments: lights, steel and ground.

Lengths here are in lengths of the instrument, so one look suits a needle and a retractor. The ground is the plane z = 0
with z up, and colours are linear RGB.
"""

import colorsys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

Colour = tuple[float, float, float]
MAX_LAMPS = 3


@dataclass(frozen=True)
class Lamp:
    """A disc that faces the origin."""

    azimuth_deg: float
    elevation_deg: float
    distance: float
    diameter: float
    light: Colour
    """The colour that this lamp alone gives a white card that faces it at the origin."""


@dataclass(frozen=True)
class Steel:
    colour: Colour
    roughness: float
    brushed: float = 0.0
    """The depth of the streaks along the instrument, from 0 to 1."""
    uneven: float = 0.0
    """How far forging has tilted the surface, in radians."""
    stained: float = 0.0
    """About the share of the surface that is under blood."""


@dataclass(frozen=True)
class Ground:
    """A `flat` one has the albedo `colour` times (1 + `contrast` times the pattern). Other kinds add to that."""

    colour: Colour
    pattern: str
    contrast: float
    tile: float
    """The side of the square over which the pattern repeats."""
    angle_deg: float
    offset: tuple[float, float]
    kind: str = "flat"
    """`flat`, `photo`, or one of `grounds.GROUNDS`."""
    seed: int = 0
    photo: Path | None = None

    def to_tile(self) -> np.ndarray:
        """The affine map (3, 3) from the ground's (x, y, 1) to the pattern's unit square."""
        cos, sin = np.cos(np.radians(self.angle_deg)) / self.tile, np.sin(np.radians(self.angle_deg)) / self.tile
        return np.array([[cos, -sin, self.offset[0]], [sin, cos, self.offset[1]], [0, 0, 1]])


@dataclass(frozen=True)
class Room:
    """What polished things mirror: the user's HDRI, or made-up panels and shadows."""

    seed: int
    hdri: Path | None = None


@dataclass(frozen=True)
class Spot:
    """A pool of light, in longer sides of the image from its middle."""

    centre: tuple[float, float]
    radius: float
    outside: float
    """The share of the light that is left far from it."""


@dataclass(frozen=True)
class Look:
    lamps: tuple[Lamp, ...]
    ambient: Colour
    steel: Steel
    ground: Ground
    room: Room | None = None
    spot: Spot | None = None
    glove: Colour = (0.7, 0.62, 0.45)


FIXED_LOOK = Look(
    lamps=(Lamp(40, 58, 4.5, 2.0, (0.55, 0.53, 0.5)), Lamp(205, 42, 5.0, 3.0, (0.22, 0.23, 0.25))),
    ambient=(0.45, 0.45, 0.46),
    steel=Steel((0.62, 0.62, 0.61), 0.3),
    ground=Ground((0.04, 0.17, 0.16), "cloth", 0.12, 2.2, 12, (0, 0)),
)


def sample_look(rng: np.random.Generator) -> Look:
    """Clean satin steel on flat matte ground, in soft light: what features are sought under."""
    exposure = rng.uniform(0.65, 1.25)
    ambient_share = rng.uniform(0.25, 0.65)
    shares = rng.dirichlet(np.full(rng.integers(1, MAX_LAMPS + 1), 3.0)) * (1 - ambient_share)
    lamps = tuple(_sample_lamp(rng, exposure * share) for share in shares)
    steel = Steel(white(rng, rng.uniform(0.45, 0.72), tint=0.03), rng.uniform(0.18, 0.45))
    return Look(lamps, white(rng, exposure * ambient_share, tint=0.08), steel, sample_ground(rng))


def _sample_lamp(rng: np.random.Generator, light_on_ground: float) -> Lamp:
    elevation_deg, distance = rng.uniform(30, 85), rng.uniform(4, 8)
    light = white(rng, light_on_ground / np.sin(np.radians(elevation_deg)), tint=0.14)
    return Lamp(rng.uniform(0, 360), elevation_deg, distance, distance * rng.uniform(0.15, 0.7), light)


def sample_ground(rng: np.random.Generator) -> Ground:
    theatre_green_to_blue = (rng.uniform(0.38, 0.64), rng.uniform(0.55, 0.9), rng.uniform(0.1, 0.5))
    grey = (rng.random(), rng.uniform(0, 0.15), rng.uniform(0.04, 0.75))
    anything = (rng.random(), rng.uniform(0.2, 0.85), rng.uniform(0.08, 0.6))
    colour = colorsys.hsv_to_rgb(*(theatre_green_to_blue, grey, anything)[rng.choice(3, p=[0.5, 0.3, 0.2])])
    pattern = str(rng.choice(["cloth", "fleece", "mottled"]))
    contrast, tile, angle_deg = rng.uniform(0.04, 0.18), rng.uniform(1.8, 3.2), rng.uniform(0, 360)
    return Ground(colour, pattern, contrast, tile, angle_deg, (rng.random(), rng.random()))


def white(rng: np.random.Generator, level: float, tint: float) -> Colour:
    """A white between warm and cool."""
    warmth = rng.uniform(-tint, tint)
    return level * (1 + warmth), level, level * (1 - warmth)
