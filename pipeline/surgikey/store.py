"""Folders of results, named by a hash of what went into them. Locking, resuming and reuse are all here.

A folder is built as NAME.partial and renamed when whole, so a half-made one is never taken for it. One whose files have
since been changed or lost is moved to NAME.changed, and built again.
"""

import errno
import hashlib
import json
import os
import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from surgikey import contents
from surgikey.contents import RESUME, SCRATCH
from surgikey.errors import DISK_FULL, InputError

LOCKS = ".locks"
LOGS = "logs"
ANSWERS = ".answers"
PARTIAL = ".partial"
CHANGED = ".changed"
KEY_DIGITS = 12
BLOCK_BYTES = 4096
"""What even a small file takes on most disks."""
ESTIMATE_SLACK = 2
"""Work is refused only where its estimated size is this many times the free space."""
Build = Callable[[Path], None]


@dataclass(frozen=True)
class Step:
    """A folder that may not be there yet, and how to fill it."""

    folder: Path
    build: Build
    """It finds what a killed run had written, and two folders that are not kept: SCRATCH, which is empty, and RESUME,
    which outlives a kill."""
    needs: tuple[Step, ...]
    size_bytes: int
    """An estimate, without files that are shared by link."""
    audited: set[Path]
    """The store's folders that were found whole."""
    scratch_bytes: int = 0
    pieces: tuple[Build, ...] = ()
    """Parts of `build`'s work that several processes can do ahead of it, each a part of its own."""

    @property
    def stage(self) -> str:
        return self.folder.parent.name

    @property
    def done(self) -> bool:
        if self.folder not in self.audited and contents.audit(self.folder).whole:
            self.audited.add(self.folder)
        return self.folder in self.audited

    @property
    def partial(self) -> Path:
        return self.folder.with_name(self.folder.name + PARTIAL)

    def unstarted_bytes(self) -> int:
        """Of it and the steps that it still needs."""
        own = 0 if self.folder.exists() or self.partial.exists() else self.size_bytes
        return 0 if self.done else own + sum(need.unstarted_bytes() for need in self.needs if not need.needs)


