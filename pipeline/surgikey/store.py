"""Folders of results, named by a hash of what went into them. Locking, resuming and reuse are all here.

A folder is built as NAME.partial and renamed when whole, so a finished one never changes and a half-made one is never
taken for it.
"""

import hashlib
import json
import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from surgikey.errors import InputError

SCRATCH = ".scratch"
RESUME = ".resume"


@dataclass(frozen=True)
class Store:
    root: Path
    note: Callable[[str], None] = lambda message: None

    def folder(self, stage: str, label: str, inputs: Mapping[str, Any], build: Callable[[Path], None]) -> Path:
        """The finished folder for these inputs; `build` fills it if there is none.

        `build` finds what a killed run had written, and two folders that are not kept: SCRATCH, which is empty, and
        RESUME, which outlives a kill. A folder among `inputs` stands for its name, which holds its own hash.
        """
        key = hashlib.sha256(json.dumps(inputs, sort_keys=True, default=lambda path: path.name).encode()).hexdigest()
        safe_label = re.sub(r"[^\w-]+", "_", label).strip("_-")[:48]
        folder = self.root / stage / f"{safe_label}-{key[:12]}"
        if not folder.is_dir():
            with self._locked(folder):
                if not folder.is_dir():
                    _build(folder, build)
                    return folder
        self.note(f"Reused {folder}")
        return folder

    @contextmanager
    def _locked(self, folder: Path) -> Iterator[None]:
        locks = self.root / ".locks"
        lock = FileLock(locks / f"{folder.parent.name}-{folder.name}")
        try:
            locks.mkdir(parents=True, exist_ok=True)
            folder.parent.mkdir(exist_ok=True)
            lock.acquire(timeout=0)
        except Timeout:
            self.note(f"Waiting for another run that is making {folder}")
            lock.acquire()
        except OSError as error:
            raise InputError(f"cannot write to the output folder {self.root}: {error.strerror}") from error
        try:
            yield
        finally:
            lock.release()


def _build(folder: Path, build: Callable[[Path], None]) -> None:
    partial = folder.with_name(f"{folder.name}.partial")
    shutil.rmtree(partial / SCRATCH, ignore_errors=True)
    (partial / SCRATCH).mkdir(parents=True, exist_ok=True)
    (partial / RESUME).mkdir(exist_ok=True)
    build(partial)
    shutil.rmtree(partial / SCRATCH)
    shutil.rmtree(partial / RESUME)
    partial.rename(folder)


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Yield a draft that becomes `path` when the block ends well, so that a file is either whole or absent."""
    draft = path.with_name(f".{path.name}.draft")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def share(source: Path, target: Path) -> None:
    """Give a stored file a second name: a hard link, or a copy where the disk has no links."""
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    try:
        target.hardlink_to(source)
    except OSError:
        shutil.copyfile(source, target)


def write_json(path: Path, data: object) -> None:
    path.write_text(json.dumps(data, indent=1) + "\n", newline="\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def read_versioned(path: Path, newest_format: int) -> dict[str, Any]:
    """A JSON file that users keep between releases."""
    try:
        data = read_json(path)
        if data["format"] <= newest_format:
            return data
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is missing, damaged or not written by surgikey") from error
    raise InputError(f"{path} has format {data['format']}, from a later release: upgrade surgikey")


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
