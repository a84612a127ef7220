"""An instrument's mesh at a size for a web page, with triangles small enough to carry a frequency map."""

import base64

import numpy as np
import trimesh
from scipy.spatial import KDTree

from surgikey.geometry.instrument import Instrument
from surgikey.keypoints.frequency import FrequencyMap

CELLS = 9000
"""About how many vertices it has."""


def display_mesh(instrument: Instrument) -> trimesh.Trimesh:
    """In the file's own coordinates."""
    cell_mm = np.sqrt(instrument.mesh.area / CELLS)
    coarse = _welded(instrument.mesh, cell_mm / 2)
    return _welded(coarse.subdivide_to_size(1.5 * cell_mm, max_iter=20), cell_mm / 2)


def frequency_levels(mesh: trimesh.Trimesh, frequency_map: FrequencyMap) -> np.ndarray:
    """A byte for each vertex, on a square-root scale up to the map's peak."""
    nearest = KDTree(frequency_map.surface.points_mm).query(mesh.vertices)[1]
    return np.rint(255 * np.sqrt(frequency_map.frequency[nearest] / (frequency_map.frequency.max() or 1)))


def packed(values: np.ndarray, dtype: str) -> dict[str, str]:
    """A typed array as plotly.js reads it."""
    return {"dtype": dtype, "bdata": base64.b64encode(np.asarray(values, f"<{dtype}").tobytes()).decode()}


def _welded(mesh: trimesh.Trimesh, cell_mm: float) -> trimesh.Trimesh:
    """The vertices in each cell of a grid become one."""
    cells = np.floor((mesh.vertices - mesh.vertices.min(axis=0)) / cell_mm).astype(np.int64)
    _, welded, counts = np.unique(cells @ [1 << 40, 1 << 20, 1], return_inverse=True, return_counts=True)
    vertices = np.transpose([np.bincount(welded, column) for column in mesh.vertices.T]) / counts[:, None]
    faces = welded[mesh.faces]
    return trimesh.Trimesh(vertices, faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)], process=False)
