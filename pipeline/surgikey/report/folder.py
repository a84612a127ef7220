"""Trials in; a folder with their table, page and plots out."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields
from pathlib import Path

from surgikey.files import read_json
from surgikey.progress import Progress
from surgikey.report.trials import Scored, Trial, value_text
from surgikey.results import Evaluation
from surgikey.stages.evaluate import SCORE
from surgikey.stages.evaluation import evaluation, score_folder
from surgikey.store import Store
from surgikey.table import write_csv

VERSION = 3
PAGE = "report.html"
RESULTS = "results.csv"


@dataclass(frozen=True)
class Report:
    folder: Path
    scored: list[Scored]


def report(title: str, trials: list[Trial], store: Store, progress: Progress) -> Report:
    folders = [score_folder(trial.run) if trial.run else None for trial in trials]
    scored = [
        Scored(trial, trial.run, folder, read_json(folder / SCORE))
        for trial, folder in zip(trials, folders, strict=True)
        if trial.run and folder
    ]

    def rows() -> Iterator[list[object]]:
        for trial, scores in zip(trials, folders, strict=True):
            row: list[object] = [trial.instrument, trial.nkp, trial.detector, *map(value_text, trial.grid.values())]
            found = asdict(evaluation(trial.run, scores, step.folder / PAGE)) if trial.run and scores else {}
            cells = [found.get(name) for name in keys]
            row += [json.dumps(cell, default=str) if isinstance(cell, list | dict) else cell for cell in cells]
            yield [*row, *(("failed", trial.failure.cause, trial.failure.log) if trial.failure else ("done", "", ""))]

    def build(folder: Path) -> None:
        from surgikey.report.page import write_page

        with progress.task("Writing the report", 1):
            header = ["instrument", "nkp", "detector", *trials[0].grid, *keys, "status", "cause", "log"]
            write_csv(folder / RESULTS, header, rows())
            write_page(folder / PAGE, title, scored, [trial.failure for trial in trials if trial.failure])

    # Figures come before paths and lists, where a spreadsheet shows them.
    keys = [each.name for each in sorted(fields(Evaluation), key=lambda each: each.type not in (float, float | None))]
    runs = [
        [trial.name, folder, trial.failure and trial.failure.cause]
        for trial, folder in zip(trials, folders, strict=True)
    ]
    # The table holds whole paths, so a store that has been moved needs a new one.
    inputs = {"version": VERSION, "title": title, "runs": runs, "root": str(store.root)}
    step = store.step("reports", title, inputs, build)
    return Report(store.make(step), scored)
