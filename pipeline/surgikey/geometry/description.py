"""From what the user names (a bundled instrument, a mesh file or a YAML description) to an Instrument."""

from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import BeforeValidator

from surgikey.config import MM_PER_UNIT, Units
from surgikey.errors import InputError, choices_hint
from surgikey.geometry.hinge import Hinge, opening_axis
from surgikey.geometry.hinge_proposal import with_proposed_hinge
from surgikey.geometry.instrument import Instrument, SymmetryKind
from surgikey.geometry.mesh_file import choose_units, read_mesh
from surgikey.geometry.triangles import Triangles
from surgikey.typed import as_name
from surgikey.yaml_file import Record, UserPath, read_mapping, validate

BUNDLED = {path.stem: path for path in sorted(Path(str(files("surgikey.meshes"))).glob("*.yaml"))}
Vector = tuple[float, float, float]


class HingeDescription(Record):
    parts: tuple[str, str]
    point: Vector
    axis: Vector
    range_deg: tuple[float, float] = (0, 30)


def _none_if_denied(value: object) -> object:
    return None if isinstance(value, str) and as_name(value) in ("none", "no", "false") else value


class Description(Record):
    """Coordinates are the mesh file's own."""

    mesh: UserPath
    units: Units | None = None
    tip: Vector | None = None
    hinge: Annotated[HingeDescription | None, BeforeValidator(_none_if_denied)] = None
    """Left out, it is sought in the mesh."""
    symmetry: Annotated[SymmetryKind, BeforeValidator(as_name)] | None = None
    keypoints: dict[str, Vector] | None = None


def locate(source: str | Path, folder: Path) -> str:
    """A bundled name in its own spelling; a path, taken from `folder`, in full."""
    if as_name(source) in BUNDLED:
        return as_name(source)
    return str(folder / Path(source).expanduser() if Path(source).suffix else source)


def load_instrument(source: str | Path, units: str | None = None) -> Instrument:
    """Load a bundled name, a mesh file or a description. `units` is the setting of that name."""
    path = BUNDLED.get(as_name(source), Path(source).expanduser())
    if not path.suffix:
        raise InputError(
            f"unknown instrument '{source}': not a mesh file, a YAML description or a bundled name. "
            + choices_hint(str(source), BUNDLED)
        )
    if path.suffix.lower() not in (".yaml", ".yml"):
        description = Description(mesh=path.absolute())
    elif path.is_file():
        description = validate(Description, read_mapping(path), str(path))
    else:
        raise InputError(f"instrument description {path} does not exist")
    if units and description.units not in (None, units):
        raise InputError(f"the setting units={units} contradicts 'units: {description.units}' in {path}")

    mesh_path = path.parent / description.mesh
    mesh, repairs = read_mesh(mesh_path)
    unscaled = Instrument(path.stem, mesh.vertices, mesh.faces, np.zeros(len(mesh.faces), int))
    units = choose_units(unscaled.length_mm, units or description.units, mesh.declared_units, mesh_path)
    scale = MM_PER_UNIT[units]
    tip_mm = None if description.tip is None else np.array(description.tip) * scale
    named_mm = {name: np.array(point) * scale for name, point in (description.keypoints or {}).items()}
    scaled = replace(unscaled, vertices_mm=mesh.vertices * scale, units=units, repairs=tuple(repairs))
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
    split = replace(rigid, face_parts=object_parts[mesh.face_objects])
    point_mm = np.array(hinge.point) * MM_PER_UNIT[rigid.units]
    axis = opening_axis(np.array(hinge.axis), point_mm, split.part_meshes[:2])
    return replace(split, hinge=Hinge(point_mm, axis, hinge.range_deg))
