"""Find the last frame's template in this one, by efficient second-order minimisation (ESM) of squared differences."""

from collections.abc import Callable

import cv2
import numpy as np

from surgikey.tracking.pyramid import Pyramid

SIDE = 25
"""Samples across a template, at each level."""
SPANS = (4, 2, 1)
"""The levels' widths in templates, so that a jump of a template's width is still found."""
MOST_STEPS = 8
SETTLED = 0.03
DAMPING = 1e-3
Expectation = Callable[[np.ndarray, np.ndarray], np.ndarray]


def patch(frame: Pyramid, centre: complex, step: float, side: int = SIDE) -> np.ndarray:
    """In grey, as float32."""
    corner = centre - step * (side - 1) / 2 * (1 + 1j)
    return cv2.cvtColor(frame.cut(corner, step, step * 1j, (side, side)), cv2.COLOR_BGR2GRAY).astype(np.float32)


def level_matched(template: np.ndarray, seen: np.ndarray) -> np.ndarray:
    return template + (seen.mean() - template.mean())


def align(last: Pyramid, frame: Pyramid, place: complex, width_px: float) -> complex:
    """Where the square about `place` in `last` has gone."""
    found = place
    for span in SPANS:
        step = span * width_px / SIDE
        found = settle(patch(last, place, step), frame, found, step)
    return found


def settle(
    template: np.ndarray, frame: Pyramid, start: complex, step: float, expected: Expectation = level_matched
) -> complex:
    """Shift from `start` to where `frame` looks as `expected` from the template. If that runs away, it is `start`."""
    place = start
    for _ in range(MOST_STEPS):
        seen = patch(frame, place, step, len(template))
        target = expected(template, seen)
        # Using both images' slopes gives second-order convergence without a Hessian.
        both = seen + target
        slopes = np.stack([both[1:-1, 2:] - both[1:-1, :-2], both[2:, 1:-1] - both[:-2, 1:-1]]).reshape(2, -1) / 4
        (xx, xy), (_, yy) = (slopes @ slopes.T).tolist()
        x, y = (slopes @ (target - seen)[1:-1, 1:-1].ravel()).tolist()
        # A bare shaft pins down one direction only.
        damping = DAMPING * (xx + yy) + 1
        xx, yy = xx + damping, yy + damping
        shift = complex(yy * x - xy * y, xx * y - xy * x) / (xx * yy - xy * xy)
        place += step * shift
        if abs(shift) < SETTLED:
            break
    return place if abs(place - start) < step * len(template) / 2 else start
