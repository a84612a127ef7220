"""Which pixels an instrument may cover, found without a ray for each."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import cv2
import numpy as np

from surgikey.geometry.camera import Camera
from surgikey.geometry.instance import Instance
from surgikey.geometry.instrument import Instrument
from surgikey.geometry.topology import Edges


def footprint(camera: Camera, instances: Sequence[Instance], margin_px: int) -> np.ndarray:
    """True inside each instance's outer outline, and up to `margin_px` beyond it."""
    canvas = np.zeros((camera.height + 2, camera.width + 2), np.uint8)
    for instance in instances:
        for pixels in (lines + 1 for lines in fold_lines(camera, instance)):
            lines = np.rint(pixels).astype(np.int32)
            if pixels.min() < 0 or (pixels.max(axis=(0, 1)) > [camera.width, camera.height]).any():
                # The frame cuts this outline open, so it cannot be filled.
                cv2.fillPoly(canvas, [cv2.convexHull(lines.reshape(-1, 2))], color=1)
            cv2.polylines(canvas, lines, isClosed=False, color=1)
    outlines, _ = cv2.findContours(canvas, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(canvas, outlines, -1, color=1, thickness=cv2.FILLED)
    return cv2.dilate(canvas, np.ones((2 * margin_px + 1,) * 2, np.uint8))[1:-1, 1:-1] > 0


def fold_lines(camera: Camera, instance: Instance) -> Iterator[np.ndarray]:
    """For each part, the pixels (n, 2, 2) of the edges that have both their triangles to one side: its outline."""
    parts = zip(instance.instrument.part_meshes, instance.part_poses(), _edges(instance.instrument), strict=True)
    for mesh, pose, (ends, wings) in parts:
        pixels = camera.project(np.asarray(mesh.vertices) @ pose[:3, :3].T + pose[:3, 3])
        points = pixels.view(complex)[:, 0]
        start = points[ends[:, 0]]
        sides = ((points[wings] - start) * np.conj(points[ends[:, 1]] - start)).imag
        yield pixels[ends[sides[0] * sides[1] >= 0]]


@lru_cache(maxsize=64)
def _edges(instrument: Instrument) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each part, its edges' ends (n, 2) and the far corners (2, n) of the triangles on either side.

    An edge that has not exactly two triangles gets one of them twice, and so always counts.
    """
    parts = []
    for mesh in instrument.part_meshes:
        edges = Edges.of(np.asarray(mesh.faces))
        sides = np.array([edges.first, np.where(edges.uses == 2, edges.last, edges.first)])
        parts.append((np.c_[edges.corner(edges.first), edges.corner(edges.first, 1)], edges.corner(sides, 2)))
    return parts
