"""What the user names as an instrument: a bundled one, a mesh file or a YAML description. No mesh is read here."""

from importlib.resources import files
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator

from surgikey.config import Units
from surgikey.errors import InputError, choices_hint
from surgikey.typed import as_name
from surgikey.yaml_file import Record, UserPath, read_mapping, validate

SymmetryKind = Literal["none", "half_turn", "continuous"]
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
    symmetry: SymmetryKind | None = None
    keypoints: dict[str, Vector] | None = None


def locate(source: str | Path, folder: Path) -> str:
    """A bundled name in its own spelling; a path, taken from `folder`, in full."""
    if as_name(source) in BUNDLED:
        return as_name(source)
    return str(folder / Path(source).expanduser() if Path(source).suffix else source)


def read_description(source: str | Path) -> tuple[Path, Description]:
    """The file that it names, and what that says. A mesh file describes just itself."""
    path = BUNDLED.get(as_name(source), Path(source).expanduser())
    if not path.suffix:
        raise InputError(
            f"unknown instrument '{source}': not a mesh file, a YAML description or a bundled name. "
            + choices_hint(str(source), BUNDLED)
        )
    if path.suffix.lower() not in (".yaml", ".yml"):
        description = Description(mesh=Path(path.name))
    elif path.is_file():
        description = validate(Description, read_mapping(path), str(path))
    else:
        raise InputError(f"instrument description {path} does not exist")
    return path, description
