"""The numbers in a calibration file, by name: OpenCV's YAML, XML or JSON, or ROS `camera_info`."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from surgikey.errors import InputError
from surgikey.typed import as_number, at_semicolons
from surgikey.yaml_file import COMMAS, parse_yaml, read_small

DEEPEST = 3
MOST_NUMBERS = 16


@dataclass(frozen=True)
class Entry:
    where: str
    """The file and the key, for messages."""
    value: Any

    def numbers(self, *counts: int) -> np.ndarray:
        """All its numbers in a row, of which there must be one of `counts`."""
        try:
            numbers = np.array([as_number(each) for each in _words(self.value, DEEPEST)])
        except (ValueError, TypeError) as error:
            raise InputError(f"{self.where} must hold only numbers, written as in 0.5") from error
        if len(numbers) not in counts or not np.isfinite(numbers).all():
            raise InputError(f"{self.where} must hold {' or '.join(map(str, counts))} finite numbers{COMMAS}")
        return numbers


def read_entries(path: Path) -> dict[str, Entry]:
    """Keys are in lower case, without punctuation, and follow those of the sections that they are in."""
    if not path.is_file():
        raise InputError(f"calibration: {path} is not a file")
    data = read_small(path)
    text = "\n".join(data.decode("utf-8-sig", "replace").splitlines())
    if text.lstrip().startswith("<"):
        try:
            tree = _tree(ElementTree.fromstring(data), DEEPEST)
        except ElementTree.ParseError as error:
            raise InputError(f"{path} is not XML: {error}") from error
    else:
        # OpenCV's first line and tags are not standard YAML, and ROS prints one message after another.
        documents = re.sub(r"(?i)%YAML.*|!!opencv-\S+", "", text).split("\n---")
        trees = (parse_yaml(document, str(path)) for document in documents)
        tree = next((each for each in trees if each), None)
    if not isinstance(tree, dict):
        raise InputError(f"{path} is not a calibration: use OpenCV's YAML or XML, or ROS camera_info")
    entries: dict[str, Entry] = {}
    for key, value in _leaves(tree, True):
        if entries.setdefault(re.sub(r"[\W_]", "", key.lower()), Entry(f"{path}: {key}", value)).value != value:
            raise InputError(f"{path}: '{key}' is given twice")
    return entries


def _tree(element: ElementTree.Element, depth: int) -> Any:
    tags = [child.tag for child in element if child.tag != "_"]
    if len(set(tags)) < len(tags):
        raise ElementTree.ParseError(f"'{Counter(tags).most_common(1)[0][0]}' is given twice")
    return {child.tag: _tree(child, depth - 1) for child in element} if len(element) and depth else element.text or ""


def _leaves(tree: dict, top: bool) -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if not isinstance(value, dict):
            yield str(key), value
        elif data := [each for name, each in value.items() if str(name).lower() == "data"]:
            yield str(key), data[0]
        elif top:
            yield from ((f"{key}.{inner}", leaf) for inner, leaf in _leaves(value, False))


def _words(value: Any, depth: int) -> Iterator[Any]:
    if isinstance(value, list) and depth:
        for each in at_semicolons(value)[: MOST_NUMBERS + 1]:
            yield from _words(each, depth - 1)
    else:
        yield from value.replace(";", " ").split() if isinstance(value, str) else [value]
