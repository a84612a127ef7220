"""From what the user names (a bundled instrument, a mesh file or a YAML description) to an Instrument."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from surgikey.config import MM_PER_UNIT
from surgikey.errors import InputError, choices_hint
from surgikey.geometry.description_file import HingeDescription, read_description
from surgikey.geometry.hinge import Hinge, opening_axis
from surgikey.geometry.hinge_proposal import with_proposed_hinge
from surgikey.geometry.instrument import Instrument
from surgikey.geometry.mesh_file import choose_units, read_mesh
from surgikey.geometry.triangles import Triangles

ENOUGH_FACES = 100_000
"""For the length by which the unit is chosen."""


def load_instrument(source: str | Path, units: str | None = None) -> Instrument:
    """Load a bundled name, a mesh file or a description. `units` is the setting of that name."""
    path, description = read_description(source)
    if units and description.units not in (None, units):
        raise InputError(f"the setting units={units} contradicts 'units: {description.units}' in {path}")

    mesh_path = path.parent / description.mesh
    mesh, repairs = read_mesh(mesh_path)
    some = mesh.faces[:: 1 + len(mesh.faces) // ENOUGH_FACES]
    unscaled = Instrument(path.stem, mesh.vertices, some, np.zeros(len(mesh.faces), int))
    units = choose_units(unscaled.length_mm, units or description.units, mesh.declared_units, mesh_path)
    scale = MM_PER_UNIT[units]
    tip_mm = None if description.tip is None else np.array(description.tip) * scale
    named_mm = {name: np.array(point) * scale for name, point in (description.keypoints or {}).items()}
    scaled = replace(unscaled, vertices_mm=mesh.vertices * scale, faces=mesh.faces, units=units, repairs=tuple(repairs))
    rigid = replace(scaled, tip_mm=tip_mm, declared_symmetry=description.symmetry, named_mm=named_mm)
    if "hinge" not in description.model_fields_set:
        return with_proposed_hinge(rigid, mesh.face_objects)
    return _hinged(rigid, mesh, description.hinge, path) if description.hinge else rigid


def _hinged(rigid: Instrument, mesh: Triangles, hinge: HingeDescription, path: Path) -> Instrument:
    for name in hinge.parts:
        if name not in mesh.names:
            raise InputError(f"{path}: hinge.parts: the mesh has no object '{name}'. {choices_hint(name, mesh.names)}")
    if hinge.parts[0] == hinge.parts[1]:
        raise InputError(f"{path}: hinge.parts must name two different objects")
    if not any(hinge.axis):
        raise InputError(f"{path}: hinge.axis must not be zero")
    if hinge.range_deg[0] > hinge.range_deg[1]:
        raise InputError(f"{path}: hinge.range_deg must give the smaller angle first")
    object_parts = np.array([hinge.parts.index(name) if name in hinge.parts else 2 for name in mesh.names])
    split = rigid.divided(object_parts[mesh.face_objects])
    point_mm = np.array(hinge.point) * MM_PER_UNIT[rigid.units]
    axis = opening_axis(np.array(hinge.axis), point_mm, split.part_meshes[:2])
    return split.divided(split.face_parts, Hinge(point_mm, axis, hinge.range_deg))
