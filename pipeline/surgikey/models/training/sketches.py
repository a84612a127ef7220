"""Sketches: an instrument's outline and normals in one pose, found by casting rays, and ready for any lighting.

Most are drawn a little out of shape, since real instruments differ from their mesh and from each other.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.spatial.transform import Rotation

from surgikey.geometry.instance import Instance
from surgikey.geometry.instrument import Instrument
from surgikey.geometry.rays import cast, meets
from surgikey.scenes.poses import any_hinge_deg, any_roll_deg

LENGTH_PX = 256
MARGIN_PX = 10
SLANT_DEG = 44
TRUE_TO_SHAPE = 0.25
KNOTS = 6
_ALONG = np.linspace(-LENGTH_PX, LENGTH_PX, 257)


@dataclass(frozen=True, eq=False)
class _Warp:
    """Moves each column of a picture along, and widens and shifts it. The tables run over `_ALONG`."""

    along: np.ndarray
    widths: np.ndarray
    shifts: np.ndarray

    @classmethod
    def drawn(cls, strength: float, rng: np.random.Generator) -> _Warp:
        def curve(sigma: float, knots: int) -> np.ndarray:
            places = np.linspace(-0.5, 0.5, knots) * LENGTH_PX
            return PchipInterpolator(places, rng.normal(0, strength * sigma, knots))(_ALONG.clip(*places[[0, -1]]))

        along = np.exp(curve(0.22, 4)).cumsum() * (_ALONG[1] - _ALONG[0])
        return cls(along - along[len(along) // 2], np.exp(curve(0.26, KNOTS) - 0.05 * strength), curve(3, 4))

    def forward(self, pixels: np.ndarray) -> np.ndarray:
        along, width, shift = (np.interp(pixels[:, 0], _ALONG, each) for each in (self.along, self.widths, self.shifts))
        return np.c_[along, pixels[:, 1] * width + shift]

    def back(self, pixels: np.ndarray) -> np.ndarray:
        along, width, shift = (np.interp(pixels[:, 0], self.along, each) for each in (_ALONG, self.widths, self.shifts))
        return np.c_[along, (pixels[:, 1] - shift) / width]


@dataclass(frozen=True, eq=False)
class Sketch:
    instance: Instance
    focal_px: float
    warp: _Warp
    corner: np.ndarray
    maps: np.ndarray
    """Bytes (height, width, 3): the normal's x and y about 128, and the coverage."""

    def project(self, points_mm: np.ndarray) -> np.ndarray:
        """As a camera does."""
        return self.warp.forward(self.focal_px * points_mm[:, :2] / points_mm[:, 2:]) - self.corner

    @cached_property
    def ends_px(self) -> np.ndarray:
        return self.project(self.instance.ends_mm())


def draw_sketch(shape: Instrument, rng: np.random.Generator) -> Sketch:
    pitch_deg, roll_deg = rng.uniform(-1, 1, 2) * SLANT_DEG * rng.random()
    turn = Rotation.from_euler("YX", [pitch_deg, roll_deg + any_roll_deg(shape, rng)], degrees=True)
    R, distance = turn.as_matrix() @ shape.axes, rng.uniform(1.6, 6)
    place_mm = np.array([0, 0, distance * shape.length_mm]) - R @ shape.centre_mm
    instance, focal_px = Instance(shape, R, place_mm, any_hinge_deg(shape, rng)), distance * LENGTH_PX
    strength = 0 if rng.random() < TRUE_TO_SHAPE else rng.uniform(0.4, 1)
    warp, hull_mm = _Warp.drawn(strength, rng), instance.hull_mm()
    hull_px = focal_px * hull_mm[:, :2] / hull_mm[:, 2:]
    # The warp may widen the outline between the hull's corners.
    between = hull_px + rng.random((8, len(hull_px), 1)) * (rng.permutation(hull_px) - hull_px)
    reach = warp.forward(np.concatenate([hull_px, *between]))
    corner = np.floor(reach.min(axis=0)) - MARGIN_PX
    width, height = (reach.max(axis=0) + MARGIN_PX - corner).astype(int)

    def rays(pixels: np.ndarray) -> np.ndarray:
        return np.c_[warp.back(pixels + corner) / focal_px, np.ones(len(pixels))]

    rough = meets(instance, rays(np.indices((width, height)).T.reshape(-1, 2)[::2])).repeat(2)[: width * height]
    near = (
        cv2.dilate(rough.reshape(height, width).astype(np.uint8), np.ones((3, 5), np.uint8)).repeat(2, 0).repeat(2, 1)
    )
    hits, fine = cast([instance], rays(np.argwhere(near)[:, ::-1] / 2 - 0.25)), np.zeros((*near.shape, 3), np.float32)
    fine[near > 0] = np.c_[-hits.normals[:, :2] * np.sign(hits.normals[:, 2:]), hits.instance == 0]
    return Sketch(instance, focal_px, warp, corner, _as_bytes(_thickened(fine, strength, rng)))


def _thickened(fine: np.ndarray, strength: float, rng: np.random.Generator) -> np.ndarray:
    """Stouter or slighter from place to place, which also closes narrow gaps. The normals spread with the outline."""
    if not strength:
        return fine
    soft = cv2.GaussianBlur(fine, (0, 0), rng.uniform(1.5, 4.5))
    levels = np.clip(rng.normal(0.43, 0.14 * strength, (1, KNOTS)), 0.12, 0.55).astype(np.float32)
    covered = soft[..., 2] > cv2.resize(levels, fine.shape[1::-1]) * soft[..., 2].max(axis=0)
    covered &= soft[..., 2] > 0.08
    # A part as fine as the blur would vanish beside a stout one.
    covered |= cv2.erode(fine[..., 2], np.ones((3, 3), np.uint8)) > 0
    spread = np.where(fine[..., 2:] > 0, fine, soft / (soft[..., 2:] + 1e-6))
    return spread * covered[..., None]


def _as_bytes(fine: np.ndarray) -> np.ndarray:
    maps = cv2.resize(fine, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    normals = maps[..., :2] / (maps[..., 2:] + 1e-6)
    return np.dstack([128 + 127 * normals, 255 * maps[..., 2]]).round().clip(0, 255).astype(np.uint8)
