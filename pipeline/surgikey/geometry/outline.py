"""Points on an instrument's outline in an image, at a cost that does not grow with the mesh."""

from dataclasses import dataclass

import numpy as np

from surgikey.geometry.camera import Camera
from surgikey.geometry.instance import Instance
from surgikey.geometry.instrument import Instrument
from surgikey.geometry.rays import meets
from surgikey.geometry.topology import Edges
from surgikey.geometry.view import cross

DRAWN = 400_000
CREASES = 12_000
BLOCK = 0.02
"""The side, in lengths of the instrument, of the cubes among which the points are evened out."""
# An edge is in the outline in proportion to its bend. Without a cap, sharp edges would be all of it.
FULL_BEND_DEG = 20
# The last of each end is a small part of the outline, and the only one that says how far along a thin instrument lies.
END = 0.01
END_WEIGHT = 8
SPARE = 4
"""Folds tried for each point wanted: many are hidden, or lie before another part of the instrument."""
APART_PX = 6
CLEAR_PX = ((0.1, 0), (0.9, 2.5), (0.9, -2.5))
"""Steps out and along from an outline point that meet no instrument. Else it is hidden, in a slit, or on a fine rib."""


@dataclass(frozen=True, eq=False)
class Outline:
    points_mm: np.ndarray
    """As modelled."""
    parts: np.ndarray
    pixels: np.ndarray
    normals: np.ndarray
    """Unit vectors in the image, pointing off the instrument."""


@dataclass(frozen=True, eq=False)
class Creases:
    """Points on the mesh's edges, in random order. Those whose two faces fold back on each other are in the outline."""

    points_mm: np.ndarray
    parts: np.ndarray
    tangents: np.ndarray
    sides: np.ndarray
    """For each of the two faces, the tangent crossed with the way into it: (2, n, 3). Winding plays no part."""

    @classmethod
    def of(cls, instrument: Instrument) -> Creases:
        vertices, every, rng = instrument.vertices_mm, Edges.of(instrument.faces), np.random.default_rng(0)
        first = every.first
        origins = vertices[every.corner(first)]
        spans = vertices[every.corner(first, 1)] - origins
        tangents = _unit(spans)
        # The rim of a hole has one face for both, so it always folds.
        sides = _unit(np.cross(tangents, vertices[every.corner(np.array([first, every.last]), 2)] - origins))
        bends_deg = np.degrees(np.arccos(np.clip(-(sides[0] * sides[1]).sum(axis=1), -1, 1)))
        weights = np.linalg.norm(spans, axis=1) * np.minimum(bends_deg, FULL_BEND_DEG)
        edges = rng.choice(len(first), DRAWN, p=weights / weights.sum())
        points_mm = origins[edges] + rng.random((DRAWN, 1)) * spans[edges]
        # Ribs and teeth hold most of a mesh's edges, but no more of its outline than a smooth stretch does.
        blocks = (points_mm // (BLOCK * instrument.length_mm)) @ [1 << 20, 1 << 10, 1]
        _, block, crowds = np.unique(blocks, return_inverse=True, return_counts=True)
        at_end = np.abs((points_mm - instrument.centre_mm) @ instrument.axes[0]) > (0.5 - END) * instrument.length_mm
        chances = np.where(at_end, END_WEIGHT, 1) / (crowds[block] + np.median(crowds))
        kept = np.argsort(rng.exponential(size=DRAWN) / chances)[:CREASES]
        edges, points_mm = edges[kept], points_mm[kept]
        return cls(points_mm, instrument.face_parts[first[edges] // 3], tangents[edges], sides[:, edges])

    def outline(self, camera: Camera, instance: Instance, count: int) -> Outline:
        """Up to `count` points in the frame that have the background beside them."""
        poses = instance.part_poses()
        eyes_mm = -np.einsum("pji,pj->pi", poses[:, :3, :3], poses[:, :3, 3])
        facing = np.einsum("sni,ni->sn", self.sides, self.points_mm - eyes_mm.take(self.parts, axis=0))
        folds = np.flatnonzero(facing[0] * facing[1] > 0)[: SPARE * count]
        points_mm, parts, tangents = self.points_mm[folds], self.parts[folds], self.tangents[folds]
        nudge_mm = 1e-4 * instance.instrument.length_mm
        nudged_mm = points_mm + nudge_mm * np.array([0 * tangents, tangents, cross(self.sides[0, folds], tangents)])
        placed_mm = instance.place(nudged_mm.reshape(-1, 3), np.tile(parts, 3))
        pixels, onward, inward = camera.project(placed_mm).reshape(3, -1, 2)
        onward = _unit(onward - pixels)
        normals = onward[:, ::-1] * [1, -1]
        normals *= np.where(((inward - pixels) * normals).sum(axis=1, keepdims=True) > 0, -1, 1)
        outside = np.concatenate([pixels + out * normals + along * onward for out, along in CLEAR_PX])
        clear = ~meets(instance, camera.rays(outside)).reshape(len(CLEAR_PX), -1).any(axis=0)
        shown = np.flatnonzero(clear & camera.contains(pixels))
        # Where the mesh is fine, as at teeth, many folds fall together in the image and would repeat one measurement.
        ways = np.rint(np.arctan2(*normals[shown].T) * 4 / np.pi) % 8
        cells = np.column_stack([pixels[shown] // APART_PX, ways]) @ [1 << 20, 8, 1]
        kept = shown[np.sort(np.unique(cells, return_index=True)[1])[:count]]
        return Outline(points_mm[kept], parts[kept], pixels[kept], normals[kept])


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)
