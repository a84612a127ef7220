"""Draw the look of a varied scene."""

from dataclasses import replace

import numpy as np

from surgikey.scenes.brief import Brief
from surgikey.scenes.grounds import GROUNDS
from surgikey.scenes.look import Colour, Ground, Lamp, Look, Room, Spot, Steel, sample_look, white

PHOTO_SHARE = 0.4
HDRI_SHARE = 0.5
SPOTLIT = 0.3
GLOVES: tuple[Colour, ...] = (
    (0.72, 0.63, 0.45),
    (0.78, 0.76, 0.7),
    (0.1, 0.3, 0.68),
    (0.22, 0.16, 0.55),
    (0.1, 0.42, 0.3),
    (0.42, 0.25, 0.13),
)


def theatre_look(brief: Brief, rng: np.random.Generator) -> Look:
    plain = sample_look(rng)
    hdri = brief.hdris[rng.integers(len(brief.hdris))] if brief.hdris and rng.random() < HDRI_SHARE else None
    room, glove = Room(int(rng.integers(2**31)), hdri), GLOVES[rng.integers(len(GLOVES))]
    look = replace(plain, steel=_steel(rng), ground=_ground(plain.ground, brief, rng), room=room, glove=glove)
    return _spotlit(look, rng) if rng.random() < SPOTLIT else look


def _steel(rng: np.random.Generator) -> Steel:
    finish = rng.choice(["polished", "satin", "brushed", "dark"], p=[0.4, 0.27, 0.2, 0.13])
    level = rng.uniform(0.04, 0.2) if finish == "dark" else rng.uniform(0.45, 0.72)
    roughness = rng.uniform(0.1, 0.2) if finish == "polished" else rng.uniform(0.22, 0.45)
    brushed, stained = rng.uniform(0.3, 1) * (finish == "brushed"), rng.uniform(0.05, 0.3) * (rng.random() < 0.15)
    return Steel(white(rng, level, tint=0.04), roughness, brushed, rng.uniform(0.03, 0.25), stained)


def _ground(plain: Ground, brief: Brief, rng: np.random.Generator) -> Ground:
    weights = np.array([each.weight for each in GROUNDS.values()])
    kind = list(GROUNDS)[rng.choice(len(GROUNDS), p=weights / weights.sum())]
    ground = replace(plain, kind=kind, seed=int(rng.integers(2**31)))
    if brief.backgrounds and rng.random() < PHOTO_SHARE:
        return replace(ground, kind="photo", photo=brief.backgrounds[rng.integers(len(brief.backgrounds))])
    return GROUNDS[kind].recolour(ground, rng)


def _spotlit(look: Look, rng: np.random.Generator) -> Look:
    """One or two small, strong lamps from above, in a dim room."""
    count = int(rng.integers(1, 3))
    lamps = tuple(
        Lamp(rng.uniform(0, 360), rng.uniform(55, 88), 7, rng.uniform(0.5, 1.4), white(rng, 0.95 / count, tint=0.1))
        for _ in range(count)
    )
    spot = Spot((rng.uniform(-0.2, 0.2), rng.uniform(-0.2, 0.2)), rng.uniform(0.35, 0.65), rng.uniform(0.12, 0.5))
    return replace(look, lamps=lamps, ambient=white(rng, rng.uniform(0.15, 0.35), tint=0.08), spot=spot)
