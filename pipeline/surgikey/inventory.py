"""List what an output folder holds, and remove what the user chooses. Only files that surgikey wrote are deleted."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from fnmatch import fnmatchcase
from pathlib import Path

from surgikey import contents
from surgikey.contents import RECORD, RESUME, Contents
from surgikey.errors import InputError, choices_hint
from surgikey.results import Inventory, Removal, Stored
from surgikey.store import ANSWERS, CHANGED, KEY_DIGITS, LOCKS, LOGS, PARTIAL, unless_in_use

NAME = re.compile(rf"(?P<step>[\w-]*-[0-9a-f]{{{KEY_DIGITS}}})(?P<ending>\{PARTIAL}|\{CHANGED}-\d+)?")
UNRECORDED_STAGES = (
    *("renders", "frequency", "keypoints", "datasets", "coco", "bop", "sequences"),
    *("refinements", "models", "scores", "reports", "exports", "trackers"),
)
"""Whose folders are surgikey's even without a record."""
STATES = ("finished", "unfinished", "changed")


@dataclass(frozen=True)
class _Folder:
    stored: Stored
    contents: Contents

    def is_called(self, word: str) -> bool:
        stored, path = self.stored, Path(word).expanduser()
        names = stored.name, stored.path.name, stored.name.partition("/")[0]
        return (
            word == stored.state
            or any(fnmatchcase(name, word.rstrip("/")) for name in names)
            or ("/" in word and path.is_dir() and any(map(path.samefile, (stored.path, stored.path.parent))))
        )


def inventory(root: Path) -> Inventory:
    folders = _folders(root)
    files = {(status.st_dev, status.st_ino): status for each in folders for status in each.contents.intact.values()}
    return Inventory([each.stored for each in folders], sum(status.st_size for status in files.values()))


def remove(root: Path, words: Sequence[str], dry_run: bool) -> Removal:
    """Nothing is removed unless every word names something, and none of it is being made."""
    folders = _folders(root)
    for word in words:
        if word not in STATES and not any(each.is_called(word) for each in folders):
            names = dict.fromkeys(name for e in folders for name in (e.stored.name.partition("/")[0], e.stored.name))
            hint = choices_hint(word, names) if names else ""
            raise InputError(f"nothing stored in {root} is called '{word}'. {hint[:300]}".strip())
    chosen = [each for each in folders if any(map(each.is_called, words))]
    freed_bytes = _freed_bytes(status for each in chosen for status in each.contents.intact.values())
    with ExitStack() as held:
        steps = {(e.stored.path.parent.name, hit["step"]) for e in chosen if (hit := NAME.match(e.stored.path.name))}
        for stage, name in () if dry_run else sorted(steps):
            held.enter_context(unless_in_use(root, stage, name))
        for each in () if dry_run else chosen:
            # With its record, a folder that is left half deleted does not pass for whole.
            if each.stored.state == "finished" and each.stored.name != LOGS:
                contents.adopt(each.stored.path)
            contents.erase(each.stored.path, each.contents.intact)
    if chosen and not dry_run:
        contents.erase(root / ANSWERS, [path.name for path in (root / ANSWERS).glob(f"{'[0-9a-f]' * 32}.json")])
    kept = [each.stored.path / name for each in chosen for name in (*each.contents.changed, *each.contents.foreign)]
    return Removal([each.stored.name for each in chosen], freed_bytes, kept, dry_run)


def _folders(root: Path) -> list[_Folder]:
    paths = sorted(path for path in root.glob("*/*") if path.parent.name != LOCKS and _is_ours(path))
    audited = ((path, contents.audit(path)) for path in (*paths, root / LOGS))
    return [_Folder(_described(root, path, found), found) for path, found in audited if found.intact]


def _is_ours(path: Path) -> bool:
    marked = path.parent.name in UNRECORDED_STAGES or any(os.access(path / e, os.F_OK) for e in (RECORD, RESUME))
    return bool(NAME.fullmatch(path.name)) and marked


def _described(root: Path, path: Path, found: Contents) -> Stored:
    files = found.intact.values()
    state = "unfinished" if path.suffix == PARTIAL else "finished" if found.whole and not path.suffix else "changed"
    written = datetime.fromtimestamp(max(status.st_mtime for status in files)).strftime("%Y-%m-%d %H:%M")
    size_bytes = sum(status.st_size for status in files)
    return Stored(path.relative_to(root).as_posix(), state, size_bytes, _freed_bytes(files), written, path)


def _freed_bytes(files: Iterable[os.stat_result]) -> int:
    """A file that is shared by hard link frees nothing until its last name goes."""
    names = Counter((status.st_dev, status.st_ino, status.st_nlink, status.st_size) for status in files)
    return sum(size for (*_, links, size), count in names.items() if count >= links)
