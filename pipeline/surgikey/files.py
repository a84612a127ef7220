"""Write files so that they are whole or absent, share them, and read those that carry a format number."""

import glob
import hashlib
import json
import os
import shutil
import threading
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from surgikey.errors import InputError

DRAFT = ".draft"


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Yield a draft that becomes `path` when the block ends well. Of two writers at once, the later one wins."""
    # A device or a pipe, such as /dev/stdout, must not be replaced by a file.
    if path.exists() and not path.is_file():
        yield path
        return
    path = path.resolve()
    draft = path.with_name(f"{_draft_stem(path)}.{os.getpid()}.{threading.get_native_id()}{DRAFT}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def prepare_output(path: Path) -> None:
    """Make its folder, or refuse the place before the work is done. A killed run's draft of it is cleared away."""
    import psutil

    nearest = next(each for each in path.absolute().parents if each.exists())
    if not (path.is_char_device() or path.is_fifo() or (nearest.is_dir() and os.access(nearest, os.W_OK))):
        raise InputError(f"cannot write {path}: {nearest} is {'read-only' if nearest.is_dir() else 'not a folder'}")
    path.parent.mkdir(parents=True, exist_ok=True)
    for draft in path.parent.glob(f"{glob.escape(_draft_stem(path))}.[0-9]*.[0-9]*{DRAFT}"):
        if (writer := draft.name.split(".")[-3]).isdecimal() and not psutil.pid_exists(int(writer)):
            draft.unlink(missing_ok=True)


def _draft_stem(path: Path) -> str:
    """Short enough that the longest name leaves room for the rest."""
    return f".{path.name[:50]}"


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


@contextmanager
def versioned(path: Path, newest_format: int) -> Iterator[dict[str, Any]]:
    """A JSON file that users keep between releases. If the block cannot make sense of it, it is damaged."""
    try:
        if (data := read_json(path))["format"] > newest_format:
            raise InputError(f"{path} has format {data['format']}, from a later release: upgrade surgikey")
        yield data
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(f"{path} is missing, damaged or not written by surgikey") from error


def is_whole_zip(path: Path) -> bool:
    """PyTorch's files are ZIP archives, whose checksums it does not look at."""
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.testzip() is None
    except OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile:
        return False


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
