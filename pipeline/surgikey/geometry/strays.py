"""Find the pieces of a mesh that are not the instrument's surface: specks beside it, and shells inside it."""

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene
from scipy.spatial import KDTree

from surgikey.geometry.topology import components
from surgikey.geometry.triangles import Triangles

SPECK = 0.02
"""The largest, as a share of the area."""
CLEARANCE = 0.004
"""Pieces that are this near to each other, in lengths of the instrument, belong together."""
SAMPLES = 100_000
LEAST_ENCLOSING = 0.05
RAYS = 128
MOST_RAYS = 2_000_000
LEAKS = 0.03
"""The share of the rays from a hidden shell that may get out, through cracks or where it pokes through."""


def specks(mesh: Triangles) -> np.ndarray:
    """For each face, whether it is of a small piece that floats apart. A screw or a loose patch touches the rest."""
    shells, shares, rng = mesh.edges.shells, mesh.areas / mesh.areas.sum(), np.random.default_rng(0)
    small = np.bincount(shells, shares)[shells] < SPECK
    if not small.any():
        return small
    drawn = rng.choice(len(shares), SAMPLES, p=shares)
    samples = mesh.scattered(drawn, rng)
    length = np.linalg.norm(np.ptp(np.quantile(samples, [SPECK, 1 - SPECK], axis=0), axis=0))
    points = np.r_[samples, mesh.vertices[mesh.faces[small].ravel()]] - samples[0]
    places = np.floor(points / (CLEARANCE * length)).clip(-(2**19), 2**19).astype(np.int64)
    _, firsts, cells = np.unique(places @ [1 << 42, 1 << 21, 1], return_index=True, return_inverse=True)
    # The graph's nodes are the cells, and then the shells.
    owners = np.c_[cells, len(firsts) + np.r_[shells[drawn], shells[small].repeat(3)]]
    links = np.r_[KDTree(places[firsts]).query_pairs(1, np.inf, output_type="ndarray"), owners]
    pieces = components(links[:, 0], links[:, 1], len(firsts) + shells.max() + 1)[len(firsts) + shells]
    areas = np.bincount(pieces, shares)
    return areas[pieces] < min(SPECK, SPECK * 2 * areas.max())


def enclosed(mesh: Triangles) -> np.ndarray:
    """For each face, whether its shell lies wholly inside one other. What lies between two may show when they part."""
    shells, rng = mesh.edges.shells, np.random.default_rng(0)
    areas = np.bincount(shells, mesh.areas)
    hidden = np.zeros(len(areas), bool)
    if len(areas) == 1:
        return hidden[shells]
    order, ends = np.argsort(shells, kind="stable"), np.bincount(shells).cumsum()
    corners, starts = mesh.vertices.take(mesh.faces[order, 0], axis=0), np.r_[0, ends[:-1]]
    lows, highs = np.minimum.reduceat(corners, starts), np.maximum.reduceat(corners, starts)
    before = np.r_[0, mesh.areas[order].cumsum()]
    for outer in np.flatnonzero(areas >= LEAST_ENCLOSING * areas.sum()):
        faces = mesh.faces[order[starts[outer] : ends[outer]]]
        own = mesh.vertices[np.flatnonzero(np.bincount(faces.ravel()))]
        margin = CLEARANCE * np.linalg.norm(np.ptp(own, axis=0))
        within = ((lows > own.min(axis=0) - margin) & (highs < own.max(axis=0) + margin)).all(axis=1) & ~hidden
        inner = np.setdiff1d(np.flatnonzero(within), outer)[: MOST_RAYS // RAYS]
        if hidden[outer] or not len(inner):
            continue
        places = rng.uniform(before[starts[inner]], before[ends[inner]], (RAYS, len(inner)))
        drawn = order[(np.searchsorted(before, places) - 1).clip(starts[inner], ends[inner] - 1).ravel()]
        # Embree works in single precision.
        scene, origins = EmbreeScene(robust=True), (mesh.scattered(drawn, rng) - own[0]).astype(np.float32)
        TriangleMesh(scene, (mesh.vertices - own[0]).astype(np.float32), faces.astype(np.int32))
        misses = scene.run(origins, rng.standard_normal(origins.shape, np.float32)) < 0
        hidden[inner] = misses.reshape(RAYS, -1).mean(axis=0) <= LEAKS
    return hidden[shells]
