"""CSV files that are safe to open in a spreadsheet."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from surgikey.errors import InputError
from surgikey.files import prepare_output, writing

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Precise(float):
    """A number that needs more than the usual four decimals."""


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Stream rows into `path`. An older file of that name stays until the new one is whole."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a CSV file")
    prepare_output(path)
    with writing(path) as draft, draft.open("w", newline="", encoding="utf-8", errors="surrogateescape") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows([_cell(value) for value in row] for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.{8 if isinstance(value, Precise) else 4}f}"
    if isinstance(value, Path | str) and str(value).startswith(FORMULA_STARTS):
        return f"./{value}" if isinstance(value, Path) else f"'{value}"
    return value
