"""Progress on standard error, results on standard output."""

import json
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict
from datetime import timedelta
from typing import Any

from rich import progress as bars
from rich.console import Console

from surgikey.progress import Progress
from surgikey.results import SweepResult

SECONDS_BETWEEN_LINES = 20


class ConsoleProgress(Progress):
    """A bar in a terminal; in a log file, a line now and then."""

    def __init__(self) -> None:
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

    def note(self, message: str) -> None:
        self._console.print(message)

    @contextmanager
    def task(self, label: str, total: int, done: int = 0) -> Iterator[Callable[[], None]]:
        if done:
            self.note(f"{label}: resuming after {done} of {total}")
        columns = (
            "{task.description}",
            bars.BarColumn(),
            bars.MofNCompleteColumn(),
            bars.TimeRemainingColumn(),
            "left",
        )
        live = self._console.is_terminal
        bar = bars.Progress(*columns, console=self._console, transient=True, disable=not live)
        task = bar.add_task(label, total=total, completed=done)
        started = last_line = time.monotonic()
        turn = threading.Lock()

        def advance() -> None:
            nonlocal last_line
            with turn:
                bar.advance(task)
                if not live and time.monotonic() - last_line > SECONDS_BETWEEN_LINES:
                    last_line, state = time.monotonic(), bar.tasks[0]
                    left = (last_line - started) * (total - state.completed) / (state.completed - done)
                    self.note(f"{label}: {state.completed:.0f} of {total}, {timedelta(seconds=round(left))} left")

        with bar.live if live else nullcontext():
            yield advance
        self.note(f"{label}: done in {time.monotonic() - started:.1f} s")


def print_result(result: Any, as_json: bool) -> None:
    fields = asdict(result)
    fields |= fields.pop("formats", {})
    if as_json:
        print(json.dumps(fields, default=str))
        return
    width = max(map(len, fields)) + 2
    for key, value in fields.items():
        lines = value if key in ("pictures", "repairs") and value else [_text(value)]
        if "_by_" in key:
            lines = [f"{group}: {_text(figures)}" for group, figures in value.items()]
        for number, line in enumerate(lines):
            print(f"{'' if number else key:<{width}}{line}")


def print_sweep(result: SweepResult) -> None:
    if result.report is None:
        width = max(len(run.name) for run in result.runs) + 2
        for run in result.runs:
            work = f"needs {', '.join(run.to_make)}" if run.to_make else "reused"
            print(f"{run.name:<{width}}{f'fails: {run.refusal}' if run.refusal else work}")
        print(f"\nruns     {len(result.runs)}")
        print(f"to make  {_text(result.to_make or None)}")
        print(f"reused   {_text(result.reused or None)}")
        print(f"disk     about {result.disk_bytes / 1e9:.2f} GB; {result.free_bytes / 1e9:.1f} GB is free")
        return
    for best in result.best:
        ties = f"; within noise of {len(best.within_noise_of)} more" if best.within_noise_of else ""
        choice = f"{best.detector} N={best.nkp} {best.settings}".strip()
        print(f"best     {best.instrument}: {choice}, {best.epe_px:.2f} px on the test split{ties}")
    for failure in result.failed:
        print(f"failed   {failure.run}: {failure.cause} (log: {failure.log})")
    print(f"results  {result.results}\nreport   {result.report}")


def print_error(message: object) -> None:
    print(f"surgikey: {message}", file=sys.stderr)


def _text(value: object) -> str:
    if value is None or value == []:
        return "none"
    if isinstance(value, dict):
        return "; ".join(f"{key} {_text(each)}" for key, each in value.items())
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    return f"{round(value, 2 if abs(value) >= 1 else 3):g}" if isinstance(value, float) else str(value)
