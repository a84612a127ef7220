"""Read a mesh file into named objects, and work out its unit of length."""

import codecs
import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import trimesh

from surgikey.config import MM_PER_UNIT
from surgikey.errors import InputError

SUFFIXES = (".stl", ".obj", ".ply", ".glb")
MAX_BYTES = 1_000_000_000
MAX_TRIANGLES = 5_000_000
POSSIBLE_MM = (2, 2000)
# From a suture needle to a long laparoscopic instrument.
PLAUSIBLE_MM = (20, 600)
# Meshes scaled to fit a box of side 1 or 2 are common, and must not pass for small instruments in inches.
SHORTEST_GUESS_MM = 55


@dataclass(frozen=True)
class MeshFile:
    """A file's triangles in its own axes and unit. Face f belongs to the object `names[face_objects[f]]`."""

    vertices: np.ndarray
    faces: np.ndarray
    face_objects: np.ndarray
    names: list[str]
    declared_units: str | None


def read_mesh(path: Path) -> MeshFile:
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"{path} is not a kind of mesh file that can be read: use {', '.join(SUFFIXES)}")
    if not path.is_file():
        raise InputError(f"mesh file {path} does not exist")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES:,} bytes, the limit for a mesh file")
    try:
        objects = _load_objects(path)
    except Exception as error:  # trimesh's parsers raise whatever a damaged file happens to cause
        raise InputError(f"{path} cannot be read as {suffix[1:].upper()}; is it damaged? ({error})") from error
    if sum(len(mesh.faces) for _, mesh in objects) > MAX_TRIANGLES:
        raise InputError(f"{path} has more than {MAX_TRIANGLES:,} triangles, the limit: simplify it first")
    if not all(np.isfinite(mesh.vertices).all() for _, mesh in objects):
        raise InputError(f"{path} has coordinates that are not numbers")
    objects = [(name, mesh) for name, raw in objects if len((mesh := _cleaned(raw)).faces)]
    if not objects:
        raise InputError(f"{path} holds no triangles: it is empty, cut short, or a point cloud")
    vertices, faces = trimesh.util.append_faces([m.vertices for _, m in objects], [m.faces for _, m in objects])
    face_objects = np.repeat(np.arange(len(objects)), [len(mesh.faces) for _, mesh in objects])
    return MeshFile(vertices, faces, face_objects, [name for name, _ in objects], "m" if suffix == ".glb" else None)


def choose_units(length: float, given: str | None, declared: str | None, path: Path) -> str:
    """The unit of a mesh that is `length` units long: as given, as its file declares, or the only plausible one."""
    length_mm = {unit: length * factor for unit, factor in MM_PER_UNIT.items()}
    possible = [unit for unit, mm in length_mm.items() if POSSIBLE_MM[0] <= mm <= POSSIBLE_MM[1]]
    if given:
        if given not in possible:
            raise InputError(
                f"with units={given}, {path} would be {length_mm[given]:.6g} mm long; "
                f"an instrument must be {POSSIBLE_MM[0]} to {POSSIBLE_MM[1]} mm"
            )
        return given
    # glTF is metres by definition, but exporters often write millimetres into it unchanged.
    if declared and declared in possible:
        return declared
    plausible = [unit for unit, mm in length_mm.items() if PLAUSIBLE_MM[0] <= mm <= PLAUSIBLE_MM[1]]
    if len(plausible) == 1 and length_mm[plausible[0]] >= SHORTEST_GUESS_MM:
        return plausible[0]
    readings = " or ".join(f"{length_mm[unit]:.6g} mm (units={unit})" for unit in plausible or possible or length_mm)
    raise InputError(f"{path} is {length:.6g} units long, which could be {readings}. Say which with --set units=...")


def _load_objects(path: Path) -> list[tuple[str, trimesh.Trimesh]]:
    """Each placed object with its name, in the order of the names."""
    # trimesh would take a byte-order mark for part of the first line, and lose that vertex.
    file = io.BytesIO(path.read_bytes().removeprefix(codecs.BOM_UTF8))
    options = {"process": False, "skip_materials": True, "split_objects": True, "group_material": False}
    scene = trimesh.load_scene(file, file_type=path.suffix.lower()[1:], **options)
    objects = []
    for node in sorted(scene.graph.nodes_geometry, key=str):
        transform, geometry = scene.graph[node]
        mesh = scene.geometry[geometry]
        if isinstance(mesh, trimesh.Trimesh) and len(mesh.faces):
            placed = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False).apply_transform(transform)
            placed.remove_unreferenced_vertices()
            objects.append((str(node), placed))
    return objects


def _cleaned(mesh: trimesh.Trimesh) -> trimesh.Trimesh:
    """The mesh with shared corners joined, as STL never has them, and without doubled or flat triangles."""
    mesh.merge_vertices()
    mesh.update_faces(mesh.unique_faces() & (mesh.area_faces > 0))
    mesh.remove_unreferenced_vertices()
    return mesh
