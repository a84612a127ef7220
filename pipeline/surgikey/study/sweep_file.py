"""A sweep file, checked and spelt out."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from math import prod
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, AliasChoices, BeforeValidator, Field

from surgikey.config import PATH_SETTINGS, PRESETS, SWEEPS, Settings, dotted, is_section, load_settings
from surgikey.errors import InputError, choices_hint
from surgikey.geometry.description import load_instrument
from surgikey.geometry.description_file import BUNDLED, locate
from surgikey.stages.run import checked_detector, checked_nkp
from surgikey.typed import at_semicolons
from surgikey.yaml_file import Record, read_mapping, validate, with_slashes

MOST_RUNS = 1000
"""Each adds about 0.3 MB to the report."""


def _listed(value: object) -> list:
    return value if isinstance(value, list) else [] if value is None else [value]


def _words(value: object) -> list:
    """`7, 10` without brackets is a list too, but a file's name may have a comma in it."""
    if isinstance(value, str) and not Path(value).suffix:
        value = value.split(",")
    return [each.strip() if isinstance(each, str) else each for each in at_semicolons(_listed(value))]


def _with_unit(memory: str) -> str:
    if not re.fullmatch(r"\d+(\.\d+)? ?[MGT](i?B)?", memory, re.IGNORECASE):
        raise ValueError("give a number and a unit, as in 16GB")
    return memory


Word = Annotated[str, Field(pattern=r"^[\w.,:+-]+$")]
"""It goes into a shell script as it is."""


class Slurm(Record):
    """One Slurm job is one Dask worker, which does one thing at a time."""

    jobs: int = Field(default=4, ge=1, le=1000)
    cores: int = Field(default=4, ge=1, le=256)
    memory: Annotated[str, AfterValidator(_with_unit)] = "16GB"
    gpus: int = Field(default=0, ge=0, le=1)
    walltime: Word = "04:00:00"
    queue: Word | None = Field(default=None, validation_alias=AliasChoices("queue", "partition"))
    account: Word | None = None
    interface: Word | None = None
    directives: Annotated[list[str], BeforeValidator(_listed)] = Field(default_factory=list)
    prologue: Annotated[list[str], BeforeValidator(_listed)] = Field(default_factory=list)


class SweepFile(Record):
    config: str = "default"
    instruments: Annotated[list[str], BeforeValidator(_words), Field(min_length=1)]
    nkp: Annotated[list[int], BeforeValidator(_words), Field(min_length=1)] = Field(default_factory=lambda: [15])
    detectors: Annotated[list[str], BeforeValidator(_words), Field(min_length=1)] = Field(
        default_factory=lambda: ["sift"]
    )
    set: dict[str, Any] | None = None
    grid: dict[str, Any] | None = None
    slurm: Annotated[Slurm | None, BeforeValidator(lambda value: value or {})] = None


@dataclass(frozen=True)
class Sweep:
    name: str
    sources: list[str]
    counts: list[int]
    detectors: list[str]
    settings: dict[Settings, dict[str, Any]]
    """Each point of the grid, and the values that it gives the grid's keys."""
    slurm: Slurm | None


def read_sweep(file: str | Path, config: str | Path | None, changes: Mapping[str, Any] | None) -> Sweep:
    """`config` and `changes` come from the command line, and overrule the file."""
    path = SWEEPS.get(str(file), Path(file).expanduser())
    if not path.is_file():
        what = "is a preset of settings, not a sweep file" if str(file) in PRESETS else "does not exist"
        raise InputError(f"'{file}' {what}. Name a YAML file or a bundled sweep. {choices_hint(str(file), SWEEPS)}")
    written = validate(SweepFile, read_mapping(path), str(path))
    try:
        return _spelt_out(written, path, config, dotted(changes or {}, "settings"))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _spelt_out(written: SweepFile, path: Path, config: str | Path | None, changes: dict[str, Any]) -> Sweep:
    folder = path.absolute().parent
    fixed = dotted(written.set or {}, "set")
    varied = dotted(written.grid or {}, "grid")
    grid = {key: _grid_values(key, values) for key, values in varied.items() if key not in changes}
    if both := fixed.keys() & grid.keys():
        raise InputError(f"{min(both)} is under both 'set' and 'grid'")
    sources = list(dict.fromkeys(locate(with_slashes(source), folder) for source in written.instruments))
    for source in sources:
        if source not in BUNDLED and not Path(source).is_file():
            load_instrument(source)  # for its message on a misspelt name or a missing file
    counts = list(dict.fromkeys(map(checked_nkp, written.nkp)))
    detectors = list(dict.fromkeys(map(checked_detector, written.detectors)))
    if (count := len(sources) * len(counts) * len(detectors) * prod(map(len, grid.values()))) > MOST_RUNS:
        raise InputError(f"it asks for {count:,} runs, and the limit is {MOST_RUNS:,}; split it into several files")

    base = config or _config_beside(written.config, folder)
    points: dict[Settings, dict[str, Any]] = {}
    for values in product(*grid.values()):
        chosen = fixed | dict(zip(grid, values, strict=True))
        chosen |= {
            key: folder / Path(with_slashes(str(chosen[key]))).expanduser() for key in PATH_SETTINGS if chosen.get(key)
        }
        settings = load_settings(base, chosen | changes)
        if settings.train.weights and not settings.train.weights.is_file():
            raise InputError(f"train.weights: {settings.train.weights} does not exist")
        points[settings] = {key: attrgetter(key)(settings) for key in grid}
    return Sweep(path.stem, sources, counts, detectors, points, written.slurm)


def _config_beside(config: str, folder: Path) -> str | Path:
    """What is not a file is left as it was typed, for the message about it."""
    path = folder / Path(with_slashes(config)).expanduser()
    return path if config.lower() not in PRESETS and (path.suffix or path.is_file()) else config


def _grid_values(key: str, values: object) -> list[Any]:
    if not (listed := _words(values)):
        raise InputError(f"grid: {key} has no values")
    if is_section(key):
        raise InputError(f"grid: list the values of single settings, as in 'train.epochs: [10, 20]', not of '{key}'")
    return listed
