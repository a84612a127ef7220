"""A reader for each kind of mesh file: its bytes in, its triangles out. An InputError's message follows the path."""

import io
import json
import re
from collections.abc import Callable
from dataclasses import replace
from zipfile import ZipFile

import numpy as np
import trimesh

from surgikey.config import MM_PER_UNIT, unit_symbol
from surgikey.errors import InputError
from surgikey.geometry import step_file
from surgikey.geometry.obj_file import read_obj
from surgikey.geometry.triangles import Triangles, check_count

MOST_BYTES = 1_000_000_000
CUT_SHORT = "is cut short: it ends before its last triangle. Copy or export it again"
ODD_UNITS = {"micron": ("mm", 0.001), "foot": ("in", 12.0)}


def _stl(data: bytes) -> Triangles:
    count = int.from_bytes(data[80:84], "little")
    # A binary file may start with "solid" too, but text has no zeros.
    if b"\0" in data[:1000]:
        if len(data) < 84 + 50 * count:
            raise InputError(CUT_SHORT)
        check_count(count)
        corners = np.ndarray((count, 9), "<f4", data, 96, (50, 4)).astype(float) if count else np.empty(0)
        return Triangles(corners.reshape(-1, 3), np.arange(3 * count).reshape(-1, 3), np.zeros(count, int), ["mesh"])
    lower = data.lower()
    check_count(lower.count(b"endfacet"))
    if lower.rfind(b"facet normal") > lower.rfind(b"endsolid"):
        raise InputError(CUT_SHORT)
    return _placed(_scene(data.translate(bytes.maketrans(b"\r,", b"\n.")), "stl"))


def _ply(data: bytes) -> Triangles:
    declared = re.search(rb"element\s+face\s+(\d+)", data[:10_000])
    check_count(count := int(declared[1]) if declared else 0)
    mesh = _placed(_scene(data, "ply"))
    if len(mesh.faces) < count:
        raise InputError(CUT_SHORT)
    return mesh


def _glb(data: bytes) -> Triangles:
    if data.startswith(b"glTF"):
        if len(data) < int.from_bytes(data[8:12], "little"):
            raise InputError(CUT_SHORT)
        header = json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")])
        if any("compression" in name for name in header.get("extensionsRequired", ())):
            raise InputError("is compressed with Draco or meshopt; export it without compression")
    return replace(_placed(_scene(data, "glb", merge_primitives=True)), declared_units="m")


def _3mf(data: bytes) -> Triangles:
    with ZipFile(io.BytesIO(data)) as archive:
        if sum(each.file_size for each in archive.infolist()) > MOST_BYTES:
            raise InputError(f"unpacks to more than {MOST_BYTES:,} bytes, the limit for a mesh file")
        check_count(sum(archive.read(name).count(b"<triangle ") for name in archive.namelist()))
    scene = _scene(data, "3mf")
    mesh, unit = _placed(scene), unit_symbol(scene.units or "mm")
    unit, factor = ODD_UNITS.get(unit, (unit, 1.0))
    return replace(mesh, vertices=mesh.vertices * factor, declared_units=unit)


def _step(data: bytes) -> Triangles:
    mesh, unit = _glb(step_file.as_glb(data)), step_file.length_unit(data)
    return replace(mesh, vertices=mesh.vertices * (MM_PER_UNIT["m"] / MM_PER_UNIT[unit]), declared_units=unit)


READERS: dict[str, Callable[[bytes], Triangles]] = {
    ".stl": _stl,
    ".obj": read_obj,
    ".ply": _ply,
    ".glb": _glb,
    ".3mf": _3mf,
    ".step": _step,
    ".stp": _step,
}


def _scene(data: bytes, kind: str, **options: bool) -> trimesh.Scene:
    return trimesh.load_scene(io.BytesIO(data), file_type=kind, process=False, skip_materials=True, **options)


def _placed(scene: trimesh.Scene) -> Triangles:
    """Each object where the file puts it, in the order of their names."""
    nodes = ((str(node), *scene.graph[node]) for node in sorted(scene.graph.nodes_geometry, key=str))
    found = [(name, to, mesh) for name, to, key in nodes if isinstance(mesh := scene.geometry[key], trimesh.Trimesh)]
    counts = [len(mesh.faces) for *_, mesh in found]
    check_count(sum(counts))
    if not sum(counts):
        return Triangles.none()
    vertices, faces = trimesh.util.append_faces(
        [trimesh.transform_points(mesh.vertices, to) for _, to, mesh in found], [mesh.faces for *_, mesh in found]
    )
    return Triangles(vertices, faces, np.repeat(np.arange(len(found)), counts), [name for name, *_ in found])
