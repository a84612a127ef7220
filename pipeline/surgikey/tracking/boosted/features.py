"""Deformable features: a box's share of one edge orientation, turned by the orientation that dominates another box.

A feature is a table (ORIENTATIONS, 6). For each dominant orientation it has the box (left, top, right, bottom) about
the window's centre, the orientation to count, and the number of the box that is asked for its dominant one.
"""

import numpy as np
from numba import njit

from surgikey.tracking.boosted.edges import FULL_VOTE, ORIENTATIONS

WINDOW = 48
REACH = 36
"""No box goes farther from the window's centre, however it is turned."""
ESTIMATORS = np.array(
    [
        np.array([column, row, column + 1, row + 1]) * WINDOW // cells - WINDOW // 2
        for cells in (1, 2, 3)
        for row in range(cells)
        for column in range(cells)
    ]
)
"""The whole window, its quarters and its ninths."""
FEW_EDGES = 4 * FULL_VOTE
WHOLE_SHARE = 600
"""One orientation has at most 41% of a box's votes, so this spreads its share over a byte."""


def random_features(count: int, rng: np.random.Generator) -> np.ndarray:
    """A third are rigid; a third turn the orientation; a third turn the box as well."""
    kinds, turns = rng.integers(3, size=(count, 1)), np.arange(ORIENTATIONS)
    halves = rng.integers(2, WINDOW // 4 + 1, (count, 1, 2))
    centres = rng.uniform(-1, 1, halves.shape) * (WINDOW // 2 - halves) @ (1, 1j)
    box_turns = turns * (kinds == 2)
    centres = centres * np.exp(2j * np.pi * box_turns / ORIENTATIONS)
    middles = np.rint(np.stack([centres.real, centres.imag], axis=2))
    halves = np.where((box_turns * 4 // ORIENTATIONS % 2 == 1)[..., None], halves[..., ::-1], halves)
    counted = (rng.integers(ORIENTATIONS, size=(count, 1)) + turns * (kinds > 0)) % ORIENTATIONS
    asked = np.broadcast_to(rng.integers(len(ESTIMATORS), size=(count, 1)) * (kinds > 0), counted.shape)
    return np.dstack([middles - halves, middles + halves, counted, asked]).astype(np.int8)


def are_features(tables: np.ndarray) -> bool:
    least, most = [-REACH] * 4 + [0, 0], [REACH] * 4 + [ORIENTATIONS - 1, len(ESTIMATORS) - 1]
    return tables.shape[1:] == (ORIENTATIONS, 6) and bool(((tables >= least) & (tables <= most)).all())


@njit(cache=True, nogil=True, inline="always")
def box_sum(sums: np.ndarray, x: int, y: int, box: np.ndarray, channel: int) -> int:
    left, top, right, bottom = x + box[0], y + box[1], x + box[2], y + box[3]
    whole = sums[bottom, right, channel] + sums[top, left, channel]
    return int(whole - sums[bottom, left, channel] - sums[top, right, channel]) & 0xFFFF


@njit(cache=True, nogil=True, inline="always")
def _value(sums: np.ndarray, x: int, y: int, feature: np.ndarray, poses: np.ndarray) -> int:
    """`poses` holds the window's dominant orientations, and -1 for those not yet worked out."""
    asked = feature[0, 5]
    if poses[asked] < 0:
        most = -1
        for each in range(ORIENTATIONS):
            votes = box_sum(sums, x, y, ESTIMATORS[asked], each)
            if votes > most:
                most = votes
                poses[asked] = each
    box = feature[poses[asked]]
    return min(
        255, WHOLE_SHARE * box_sum(sums, x, y, box, box[4]) // (FEW_EDGES + box_sum(sums, x, y, box, ORIENTATIONS))
    )


@njit(cache=True, nogil=True)
def values(sums: np.ndarray, x: int, y: int, features: np.ndarray) -> np.ndarray:
    """Of the window whose centre is the upper left corner of pixel (x, y)."""
    poses, found = np.full(len(ESTIMATORS), -1), np.empty(len(features), np.uint8)
    for number in range(len(features)):
        found[number] = _value(sums, x, y, features[number], poses)
    return found


@njit(cache=True, nogil=True)
def margins(
    sums: np.ndarray,
    xs: np.ndarray,
    ys: np.ndarray,
    features: np.ndarray,
    cuts: np.ndarray,
    says: np.ndarray,
    floors: np.ndarray,
) -> np.ndarray:
    """The stumps' sum for the windows (ys, xs). One whose running sum falls under `floors` is dropped, with -1."""
    poses, found = np.empty(len(ESTIMATORS), np.int64), np.empty((len(ys), len(xs)), np.float32)
    for row, y in enumerate(ys):
        for column, x in enumerate(xs):
            poses[:] = -1
            total = 0.0
            for number in range(len(features)):
                total += says[number] if _value(sums, x, y, features[number], poses) > cuts[number] else -says[number]
                if total < floors[number]:
                    total = -1.0
                    break
            found[row, column] = total
    return found
