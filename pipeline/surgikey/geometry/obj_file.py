"""Read OBJ. trimesh would fan concave polygons over their notches, and take a file that is cut short for whole."""

import re
from dataclasses import replace

import numpy as np

from surgikey.errors import InputError
from surgikey.geometry.topology import first_alike
from surgikey.geometry.triangles import Triangles, check_count, spans_of, triangulated

CUT_TAIL = 0.005
"""A file is cut short if this share of its vertices, at their end, has no faces."""


def read_obj(text: bytes) -> Triangles:
    """Its objects are those of its `o` lines or, without any, its groups."""
    check_count(text.count(b"\nf "))
    points: list[bytes] = []
    polygons: list[bytes] = []
    known: list[int] = []
    titles: dict[bytes, dict[int, bytes]] = {b"o": {}, b"g": {}}
    for line in text.replace(b"\\\r\n", b" ").replace(b"\\\n", b" ").splitlines():
        word, rest = (*line.split(None, 1), b"", b"")[:2]
        if word == b"f":
            polygons.append(rest)
            known.append(len(points))
        elif word == b"v":
            points.append(rest.replace(b",", b"."))
        elif word in titles:
            titles[word][len(polygons)] = rest.strip()
    if not polygons:
        return Triangles.none()
    vertices = np.loadtxt(points, usecols=range(3), ndmin=2, encoding="latin-1")
    # Vertices count from 1, so a 0 can end each polygon.
    numbers = np.fromstring(re.sub(rb"/\S*|#.*", b"", b"\n0 ".join([*polygons, b""])), np.int64, sep=" ")
    sides = np.diff(np.flatnonzero(numbers == 0), prepend=-1) - 1
    check_count((sides - 2).sum())
    numbers = numbers[numbers != 0]
    corners = np.where(numbers > 0, numbers - 1, numbers + np.repeat(known, sides))
    if sides[-1] < 3 or corners.min() < 0 or corners.max() >= len(vertices):
        raise InputError("is cut short or damaged: a face lacks corners, or names a vertex that is not there")
    faces, sources = _split(vertices, corners, sides)
    starts = {0: b"mesh"} | (titles[b"o"] or titles[b"g"])
    names, owners = np.unique([name.decode("utf-8", "replace") for name in starts.values()], return_inverse=True)
    mesh = Triangles(vertices, faces, owners[np.searchsorted(list(starts), sources, "right") - 1], names.tolist())
    if _is_cut(mesh, in_a_line=not text[-1:].isspace(), last_word=word):
        raise InputError("is cut short: it ends before its last faces. Copy or export it again")
    return mesh.only(np.argsort(mesh.face_objects, kind="stable"))


def _split(vertices: np.ndarray, corners: np.ndarray, sides: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Triangles, and the polygon of each. A polygon is a fan, unless that folds over."""
    starts, counts = sides.cumsum() - sides, np.maximum(sides - 2, 0)
    sources, firsts = np.repeat(np.arange(len(sides)), counts), counts.cumsum() - counts
    hubs = starts[sources]
    spokes = hubs + np.arange(len(sources)) - firsts[sources]
    faces = corners[np.c_[hubs, spokes + 1, spokes + 2]]
    if sides.max() > 3:
        spans = spans_of(vertices, faces)
        normals = np.transpose([np.bincount(sources, column) for column in spans.T])
        for n in np.unique(sources[np.einsum("fi,fi->f", spans, normals[sources]) < 0]):
            own = corners[starts[n] : starts[n] + sides[n]]
            faces[firsts[n] : firsts[n] + counts[n]] = own[triangulated(vertices[own])]
    return faces, sources


def _is_cut(mesh: Triangles, in_a_line: bool, last_word: bytes) -> bool:
    """OBJ declares no length. A cut leaves vertices without faces, or a last face without its neighbours."""
    tail = len(mesh.vertices) - 1 - mesh.faces.max()
    if last_word.startswith(b"v"):
        return tail > (0 if in_a_line else max(CUT_TAIL * len(mesh.vertices), 100))
    unused = len(mesh.vertices) - np.count_nonzero(np.bincount(mesh.faces.ravel()))
    if not (in_a_line or unused):
        return False
    rim = replace(mesh, faces=first_alike(*mesh.vertices.view(np.int64).T)[mesh.faces]).edges.rim // 3
    if in_a_line and len(rim) and (tail or rim.max() == len(mesh.faces) - 1):
        return True
    return bool(len(rim)) and tail > CUT_TAIL * len(mesh.vertices)
