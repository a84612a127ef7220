"""What surgikey wrote into a stored folder, and whether it is still so.

A finished folder records each file's size and hash. A file is read again only if it is newer than that record.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from surgikey.errors import InputError
from surgikey.files import DRAFT, file_hash, read_json, share, writing

RECORD = ".contents.json"
SCRATCH = ".scratch"
RESUME = ".resume"
HASH_DIGITS = 16
CLUTTER = re.compile(r"(^|/)(\.|Thumbs\.db$|desktop\.ini$)")
"""Hidden files, and what file managers leave."""
UNRECORDED = re.compile(
    rf"""
    (images|masks|labels)/(features|train|val|test|\d+/left|\d+/right)/\d{{6,}}(_left|_right)?\.(png|txt)
    | (truth|annotations)/(features|train|val|test|sequences)\.jsonl?
    | (train|val|test)/\d{{6}}/((rgb|mask|mask_visib)/[\d_]+\.png|scene_(camera|gt|gt_info)\.json)
    | models/(obj_\d+\.ply|models_info\.json)
    | (keypoints|model|tracker|score|camera|test_targets_bop19)\.json | (data|calibration)\.yaml
    | (best|yolo|network|stumps|frequency|model|shape|refinement|refiner|edges)(-\d+)?\.(pt|onnx|npz|ply)
    | (errors|results|training(_(yolo|refiner|edges|tracker)(-\d+)?)?)\.csv
    | (contact_sheet|predictions|keypoints|frequency|regions)\.png | worst_\d\.jpg | \d{{3}}\.mp4
    | report\.html | (epe_[\w-]+|keypoint_errors)\.pdf
    | (training|\w+-[\w-]*-[0-9a-f]{{12}}|instrument-[\w-]*|slurm-\d+)\.log
    | (\{SCRATCH}|\{RESUME})/.* | (.*/)?\..*\{DRAFT}
    """,
    re.VERBOSE,
)
"""The files that are surgikey's where there is no record: in logs, unfinished folders, and those from before 0.7."""


@dataclass(frozen=True)
class Contents:
    """Files by their paths within the folder."""

    intact: dict[str, os.stat_result] = field(default_factory=dict)
    changed: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    foreign: list[str] = field(default_factory=list)
    """Put there by someone else."""

    @property
    def whole(self) -> bool:
        return bool(self.intact) and not (self.changed or self.missing)


def audit(folder: Path) -> Contents:
    present, contents = dict(_walk(folder)), Contents()
    if not (folder / RECORD).exists():
        own = {name: status for name, status in present.items() if UNRECORDED.fullmatch(name)}
        return Contents(own, foreign=[name for name in present if name not in own])
    recorded_ns, recorded = present.pop(RECORD).st_mtime_ns, _recorded(folder)
    contents.missing.extend(name for name in recorded if name not in present)
    for name, status in present.items():
        if name not in recorded:
            (contents.foreign if recorded else contents.changed).append(name)
        elif _is_intact(folder, name, status, recorded[name], recorded_ns):
            contents.intact[name] = status
        else:
            contents.changed.append(name)
    # Copying a store makes its files newer. They need be read only once.
    if contents.whole and any(status.st_mtime_ns > recorded_ns for status in contents.intact.values()):
        with suppress(OSError):
            (folder / RECORD).touch()
    return contents


def has_changed(path: Path) -> bool:
    """Whether a file differs from its folder's record, if that has it."""
    entry = _recorded(path.parent).get(path.name) if path.is_file() else None
    if entry is None:
        return False
    return not _is_intact(path.parent, path.name, path.stat(), entry, (path.parent / RECORD).stat().st_mtime_ns)


def check_unchanged(path: Path) -> None:
    """For a file that would still load, and give wrong answers."""
    if has_changed(path):
        raise InputError(f"{path} is damaged: it has changed since it was written")


def record(folder: Path, names: Iterable[str], sources: Iterable[Path] = ()) -> None:
    """A file that it shares with one of the `sources` is not read again."""
    known: dict[tuple[int, int], tuple[int, str]] = {}
    for source in sources:
        recorded = _recorded(source)
        known |= {(s.st_dev, s.st_ino): recorded[name] for name, s in audit(source).intact.items() if name in recorded}

    def entry(name: str) -> tuple[str, tuple[int, str]]:
        status = (folder / name).stat()
        shared = known.get((status.st_dev, status.st_ino)) if status.st_nlink > 1 else None
        return name, shared or (status.st_size, file_hash(folder / name)[:HASH_DIGITS])

    with writing(folder / RECORD) as draft:
        draft.write_text(json.dumps({"format": 1, "files": dict(map(entry, sorted(names)))}))


def adopt(folder: Path) -> None:
    """Give a folder from before 0.7 its record."""
    if not (folder / RECORD).exists():
        record(folder, audit(folder).intact)


def share_files(source: Path, target: Path) -> None:
    """Those that are as surgikey wrote them."""
    for name in audit(source).intact:
        share(source / name, target / name)


def is_same(folder: Path, other: Path, names: Iterable[str]) -> bool:
    """Whether two folders' records agree on these files."""
    ours, theirs = _recorded(folder), _recorded(other)
    return all(ours.get(name) == theirs.get(name) for name in names)


def finish(folder: Path, sources: Iterable[Path]) -> None:
    """Clear away the drafts that kills have left, and record all else."""
    names = [name for name, _ in _walk(folder)]
    erase(folder, (name for name in names if name.endswith(DRAFT)), prune=False)
    record(folder, (name for name in names if not CLUTTER.search(name)), sources)


def erase(folder: Path, names: Iterable[str], prune: bool = True) -> None:
    """Delete those files. With `prune`, empty folders go too, and the record once nothing else is left."""
    for name in names:
        (folder / name).unlink(missing_ok=True)
    if prune:
        if all(name == RECORD for name, _ in _walk(folder)):
            (folder / RECORD).unlink(missing_ok=True)
        for inner, _, _ in os.walk(folder, topdown=False):
            with suppress(OSError):
                Path(inner).rmdir()


def _recorded(folder: Path) -> dict[str, tuple[int, str]]:
    """Nothing, if the record is missing or damaged."""
    try:
        return {name: (size, digest) for name, (size, digest) in read_json(folder / RECORD)["files"].items()}
    except OSError, ValueError, KeyError, TypeError, AttributeError:
        return {}


def _is_intact(folder: Path, name: str, status: os.stat_result, entry: tuple[int, str], recorded_ns: int) -> bool:
    size, digest = entry
    return status.st_size == size and (status.st_mtime_ns < recorded_ns or file_hash(folder / name).startswith(digest))


def _walk(folder: Path | str, within: str = "") -> Iterator[tuple[str, os.stat_result]]:
    """Links to folders are not followed. What another run renames or deletes meanwhile is left out."""
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from _walk(entry.path, f"{within}{entry.name}/")
            else:
                with suppress(FileNotFoundError):
                    yield within + entry.name, entry.stat()
