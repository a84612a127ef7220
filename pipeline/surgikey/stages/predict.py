"""A model and the user's images or video in; a CSV file and drawings out, where the user says."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from surgikey.devices import Device, usable_cores
from surgikey.errors import InputError
from surgikey.keypoints.markers import draw_keypoints
from surgikey.media import IMAGE_SUFFIXES, list_images, read_image, write_image
from surgikey.models.folder import ModelFolder
from surgikey.models.prediction import MOST_THREADS, Detection, Predictor
from surgikey.progress import Progress
from surgikey.results import Prediction
from surgikey.table import write_csv
from surgikey.video import VIDEO_SUFFIXES, count_frames, read_video, writing_video

HEADER = ["source", "frame", "instance", "instrument", "point", "x", "y", "score"]
SURE = 0.4
"""A point with a lower score is drawn hollow."""


@dataclass(frozen=True)
class _Frame:
    source: Path
    number: int
    time_s: float
    read: Callable[[], np.ndarray]


def predict(
    model: ModelFolder, source: Path, csv: Path | None, draw: Path | None, device: Device, progress: Progress
) -> Prediction:
    is_video = source.suffix.lower() in VIDEO_SUFFIXES and source.is_file()
    sources = [source] if is_video else list_images(source)
    if csv is None and draw is None:
        raise InputError("say where the results go: --csv FILE, --draw PATH, or both")
    if csv and csv.suffix.lower() in IMAGE_SUFFIXES + VIDEO_SUFFIXES:
        raise InputError(f"csv: {csv} names an image or a video, which would be overwritten; name a CSV file")
    drawings = _drawings(source, sources, draw, is_video) if draw else {}
    frames: Iterable[_Frame] = (_Frame(path, 0, 0.0, partial(read_image, path)) for path in sources)
    if is_video:
        decoded = enumerate(read_video(source, progress.note))
        frames = (_Frame(source, number, time_s, partial(np.asarray, image)) for number, (time_s, image) in decoded)
    total, images, instances = count_frames(source) if is_video else len(sources), 0, 0
    # A frame to each core is quicker than all cores to each frame.
    find = Predictor(model, device, threads=1 if total != 1 else None)

    def rows() -> Iterator[tuple]:
        nonlocal images, instances
        with progress.task("Predicting", total) as advance, _canvas(drawings, is_video) as paint:
            for frame, image, detections in _found(find, frames):
                for number, found in enumerate(detections):
                    for point, ((x, y), score) in enumerate(zip(found.pixels, found.point_scores, strict=True)):
                        yield frame.source, frame.number, number, found.instrument, point, x, y, score
                if drawings:
                    for found in detections:
                        draw_keypoints(image, found.pixels, found.point_scores >= SURE)
                    paint(frame, image)
                images, instances = images + 1, instances + len(detections)
                advance()

    if csv:
        write_csv(csv, HEADER, rows())
    else:
        deque(rows(), maxlen=0)
    return Prediction(csv, images, instances, drawings.get(source, draw))


def _found(find: Predictor, frames: Iterable[_Frame]) -> Iterator[tuple[_Frame, np.ndarray, list[Detection]]]:
    """In order, with only a few frames in memory."""

    def work(frame: _Frame) -> tuple[_Frame, np.ndarray, list[Detection]]:
        image = frame.read()
        return frame, image, find(image)

    workers = min(usable_cores(), MOST_THREADS)
    waiting: deque[Future] = deque()
    with ThreadPoolExecutor(workers) as threads:
        for frame in frames:
            waiting.append(threads.submit(work, frame))
            if len(waiting) > 2 * workers:
                yield waiting.popleft().result()
        yield from (each.result() for each in waiting)


def _drawings(source: Path, sources: list[Path], draw: Path, is_video: bool) -> dict[Path, Path]:
    """Where each source's drawing goes: to `draw` if that names a file, and else into it."""
    if draw.suffix.lower() in IMAGE_SUFFIXES + VIDEO_SUFFIXES and not draw.is_dir():
        if source.is_dir() or draw.suffix.lower() not in ((".mp4",) if is_video else IMAGE_SUFFIXES):
            kind = "" if source.is_dir() else "an .mp4 file or " if is_video else "an image file or "
            raise InputError(f"draw: for {source}, name {kind}a folder, not {draw}")
        targets = {source: draw}
    elif draw.is_file():
        raise InputError(f"draw: {draw} is a file; name a folder")
    else:
        targets = {path: draw / (path.with_suffix(".mp4") if is_video else path).name for path in sources}
    for path, target in targets.items():
        if target.exists() and target.samefile(path):
            raise InputError(f"draw: {path} would be overwritten by its own drawing; name another place")
    return targets


@contextmanager
def _canvas(drawings: dict[Path, Path], is_video: bool) -> Iterator[Callable[[_Frame, np.ndarray], None]]:
    if is_video and drawings:
        with writing_video(*drawings.values()) as write:
            yield lambda frame, image: write(frame.time_s, image)
    else:
        yield lambda frame, image: write_image(drawings[frame.source], image)
