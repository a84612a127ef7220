"""Draw numbered keypoints on an image."""

import cv2
import numpy as np

INK = (30, 30, 30)
WHITE = (255, 255, 255)
FRACTION_BITS = 4


def palette(count: int) -> np.ndarray:
    """BGR colours (count, 3) whose neighbours differ strongly."""
    hues = (np.arange(count) * 0.381966 % 1) * 180
    hsv = np.c_[hues, np.full(count, 200), np.full(count, 255)].astype(np.uint8)
    return cv2.cvtColor(hsv[None], cv2.COLOR_HSV2BGR)[0]


def draw_text(image: np.ndarray, text: str, corner: tuple[int, int], colour: tuple[int, ...], scale: float) -> None:
    cv2.putText(image, text, corner, cv2.FONT_HERSHEY_SIMPLEX, scale, colour, 1, cv2.LINE_AA)


def draw_ring(
    image: np.ndarray, pixel: np.ndarray, radius_px: float, colour: list[int], width: int, scale: float
) -> None:
    """With a dark rim, so that it shows on any ground. A `width` of `cv2.FILLED` makes it a disc."""
    centre, radius = np.rint(pixel * 2**FRACTION_BITS).astype(int).tolist(), round(radius_px * scale * 2**FRACTION_BITS)
    for ink, thickness in ((INK, round(3 * scale)), (colour, width)):
        cv2.circle(image, centre, radius, ink, thickness, cv2.LINE_AA, FRACTION_BITS)


def draw_keypoints(image: np.ndarray, pixels: np.ndarray, solid: np.ndarray) -> None:
    """A disc for each `solid` keypoint and a ring for each other, with its number from 0."""
    scale = np.clip(max(image.shape) / 1000, 0.65, None)
    for number, (pixel, colour) in enumerate(zip(pixels, palette(len(pixels)).tolist(), strict=True)):
        draw_ring(image, pixel, 4.5, colour, cv2.FILLED if solid[number] else 1, scale)
        x, y = np.rint(pixel + np.array([6, -7]) * scale).astype(int).tolist()
        for dx, dy in ((-1, 0), (1, 0), (0, -1), (0, 1)):
            draw_text(image, str(number), (x + dx, y + dy), WHITE, 0.55 * scale)
        draw_text(image, str(number), (x, y), INK, 0.55 * scale)
