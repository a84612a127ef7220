"""Folders of results, named by a hash of what went into them. Locking, resuming and reuse are all here.

A folder is built as NAME.partial and renamed when whole, so a finished one never changes and a half-made one is never
taken for it.
"""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from surgikey.errors import InputError

SCRATCH = ".scratch"
RESUME = ".resume"
BLOCK_BYTES = 4096
"""What even a small file takes on most disks."""
Build = Callable[[Path], None]


@dataclass(frozen=True)
class Step:
    """A folder that may not be there yet, and how to fill it."""

    folder: Path
    build: Build
    """It finds what a killed run had written, and two folders that are not kept: SCRATCH, which is empty, and RESUME,
    which outlives a kill."""
    needs: tuple["Step", ...]
    size_bytes: int
    """An estimate, without files that are shared by link."""
    scratch_bytes: int = 0
    pieces: tuple[Build, ...] = ()
    """Parts of `build`'s work that several processes can do ahead of it, each a part of its own."""

    @property
    def stage(self) -> str:
        return self.folder.parent.name

    @property
    def done(self) -> bool:
        return self.folder.is_dir()

    @property
    def partial(self) -> Path:
        return self.folder.with_name(f"{self.folder.name}.partial")


@dataclass(frozen=True)
class Store:
    root: Path
    note: Callable[[str], None] = lambda message: None
    _met: set[Path] = field(default_factory=set)

    def step(self, stage: str, label: str, inputs: Mapping[str, Any], build: Build, size_bytes: int = 0) -> Step:
        """A step or folder among `inputs` stands for its name, which holds its own hash. Nothing is written."""
        needs = []

        def named(value: Step | Path) -> str:
            if isinstance(value, Path):
                return value.name
            needs.append(value)
            return value.folder.name

        key = hashlib.sha256(json.dumps(inputs, sort_keys=True, default=named).encode()).hexdigest()
        return Step(self.root / stage / f"{safe_name(label)}-{key[:12]}", build, tuple(needs), size_bytes)

    def make(self, step: Step) -> Path:
        """The finished folder. If there is none it is built, after the steps that it needs."""
        if not step.done:
            for need in step.needs:
                self.make(need)
            with self._locked(step, "whole", *range(len(step.pieces))):
                if not step.done:
                    _build(step)
                    self._met.add(step.folder)
        if step.folder not in self._met:
            self._met.add(step.folder)
            self.note(f"Reused {step.folder}")
        return step.folder

    def make_piece(self, step: Step, number: int) -> None:
        with self._locked(step, number):
            if not step.done:
                step.pieces[number](step.partial)

    @contextmanager
    def _locked(self, step: Step, *parts: str | int) -> Iterator[None]:
        locks = self.root / ".locks"
        with ExitStack() as held:
            with in_output_folder(self.root):
                locks.mkdir(parents=True, exist_ok=True)
                step.folder.parent.mkdir(exist_ok=True)
                for part in parts:
                    lock = FileLock(locks / f"{step.stage}-{step.folder.name}-{part}")
                    try:
                        held.enter_context(lock.acquire(timeout=0))
                    except Timeout:
                        self.note(f"Waiting for another run that is making {step.folder}")
                        held.enter_context(lock.acquire())
            # NFS remembers that a folder was missing until its parent is opened, and another machine may have made it.
            os.scandir(step.folder.parent).close()
            yield


@contextmanager
def in_output_folder(root: Path) -> Iterator[None]:
    """For the first writes of a piece of work: if those fail, the folder was a wrong choice."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write to the output folder {root}: {error.strerror}") from error


def safe_name(label: str) -> str:
    return re.sub(r"[^\w-]+", "_", label).strip("_-")[:48]


def _build(step: Step) -> None:
    partial = step.partial
    shutil.rmtree(partial / SCRATCH, ignore_errors=True)
    (partial / SCRATCH).mkdir(parents=True, exist_ok=True)
    (partial / RESUME).mkdir(exist_ok=True)
    step.build(partial)
    shutil.rmtree(partial / SCRATCH)
    shutil.rmtree(partial / RESUME)
    partial.rename(step.folder)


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
