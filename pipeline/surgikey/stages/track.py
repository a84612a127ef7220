"""A tracker and the user's video in; a CSV file and an overlay out, where the user says."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np

from surgikey.errors import InputError
from surgikey.footage import Drawings, Footage, Frame, check_outputs, in_order
from surgikey.progress import Progress
from surgikey.results import Tracks
from surgikey.stages.delivery import Answered, deliver
from surgikey.tracking.label_files import read_labels
from surgikey.tracking.overlay import draw_tools
from surgikey.tracking.tracker import TrackedTool, Tracker

HEADER = ["frame", "time_s", "tool", "point", "x", "y", "score"]


def track(
    follow: Tracker, video: Path, csv: Path | None, draw: Path | None, frames: range, progress: Progress
) -> Tracks:
    footage, faults, seen = Footage.open(video, sequence=True), [], 0
    check_outputs(csv, draw, footage.files)
    if csv and csv.is_file() and _holds_labels(csv):
        raise InputError(f"csv: {csv} holds labels, which would be overwritten; name another file")
    drawings = Drawings.of(draw, footage) if draw else None

    def fault(message: str) -> None:
        faults.append(message)
        progress.note(message)

    def read(frame: Frame) -> tuple[Frame, np.ndarray | InputError]:
        try:
            return frame, frame.read()
        except InputError as error:
            return frame, error

    def answers() -> Iterator[Answered]:
        nonlocal seen
        last = None
        for frame, image in in_order(read, islice(footage.frames(fault), frames.start, frames.stop), 1):
            if isinstance(image, InputError):
                if last is None:
                    raise image
                fault(f"{image}; frame {frame.number} has no answer")
                yield _answered(frame, np.zeros_like(last), [], follow)
            else:
                tools, last = follow(image), image
                seen += bool(tools)
                yield _answered(frame, image, tools, follow)
        if last is None:
            raise InputError(f"frames: {video} ends before frame {frames.start}")

    with progress.task("Tracking", max(1, min(footage.count(), frames.stop) - frames.start)) as advance:
        done = deliver(answers(), HEADER, csv, drawings, advance)
    return Tracks(done.csv, done.drawn, done.images, seen, done.fps, faults)


def _holds_labels(path: Path) -> bool:
    """Labels and tracks are both CSV files named after their video, and only tracks can be made again."""
    with path.open("rb") as file, suppress(InputError):
        return file.readline(100).strip() != ",".join(HEADER).encode() and bool(read_labels(path))
    return False


def _answered(frame: Frame, image: np.ndarray, tools: list[TrackedTool], follow: Tracker) -> Answered:
    found = {each.tool: [(x, y, each.score) for x, y in each.pixels] for each in tools}
    lost = [("", "", 0.0)] * len(follow.points)
    rows = [
        (frame.number, frame.time_s, tool, name, *answer)
        for tool in range(follow.tools)
        for name, answer in zip(follow.points, found.get(tool, lost), strict=True)
    ]
    return Answered(frame, len(tools), rows, lambda: draw_tools(image, tools))
