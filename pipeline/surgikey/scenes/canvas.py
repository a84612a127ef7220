"""The ground under each pixel, and the means to paint on it."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from surgikey.scenes.patterns import pattern_tile, swell
from surgikey.scenes.scene import Scene

# The deviation of Cycles' pixel filter, a Blackman-Harris window 3 px wide.
FILTER_SIGMA_PX = 0.42


@dataclass(frozen=True, eq=False)
class Canvas:
    """Arrays have the image's size and are float32. Lengths are in the look's unit."""

    scene: Scene
    rng: np.random.Generator

    @property
    def size(self) -> tuple[int, int]:
        return self.scene.camera.width, self.scene.camera.height

    @cached_property
    def pixel(self) -> float:
        """A pixel's side at the middle of the image."""
        to_camera = self.scene.ground_to_camera
        return float(to_camera[2, 3] / self.scene.camera.K[0, 0] / np.linalg.norm(to_camera[:3, 0]))

    @cached_property
    def to_ground(self) -> np.ndarray:
        return np.linalg.inv(self.scene.camera.K @ self.scene.ground_to_camera[:3, [0, 1, 3]])

    @cached_property
    def _places(self) -> tuple[np.ndarray, np.ndarray]:
        columns, rows = (np.arange(side, dtype=np.float32) for side in self.size)
        x, y, w = (a * columns + (b * rows + c)[:, None] for a, b, c in self.to_ground.tolist())
        return x / w, y / w

    def any_axes(self, within: float) -> tuple[np.ndarray, np.ndarray]:
        """Each pixel's place along two axes at a random angle, from a point up to `within` off the middle."""
        (x, y), angle, (dx, dy) = self._places, self.rng.uniform(0, 7), self.rng.uniform(-within, within, 2).tolist()
        cos, sin = float(np.cos(angle)), float(np.sin(angle))
        return cv2.addWeighted(x, cos, y, sin, dx), cv2.addWeighted(x, -sin, y, cos, dy)

    def swell(self, scale: float, stretch: float = 1.0) -> np.ndarray:
        return swell(self.rng, self.size, scale / self.pixel, stretch)

    def slopes(self, heights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Along the image's rows and columns."""
        gain = 1 / (8 * self.pixel)
        return cv2.Sobel(heights, -1, 1, 0, scale=gain), cv2.Sobel(heights, -1, 0, 1, scale=gain)

    def relief(self, heights: np.ndarray) -> np.ndarray:
        """The brightness of a matte surface with these heights under the first lamp, over that of a flat one."""
        lamp = self.scene.look.lamps[0]
        azimuth, reach = np.radians(lamp.azimuth_deg), 0.3 + 0.6 / np.tan(np.radians(lamp.elevation_deg))
        x, y = self.slopes(heights)
        lit = cv2.addWeighted(x, reach * np.cos(azimuth), y, -reach * np.sin(azimuth), 1)
        return 0.2 + 0.8 * np.maximum(lit, 0) / np.sqrt(1 + x * x + y * y)

    def inside(self, distances: np.ndarray, soft: float = 0.0) -> np.ndarray:
        """1 where the signed distances are negative, and 0 outside, with an edge that is `soft` wide or a pixel."""
        return np.clip(0.5 - distances / float(max(soft, 1.4 * self.pixel)), 0, 1)

    def weave(self) -> np.ndarray:
        """The ground's fine pattern, about 1."""
        ground = self.scene.look.ground
        tile = pattern_tile(ground.pattern)
        side = len(tile)
        to_texels = np.array([[side, 0, -0.5], [0, side, -0.5], [0, 0, 1]]) @ ground.to_tile() @ self.to_ground
        # Blur the tile as Cycles' pixel filter would at the middle of the image, or the weave would alias.
        sigma = FILTER_SIGMA_PX * self.pixel * side / ground.tile
        pad = min(int(4 * sigma) + 1, side)
        padded = cv2.copyMakeBorder(tile, pad, pad, pad, pad, cv2.BORDER_WRAP)
        blurred = cv2.GaussianBlur(padded, (0, 0), sigma)[pad:-pad, pad:-pad]
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return 1 + ground.contrast * cv2.warpPerspective(blurred, to_texels, self.size, None, flags, cv2.BORDER_WRAP)


def rounded_box(x: np.ndarray, y: np.ndarray, half_x: float, half_y: float, radius: float) -> np.ndarray:
    """The signed distance from its edge."""
    x, y = np.abs(x) - float(half_x - radius), np.abs(y) - float(half_y - radius)
    # The last bit of cv2.magnitude depends on where in memory its arrays lie.
    return np.sqrt(np.maximum(x, 0) ** 2 + np.maximum(y, 0) ** 2) + np.minimum(np.maximum(x, y), 0) - float(radius)


def repeated(places: np.ndarray, pitch: float) -> np.ndarray:
    """Each place from the nearest multiple of `pitch`."""
    return places - float(pitch) * np.rint(places / float(pitch))


def tinted(grey: np.ndarray, colour: tuple[float, ...] | np.ndarray) -> np.ndarray:
    return cv2.merge([grey * float(channel) for channel in colour])


def blend(under: np.ndarray, over: np.ndarray, share: np.ndarray) -> np.ndarray:
    under, over, share = (each.astype(np.float32, copy=False) for each in (under, over, share))
    return cv2.blendLinear(under, over, 1 - share, share)
