"""Read labels from surgikey's CSV, DeepLabCut's CSV or RMIT text, as people and spreadsheets save them."""

import csv
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import islice
from operator import itemgetter
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np

from surgikey.errors import InputError
from surgikey.progress import Progress
from surgikey.table import FORMULA_STARTS
from surgikey.tracking.labels import NOWHERE, Labels, number_in
from surgikey.typed import as_number

MOST_BYTES = 500_000_000
MOST_POINTS = 64
HEADER_WITHIN = 20
"""Lines. Titles and blank rows may come before the header."""
COLUMNS = ("frame", "point", "x", "y")
RMIT_POINTS = ("shaft", "joint", "tip_a", "tip_b")
LIKELY = 0.6
"""DeepLabCut's own cut-off for its predictions."""
BLANK = ("", "nan", "na", "n/a", "#n/a", "none", "null", "-")
FRAME = re.compile(r"\d{1,15}([.,](0|00|0{4,}))?|\d([.,]\d+)?[eE]\+?[01]?\d")
"""In 1.000 the mark may be for thousands."""
Rows = Iterator[tuple[int, list[str]]]


class _Mark(NamedTuple):
    line: int
    frame: int
    tool: str
    point: str
    place: complex
    image: str | None = None


class _Mistake(Exception):
    """In one line of a file."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")


def read_labels(path: Path) -> Labels:
    if not path.is_file():
        raise InputError(f"{path} is a folder; name a file of labels" if path.is_dir() else f"{path} does not exist")
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path} is larger than {MOST_BYTES:,} bytes, the limit for a file of labels")
    try:
        return _recognised(path, unicodedata.normalize("NFC", path.read_text("utf-8-sig")).splitlines(keepends=True))
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not text in UTF-8; save the labels as 'CSV UTF-8'") from error
    except (_Mistake, csv.Error) as error:
        raise InputError(f"{path}, {error}") from error


def counted_labels(path: Path, first: int | None, files: Sequence[Path], progress: Progress) -> Labels:
    read = read_labels(path)
    labels = read.counted(first, files)
    if first is None and min(read.frames) != min(labels.frames):
        progress.note(f"Frame {min(read.frames)} of {path} is taken for frame {min(labels.frames)}; see --first-frame")
    return labels


def _recognised(path: Path, lines: list[str]) -> Labels:
    for start, line in enumerate(lines[:HEADER_WITHIN]):
        for delimiter in ",;\t":
            cells = [
                cell.strip().lower()
                for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            ]
            if set(COLUMNS) <= set(cells):
                return _gathered(path, _own(cells, _rows(lines, start + 1, delimiter), delimiter))
            if len(lacking := set(COLUMNS) - set(cells)) == 1:
                _check_spelling(start + 1, cells, lacking.pop())
            if len(cells) > 2 and cells[0] in ("scorer", "individuals", "bodyparts"):
                return _gathered(path, _deeplabcut(_rows(lines, start, delimiter), delimiter))
        if re.fullmatch(r"\s*\d+(\s+-?\d[\d.,]*){8}\s*", line):
            labels = _gathered(path, _rmit([(number, each.split()) for number, each in enumerate(lines, 1)][start:]))
            # The published files list every frame, by the number of its image.
            return replace(labels, first=min(labels.frames))
    raise InputError(
        f"{path} holds no labels that surgikey knows: a CSV file with the columns frame, tool, point, x and y, "
        "DeepLabCut's CSV file, or RMIT text with nine numbers to a line"
    )


def _check_spelling(line: int, header: list[str], lacking: str) -> None:
    if near := get_close_matches(lacking, [name for name in header if name not in COLUMNS], 1, 0.75):
        raise _Mistake(line, f"unknown column '{near[0]}'. Did you mean '{lacking}'?")


def _rows(lines: list[str], start: int, delimiter: str) -> Rows:
    reader = csv.reader(islice(lines, start, None), delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        if any(cells := [cell.strip() for cell in row]):
            yield start + reader.line_num, cells


def _own(header: list[str], rows: Rows, delimiter: str) -> Iterator[_Mark]:
    if repeated := [name for name in (*COLUMNS, "tool") if header.count(name) > 1]:
        raise _Mistake(1, f"the header has the column '{repeated[0]}' twice")
    if "tool" not in header:
        _check_spelling(1, header, "tool")
    blanks, width = [""] * (len(header) + 1), len(header)
    columns = itemgetter(*(header.index(name) if name in header else width for name in (*COLUMNS, "tool")))
    for line, cells in rows:
        if any(cells[width:]):
            raise _Mistake(line, "more cells than the header has; with decimal commas, separate cells by semicolons")
        frame, point, x, y, tool = columns(cells + blanks)
        if frame.lower() == "frame":
            continue
        place = _place(line, x, y, delimiter)
        if not point and not math.isnan(place.real):
            raise _Mistake(line, "the point has no name")
        yield _Mark(line, _frame(line, frame), tool.casefold(), point, place)


def _deeplabcut(rows: Rows, delimiter: str) -> Iterator[_Mark]:
    heads: dict[str, list[str]] = {}
    for _, cells in rows:
        heads[cells[0].lower()] = cells
        if "coords" in heads:
            break
    coords = [each.lower() for each in heads.get("coords", [])]
    columns = [column for column in range(len(coords)) if coords[column : column + 2] == ["x", "y"]]
    if not columns or any(
        len(heads.get(name, coords[:1])) <= columns[-1] for name in {"bodyparts", *heads} - {"scorer"}
    ):
        raise _Mistake(1, "DeepLabCut's header needs a row of bodyparts, and a row of coords with x and y")
    for line, cells in rows:
        cells += [""] * len(coords)
        index = [cell for cell in cells[: columns[0]] if cell] or [""]
        image = None if index[-1].isdecimal() else PureWindowsPath(index[-1]).stem
        if (frame := number_in(image or index[-1])) is None:
            raise _Mistake(line, f"'{index[-1]}' has no frame number in it")
        for column in columns:
            tool = heads["individuals"][column] if "individuals" in heads else ""
            place = _place(line, cells[column], cells[column + 1], delimiter)
            doubted = coords[column + 2 : column + 3] == ["likelihood"] and _number(line, cells[column + 2]) < LIKELY
            # A row without points was not labelled. `single` holds the points that belong to no individual.
            if not (math.isnan(place.real) or doubted or tool == "single"):
                yield _Mark(line, frame, tool, heads["bodyparts"][column], place, image)


def _rmit(rows: list[tuple[int, list[str]]]) -> Iterator[_Mark]:
    marks = []
    for line, cells in (row for row in rows if row[1]):
        if len(cells) != 1 + 2 * len(RMIT_POINTS):
            raise _Mistake(line, f"{len(cells)} numbers, where RMIT text has nine")
        for name, y, x in zip(RMIT_POINTS, cells[1::2], cells[2::2], strict=True):
            marks.append(_Mark(line, _frame(line, cells[0]), str(line), name, _place(line, x, y) or NOWHERE, ""))
    # The laparoscopic files give their one point four times.
    places = np.reshape([mark.place for mark in marks], (-1, len(RMIT_POINTS)))
    single = not (abs(places - places[:, :1]) > 0).any()
    return (mark for mark in marks if mark.point == "joint" or not single)


def _number(line: int, cell: str, delimiter: str = "") -> float:
    if cell.lower() in BLANK:
        return math.nan
    if delimiter == "," and "," in cell and re.fullmatch(r"[1-9],\d{3}", cell):
        raise _Mistake(line, f"'{cell}' may have a decimal comma or one for thousands; write it without")
    try:
        if abs(value := as_number(cell)) < 1e9:
            return value
    except ValueError:
        pass
    raise _Mistake(line, f"'{cell}' is not a number")


def _place(line: int, x: str, y: str, delimiter: str = "") -> complex:
    place = complex(_number(line, x, delimiter), _number(line, y, delimiter))
    if math.isnan(place.real) != math.isnan(place.imag):
        raise _Mistake(line, "a point has only one of x and y")
    return NOWHERE if place == -1 - 1j else place


def _frame(line: int, cell: str) -> int:
    if not (FRAME.fullmatch(cell) and (number := as_number(cell)).is_integer()):
        raise _Mistake(line, f"the frame '{cell}' is not a plain whole number")
    return int(number)


def _gathered(path: Path, marks: Iterable[_Mark]) -> Labels:
    names: dict[str, str] = {}
    frames: dict[int, dict[str, dict[str, complex]]] = {}
    images: dict[int, str] = {}
    for line, frame, tool, point, place, image in marks:
        point = point[1:] if point[:1] == "'" and point[1:].startswith(FORMULA_STARTS) else point
        tools, key = frames.setdefault(frame, {}), point.casefold()
        if point:
            names.setdefault(key, point)
        if len(names) > MOST_POINTS:
            raise _Mistake(line, f"more than {MOST_POINTS} different points, which is the limit")
        if image is not None:
            images[frame] = image
        if not math.isnan(place.real) and tools.setdefault(tool, {}).setdefault(key, place) != place:
            raise _Mistake(
                line, f"frame {frame} has '{point}' twice; give each tool its own name, and each video its own file"
            )
    if not frames:
        raise InputError(f"{path} has a header but no labels")

    def table(tools: dict[str, dict[str, complex]]) -> np.ndarray:
        places = [[points.get(key, NOWHERE) for key in names] for points in tools.values()]
        return np.array(places, complex).reshape(len(tools), len(names))

    return Labels(path, list(names.values()), {frame: table(tools) for frame, tools in frames.items()}, 0, images)