@dataclass(frozen=True)
class Store:
    """It checks each folder once, so it serves one command."""

    root: Path
    note: Callable[[str], None] = lambda message: None
    met: dict[Path, None] = field(default_factory=dict)
    """The folders that were asked for, in order, without those that were only needed to make them."""
    _noted: set[Path] = field(default_factory=set)
    _audited: set[Path] = field(default_factory=set)

    def step(self, stage: str, label: str, inputs: Mapping[str, Any], build: Build, size_bytes: int = 0) -> Step:
        """A step or folder among `inputs` stands for its name, which holds its own hash. Nothing is written."""
        needs = []

        def named(value: Step | Path) -> str:
            if isinstance(value, Path):
                return value.name
            needs.append(value)
            return value.folder.name

        key = hashlib.sha256(json.dumps(inputs, sort_keys=True, default=named).encode()).hexdigest()
        folder = self.root / stage / f"{safe_name(label)}-{key[:KEY_DIGITS]}"
        return Step(folder, build, tuple(needs), size_bytes, self._audited)

    def make(self, step: Step) -> Path:
        """The finished folder. If there is none it is built, after the steps that it needs."""
        self._make(step)
        self.met[step.folder] = None
        return step.folder

    def _make(self, step: Step) -> None:
        if not step.done:
            self._check_room(step)
            for need in step.needs:
                self._make(need)
            with self._locked(step, "whole", *range(len(step.pieces))):
                if not step.done:
                    (self._rebuild if step.folder.exists() else _build)(step)
                    self._noted.add(step.folder)
                    self._audited.add(step.folder)
        if step.folder not in self._noted:
            self._noted.add(step.folder)
            self.note(f"Reused {step.folder}")
            with suppress(OSError):
                contents.adopt(step.folder)

    def make_piece(self, step: Step, number: int) -> None:
        with self._locked(step, number):
            if not step.folder.exists():
                step.pieces[number](step.partial)

    def free_bytes(self) -> int:
        return shutil.disk_usage(next(path for path in (self.root, *self.root.parents) if path.exists())).free

    def _check_room(self, step: Step) -> None:
        if (needed := step.unstarted_bytes()) > ESTIMATE_SLACK * (free := self.free_bytes()):
            raise OSError(errno.ENOSPC, f"About {needed / 1e6:,.0f} MB are needed, and {free / 1e6:,.0f} MB are free")

    def _rebuild(self, step: Step) -> None:
        """What was there is kept: a changed file may be the user's work, and a new training gives other weights."""
        found, name = contents.audit(step.folder), step.folder.name + CHANGED
        aside = next(path for n in count(1) if not (path := step.folder.with_name(f"{name}-{n}")).exists())
        if faults := [*(f"{each} has changed" for each in found.changed), *(f"{e} is gone" for e in found.missing)]:
            more = f", and {len(faults) - 1} more files" if len(faults) > 1 else ""
            self.note(f"In {step.folder}, {faults[0]}{more}; it is made again")
        if step.pieces:
            contents.share_files(step.folder, step.partial)
        step.folder.rename(aside)
        _build(step)
        for each in found.foreign:
            if not (step.folder / each).exists():
                (step.folder / each).parent.mkdir(parents=True, exist_ok=True)
                (aside / each).rename(step.folder / each)
        if contents.is_same(aside, step.folder, found.intact):
            contents.erase(aside, found.intact)
        if aside.exists():
            self.note(f"What was there and differs is kept in {aside}")

    @contextmanager
    def _locked(self, step: Step, *parts: str | int) -> Iterator[None]:
        from filelock import FileLock, Timeout

        with ExitStack() as held:
            with in_output_folder(self.root):
                (self.root / LOCKS).mkdir(parents=True, exist_ok=True)
                step.folder.parent.mkdir(exist_ok=True)
                for part in parts:
                    lock = FileLock(self.root / LOCKS / f"{step.stage}-{step.folder.name}-{part}")
                    try:
                        held.enter_context(lock.acquire(timeout=0))
                    except Timeout:
                        self.note(f"Waiting for another run that is making {step.folder}")
                        held.enter_context(lock.acquire())
            # NFS remembers that a folder was missing until its parent is opened, and another machine may have made it.
            os.scandir(step.folder.parent).close()
            yield


@contextmanager
def unless_in_use(root: Path, stage: str, name: str) -> Iterator[None]:
    """Hold all the locks of a folder. It is refused while a run is making it."""
    from filelock import FileLock, Timeout

    with ExitStack() as held:
        with in_output_folder(root):
            for path in {root / LOCKS / f"{stage}-{name}-whole", *(root / LOCKS).glob(f"{stage}-{name}-*")}:
                try:
                    held.enter_context(FileLock(path, timeout=0))
                except Timeout as error:
                    raise InputError(f"{stage}/{name} is being made by another run; nothing was removed") from error
        yield


@contextmanager
def in_output_folder(root: Path) -> Iterator[None]:
    """For the first writes of a piece of work: if those fail, the folder was a wrong choice."""
    try:
        yield
    except OSError as error:
        if error.errno in DISK_FULL:
            raise
        raise InputError(f"cannot write to the output folder {root}: {error.strerror}") from error


def safe_name(label: str) -> str:
    return re.sub(r"[^\w-]+", "_", label).strip("_-")[:48]


def _build(step: Step) -> None:
    partial = step.partial
    shutil.rmtree(partial / SCRATCH, ignore_errors=True)
    with in_output_folder(partial.parents[1]):
        (partial / SCRATCH).mkdir(parents=True, exist_ok=True)
        (partial / RESUME).mkdir(exist_ok=True)
    try:
        step.build(partial)
    finally:
        shutil.rmtree(partial / SCRATCH, ignore_errors=True)
    contents.finish(partial, [need.folder for need in step.needs])
    shutil.rmtree(partial / RESUME)
    partial.rename(step.folder)
