"""Divide a surface into compact regions."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import dijkstra

from surgikey.geometry.surface import Surface

ROUNDS = 25


@dataclass(frozen=True, eq=False)
class Partition:
    regions: np.ndarray
    """Each sample's region."""
    centres: np.ndarray
    """Each region's central sample."""


def partition(surface: Surface, count: int) -> Partition:
    """Lloyd's algorithm from farthest-point seeds, with distance along the surface, so that blades stay apart."""
    graph, points_mm = surface.graph(), surface.points_mm
    seeds = [int(np.linalg.norm(points_mm - points_mm.mean(axis=0), axis=1).argmax())]
    while len(seeds) < count:
        seeds.append(int(dijkstra(graph, indices=seeds, min_only=True).argmax()))

    moved = np.sort(seeds)
    for _ in range(ROUNDS):
        centres = moved
        regions = np.searchsorted(centres, dijkstra(graph, indices=centres, min_only=True, return_predecessors=True)[2])
        moved = np.sort([_middle(points_mm, np.flatnonzero(regions == region)) for region in range(count)])
        if np.array_equal(moved, centres):
            break
    return Partition(regions, centres)


def _middle(points_mm: np.ndarray, members: np.ndarray) -> int:
    return int(members[np.linalg.norm(points_mm[members] - points_mm[members].mean(axis=0), axis=1).argmin()])
