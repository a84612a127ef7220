"""Draw tracked tools on a frame."""

import numpy as np

from surgikey.keypoints.markers import INK, WHITE, draw_ring, draw_text, palette
from surgikey.tracking.tracker import MOST_TOOLS, TrackedTool

COLOURS = palette(MOST_TOOLS + 1)[1:].tolist()


def draw_tools(image: np.ndarray, tools: list[TrackedTool]) -> np.ndarray:
    """Rings in a colour for each identity, which leave the points themselves in view, and a line of scores."""
    scale = max(1, max(image.shape) / 800)
    for each in tools:
        for pixel in each.pixels:
            draw_ring(image, pixel, 5, COLOURS[each.tool], round(1.4 * scale), scale)
    lines = [(f"tool {each.tool}: {each.score:.2f}", COLOURS[each.tool]) for each in tools] or [("no tool", WHITE)]
    for row, (text, colour) in enumerate(lines):
        x, y = round(8 * scale), round(18 * (row + 1) * scale)
        draw_text(image, text, (x + 1, y + 1), INK, 0.5 * scale)
        draw_text(image, text, (x, y), colour, 0.5 * scale)
    return image
