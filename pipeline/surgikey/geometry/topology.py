"""How a mesh's triangles hang together, by sorting alone, so that millions take seconds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components


@dataclass(frozen=True, eq=False)
class Edges:
    """Each edge once. A side is numbered 3 x face + corner, and runs from that corner to the next."""

    faces: np.ndarray
    first: np.ndarray
    last: np.ndarray
    """The first and the last side on each edge. On the rim of a hole these are one."""
    uses: np.ndarray

    @classmethod
    def of(cls, faces: np.ndarray) -> Edges:
        starts, ends = faces.ravel().astype(np.int64), np.roll(faces, -1, axis=1).ravel()
        order, runs = _runs(np.minimum(starts, ends) << 32 | np.maximum(starts, ends))
        first, last = np.minimum.reduceat(order, runs), np.maximum.reduceat(order, runs)
        return cls(faces, first, last, np.diff(runs, append=len(order)))

    def corner(self, sides: np.ndarray, onward: int = 0) -> np.ndarray:
        """The vertex at which each side starts. One `onward` is its end, and two the corner opposite."""
        return np.roll(self.faces, -onward, axis=1).ravel()[sides]

    @property
    def rim(self) -> np.ndarray:
        """The sides without a neighbour."""
        return self.first[self.uses == 1]

    @cached_property
    def pairs(self) -> np.ndarray:
        """The sides (2, n) of the edges that have exactly two."""
        return np.array([self.first[self.uses == 2], self.last[self.uses == 2]])

    @cached_property
    def shells(self) -> np.ndarray:
        """Each face's shell. Only an edge of exactly two faces joins them, so solids that touch stay apart."""
        return components(self.pairs[0] // 3, self.pairs[1] // 3, len(self.faces))


def components(starts: np.ndarray, ends: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` nodes, its connected piece of the graph with these links."""
    links = coo_array((np.ones(len(starts), bool), (starts, ends)), (count, count))
    return connected_components(links, directed=False)[1]


def first_alike(*columns: np.ndarray) -> np.ndarray:
    """For each row of some columns of whole numbers, the first row that equals it."""
    keys = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        # Rows sort ten times faster as one 64-bit hash. Among five million, two collide once in a million meshes.
        keys ^= column.astype(np.int64).view(np.uint64)
        for _ in range(2):
            keys *= np.uint64(0x9E3779B97F4A7C15)
            keys ^= keys >> np.uint64(32)
    order, runs = _runs(keys)
    first = np.empty_like(order)
    first[order] = np.minimum.reduceat(order, runs).repeat(np.diff(runs, append=len(order)))
    return first


def _runs(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The order of the keys, and where in it each value starts."""
    order = np.argsort(keys)
    ordered = keys[order]
    return order, np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1]])
