"""Cover the instruments with a few rectangles, since Cycles charges for empty pixels too."""

import numpy as np

from surgikey.blender_scripts.messages import Window


def cover(occupied: np.ndarray, call_cost_px: float) -> list[Window]:
    """Disjoint windows that hold every true pixel, split wherever that saves more area than `call_cost_px`."""
    height, width = occupied.shape
    return _split(occupied, (0, 0, width, height), call_cost_px) if occupied.any() else []


def _split(occupied: np.ndarray, window: Window, call_cost_px: float) -> list[Window]:
    left, top, right, bottom = window
    rows, columns = (np.flatnonzero(occupied[top:bottom, left:right].any(axis=axis)) for axis in (1, 0))
    left, right = left + int(columns[0]), left + int(columns[-1]) + 1
    top, bottom = top + int(rows[0]), top + int(rows[-1]) + 1
    inside = occupied[top:bottom, left:right]
    (by_rows, row), (by_columns, column) = _best_cut(inside), _best_cut(inside.T)
    if min(by_rows, by_columns) + call_cost_px >= inside.size:
        return [(left, top, right, bottom)]
    if by_rows <= by_columns:
        halves = (left, top, right, top + row), (left, top + row, right, bottom)
    else:
        halves = (left, top, left + column, bottom), (left + column, top, right, bottom)
    return [window for half in halves for window in _split(occupied, half, call_cost_px)]


def _best_cut(occupied: np.ndarray) -> tuple[float, int]:
    """The least area of two boxes, one above a row and one from it down, and that row."""
    if len(occupied) < 2:
        return np.inf, 0
    areas = _areas_from_top(occupied)[:-1] + _areas_from_top(occupied[::-1])[-2::-1]
    return float(areas.min()), int(areas.argmin()) + 1


def _areas_from_top(occupied: np.ndarray) -> np.ndarray:
    """For each row, the area of the box around the true pixels down to it. The first row must have some."""
    used, width = occupied.any(axis=1), occupied.shape[1]
    lefts = np.minimum.accumulate(np.where(used, occupied.argmax(axis=1), width))
    rights = np.maximum.accumulate(np.where(used, width - occupied[:, ::-1].argmax(axis=1), 0))
    return (rights - lefts) * np.maximum.accumulate(used * np.arange(1, len(occupied) + 1))
