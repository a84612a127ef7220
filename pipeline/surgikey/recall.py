"""Give a command's answer again, while nothing has changed that it came from.

Finding out from the stages that all is done would mean importing them and reading the mesh, which takes seconds. A
question here names all that could change those stages' folders; where it is new, the stages decide.
"""

import hashlib
import json
import os
import platform
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from surgikey.config import PATH_SETTINGS, Settings
from surgikey.contents import RECORD, audit
from surgikey.files import file_hash, read_json, writing
from surgikey.geometry.description_file import read_description
from surgikey.progress import Progress
from surgikey.store import ANSWERS

OWN = (".py", ".obj", ".yaml", ".lock")
PACKAGES = ("surgikey", "surgikey.blender_scripts", "surgikey.meshes")


@dataclass(frozen=True)
class Question[R]:
    path: Path
    kind: type[R]

    @classmethod
    def of(
        cls, kind: type[R], sources: Sequence[str | Path], settings: Settings, options: Mapping[str, Any], root: Path
    ) -> Question[R]:
        named = [(path, path.parent / described.mesh) for path, described in map(read_description, sources)]
        inputs = [path for paths in named for path in paths]
        inputs += filter(None, (attrgetter(key)(settings) for key in PATH_SETTINGS))
        # A shared folder may be seen from machines with other GPUs.
        machine = platform.node(), os.environ.get("CUDA_VISIBLE_DEVICES")
        states = [(path.absolute(), _state(path)) for path in _with_contents(inputs)], _program()
        question = json.dumps([kind.__name__, root, settings.model_dump(), options, machine, states], default=str)
        return cls(root / ANSWERS / f"{hashlib.sha256(question.encode()).hexdigest()[:32]}.json", kind)

    def recall(self, progress: Progress) -> R | None:
        with suppress(OSError, ValueError, LookupError, TypeError):
            known = read_json(self.path)
            folders = {Path(folder): digest for folder, digest in known["folders"]}
            if all(file_hash(each / RECORD) == digest and audit(each).whole for each, digest in folders.items()):
                answer = TypeAdapter(self.kind).validate_python(known["answer"])
                for note in (*known["notes"], *(f"Reused {folder}" for folder in folders)):
                    progress.note(note)
                return answer
        return None

    def remember(self, answer: R, notes: list[str], folders: Sequence[Path]) -> None:
        """Unless the output folder is read-only, or full."""
        with suppress(OSError):
            recorded = [(folder, file_hash(folder / RECORD)) for folder in folders]
            self.path.parent.mkdir(exist_ok=True)
            with writing(self.path) as draft:
                draft.write_text(json.dumps({"answer": vars(answer), "notes": notes, "folders": recorded}, default=str))


def _state(path: Path) -> tuple[int, ...] | None:
    """The time of the last change cannot be set back, as that of the last modification can."""
    with suppress(OSError):
        status = path.stat()
        return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
    return None


def _with_contents(paths: list[Path]) -> Iterator[Path]:
    for path in paths:
        yield from sorted(path.iterdir()) if path.is_dir() else [path]


@cache
def _program() -> list[tuple[int, ...] | None]:
    folders = [Path(import_module(package).__path__[0]) for package in PACKAGES]
    own = sorted(path for folder in folders for path in folder.rglob("*.*") if path.suffix in OWN)
    # This folder changes when any library is installed or upgraded.
    libraries = Path(import_module("pydantic").__path__[0]).parent
    return [_state(path) for path in (*own, libraries)]
