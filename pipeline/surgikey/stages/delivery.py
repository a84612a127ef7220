"""Stream each frame's answers into the user's CSV file and drawings."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from surgikey.footage import Drawings, Frame
from surgikey.results import Prediction
from surgikey.table import write_csv


@dataclass(frozen=True)
class Answered:
    frame: Frame
    instances: int
    rows: Sequence[tuple]
    drawing: Callable[[], np.ndarray]


def deliver(
    answers: Iterable[Answered],
    header: Sequence[str],
    csv: Path | None,
    drawings: Drawings | None,
    advance: Callable[[], None],
) -> Prediction:
    images, instances, started = 0, 0, time.perf_counter()

    def rows() -> Iterator[tuple]:
        nonlocal images, instances
        with drawings.writing() if drawings else nullcontext() as paint:
            for each in answers:
                yield from each.rows
                if paint:
                    paint(each.frame, each.drawing())
                images, instances = images + 1, instances + each.instances
                advance()

    if csv:
        write_csv(csv, header, rows())
    else:
        deque(rows(), maxlen=0)
    fps = images / (time.perf_counter() - started)
    return Prediction(csv, images, instances, drawings.place if drawings else None, fps)
