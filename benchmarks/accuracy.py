"""Keypoint error and training time on the fixed scene's full-size test split. Takes about two hours on two cores."""

import argparse
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
from scipy.stats import spearmanr

from surgikey import api
from surgikey.progress import Progress

COMMON = {"features.scenes": 10, "scene.kind": "fixed"}
PAPER = {"train.recipe": "paper", "dataset.symmetry": "ignore"}
RUNS = {
    "scissors": ("scissors", 15, {}),
    "tweezers": ("tweezers", 15, {}),
    "retractor": ("retractor", 15, {}),
    "artery_clamp": ("artery_clamp", 15, {}),
    "towel_clamp": ("towel_clamp", 15, {}),
    "n7": ("scissors", 7, {}),
    "n40": ("scissors", 40, {}),
    "paper": ("scissors", 15, PAPER | {"train.epochs": 4}),
    "paper_small": ("scissors", 15, PAPER | {"train.epochs": 35, "train.size": 160}),
}


class Stopwatch(Progress):
    """From the start of the first training to the start of scoring; nothing if the model was there already."""

    def __init__(self) -> None:
        self.started, self.minutes = 0.0, 0.0

    @contextmanager
    def task(self, label: str, total: int, done: int = 0) -> Iterator[Callable[[], None]]:
        if label.startswith("Training"):
            self.started = self.started or time.monotonic()
        elif self.started:
            self.minutes = (time.monotonic() - self.started) / 60
        yield lambda: None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", default=list(RUNS), help=f"{', '.join(RUNS)}, or a mesh file")
    parser.add_argument("--out", default="runs")
    arguments = parser.parse_args()
    print(
        "| Run | Minutes | EPE | Median | 95% | Plain | YOLO alone | Found | Score against error |\n" + "|---" * 9 + "|"
    )
    for name in arguments.runs:
        instrument, nkp, changes = RUNS.get(name, (name, 15, {}))
        watch = Stopwatch()
        run = api.evaluate(instrument, nkp=nkp, set=COMMON | changes, out=arguments.out, progress=watch)
        rank = spearmanr(np.loadtxt(run.errors, delimiter=",", skiprows=1, usecols=(3, 4))).statistic
        errors = run.epe_px, run.epe_median_px, run.epe_p95_px, run.epe_plain_px, run.epe_yolo_px
        cells = name, f"{watch.minutes:.1f}", *(f"{px:.2f}" for px in errors), f"{run.detected:.0%}", f"{rank:.2f}"
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
