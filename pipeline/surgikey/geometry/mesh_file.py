"""Read a mesh file into named objects, and work out its unit of length."""

import codecs
from pathlib import Path

import numpy as np

from surgikey.config import MM_PER_UNIT
from surgikey.errors import InputError
from surgikey.geometry.mesh_formats import MOST_BYTES, READERS
from surgikey.geometry.repair import repaired
from surgikey.geometry.triangles import Triangles

FARTHEST = 1e10
POSSIBLE_MM = (2, 2000)
# From a suture needle to a long laparoscopic instrument.
PLAUSIBLE_MM = (20, 600)
# Meshes scaled to fit a box of side 1 or 2 are common, and must not pass for small instruments in inches.
SHORTEST_GUESS_MM = 55


def read_mesh(path: Path) -> tuple[Triangles, list[str]]:
    """The mended mesh, and what was done to it."""
    suffix = path.suffix.lower()
    if suffix not in READERS:
        raise InputError(f"{path} is not a kind of mesh file that can be read: use {', '.join(READERS)}")
    if not path.is_file():
        raise InputError(f"mesh file {path} does not exist")
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path} is larger than {MOST_BYTES:,} bytes, the limit for a mesh file")
    data = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    try:
        mesh = READERS[suffix](data)
        corners = mesh.vertices[np.bincount(mesh.faces.ravel(), minlength=len(mesh.vertices)) > 0]
    except InputError as error:
        raise InputError(f"{path} {error}") from error
    except Exception as error:  # the parsers raise whatever a damaged file happens to cause
        raise InputError(f"{path} cannot be read as {suffix[1:].upper()}; is it cut short? ({error})") from error
    if not (np.abs(corners) < FARTHEST).all():
        raise InputError(f"{path} has coordinates that are not numbers, or are beyond {FARTHEST:g}")
    mesh, repairs = repaired(mesh) if len(mesh.faces) else (mesh, [])
    if not len(mesh.faces):
        raise InputError(f"{path} holds no triangles: it is empty, cut short, or a point cloud")
    return mesh, repairs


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
