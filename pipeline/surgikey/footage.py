"""The user's image, folder or video as a row of frames, and the places for their drawings."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from surgikey.errors import InputError
from surgikey.files import prepare_output
from surgikey.media import IMAGE_SUFFIXES, list_images, read_image, write_image
from surgikey.video import USUAL_RATE, VIDEO_SUFFIXES, count_frames, read_video, writing_video

MEDIA_SUFFIXES = IMAGE_SUFFIXES + VIDEO_SUFFIXES


@dataclass(frozen=True)
class Frame:
    source: Path
    number: int
    time_s: float
    read: Callable[[], np.ndarray]


@dataclass(frozen=True)
class Footage:
    path: Path
    files: list[Path]
    is_video: bool
    is_sequence: bool
    """Whether its frames are numbered, and go on from each other."""

    @classmethod
    def open(cls, path: Path, sequence: bool) -> Footage:
        if path.suffix.lower() in VIDEO_SUFFIXES and path.is_file():
            return cls(path, [path], True, True)
        return cls(path, sorted(list_images(path), key=_counting), False, sequence)

    def count(self) -> int:
        return count_frames(self.path) if self.is_video else len(self.files)

    def frames(self, note: Callable[[str], None]) -> Iterator[Frame]:
        if self.is_video:
            for number, (time_s, image) in enumerate(read_video(self.path, note)):
                yield Frame(self.path, number, time_s, partial(np.asarray, image))
        else:
            for index, file in enumerate(self.files):
                number = index * self.is_sequence
                yield Frame(file, number, number / USUAL_RATE, partial(read_image, file))


def _counting(path: Path) -> list[str | int]:
    """The order of names in which 9.png comes before 10.png."""
    return [int(piece) if number % 2 else piece for number, piece in enumerate(re.split(r"(\d+)", path.name))]


def in_order[T, R](work: Callable[[T], R], items: Iterable[T], workers: int) -> Iterator[R]:
    """`map` on threads, which run only a few items ahead. Drawing the items is their work too."""
    end, waiting = object(), iter(items)
    results: deque[Future] = deque()
    with ThreadPoolExecutor(1) as reader, ThreadPoolExecutor(workers) as threads:

        def do(drawn: Future) -> object:
            return end if (item := drawn.result()) is end else work(item)

        while True:
            results.append(threads.submit(do, reader.submit(next, waiting, end)))
            if len(results) > 2 * workers:
                if (result := results.popleft().result()) is end:
                    return
                yield result


def check_outputs(csv: Path | None, draw: Path | None, inputs: Iterable[Path] = ()) -> None:
    if csv is None and draw is None:
        raise InputError("say where the results go: --csv FILE, --draw PATH, or both")
    if csv and csv.suffix.lower() in MEDIA_SUFFIXES:
        raise InputError(f"csv: {csv} names an image or a video, which would be overwritten; name a CSV file")
    if csv and csv.exists() and any(csv.samefile(each) for each in inputs):
        raise InputError(f"csv: {csv} is one of the input files, which would be overwritten; name another file")


@dataclass(frozen=True)
class Drawings:
    place: Path
    """The one file, or the folder."""
    targets: dict[Path, Path]
    """For each image. Empty for a video."""

    @classmethod
    def of(cls, draw: Path, footage: Footage, *others: Footage) -> Drawings:
        """They go to `draw` if that names a file, and else into it. None of the footage may be overwritten."""
        source, suffix = footage.path, draw.suffix.lower()
        if suffix in MEDIA_SUFFIXES and not draw.is_dir():
            if suffix not in ((".mp4",) if footage.is_sequence else () if source.is_dir() else IMAGE_SUFFIXES):
                kind = "an .mp4 file or " if footage.is_sequence else "" if source.is_dir() else "an image file or "
                raise InputError(f"draw: for {source}, name {kind}a folder, not {draw}")
            drawings = cls(draw, {} if footage.is_sequence else {source: draw})
        elif draw.is_file():
            raise InputError(f"draw: {draw} is a file; name a folder")
        elif footage.is_video:
            drawings = cls(draw / source.with_suffix(".mp4").name, {})
        else:
            targets = {path: draw / path.name for path in footage.files}
            drawings = cls(targets.get(source, draw), targets)
        originals = {_identity(file): file for each in (footage, *others) for file in each.files}
        for target in filter(Path.exists, [drawings.place, *drawings.targets.values()]):
            if original := originals.get(_identity(target)):
                raise InputError(f"draw: {original} would be overwritten by its own drawing; name another place")
        return drawings

    @contextmanager
    def writing(self) -> Iterator[Callable[[Frame, np.ndarray], None]]:
        if self.targets:
            prepare_output(next(iter(self.targets.values())))
            yield lambda frame, image: write_image(self.targets[frame.source], image)
        else:
            with writing_video(self.place) as write:
                yield lambda frame, image: write(frame.time_s, image)


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
