"""What a set of scored runs says: the best choices, and the paper's table."""

from dataclasses import dataclass

import numpy as np

from surgikey.report.comparison import Choice, Errors, Metric, Verdict, error_estimate, grouped, verdict
from surgikey.report.trials import Scored, settings_text
from surgikey.results import BestChoice

METRICS: dict[Metric, str] = {"whole": "Whole model", "yolo": "YOLO alone", "tip": "Tip in 3D"}
UNITS: dict[Metric, str] = {"whole": "EPE (px)", "yolo": "EPE (px)", "tip": "tip error (mm)"}
SAME_IMAGES = (
    "train.",
    "features.",
    "dataset.train",
    "dataset.test",
    "dataset.symmetry",
    "dataset.sequences",
    "dataset.frames",
)
"""The settings that leave the validation images as they are."""
# Table 1 of Wiese, Hinz, Neuhaus and Korn, "Automated keypoint definition for surgical instruments" (2026, CC BY 4.0).
PUBLISHED_PX = {
    "sift": {7: 17.26, 10: 17.75, 15: 16.51, 20: 20.156, 35: 39.70, 40: 52.21},
    "orb": {7: 19.10, 10: 19.55, 15: 18.25, 20: 16.804, 35: 34.81, 40: 45.93},
}


@dataclass(frozen=True)
class TableRow:
    detector: str
    source: str
    means_px: dict[int, float]
    """By N. A mean that would lack an instrument is left out."""


def choices_of(scored: list[Scored]) -> list[Choice]:
    def key(each: Scored) -> tuple[str, str, str, int, str]:
        trial = each.trial
        setup = {name: value for name, value in trial.grid.items() if name.startswith(SAME_IMAGES)}
        scene = {name: value for name, value in trial.grid.items() if name not in (*setup, "seed")}
        return trial.instrument, settings_text(scene), trial.detector, trial.nkp, settings_text(setup)

    def errors(runs: list[Scored], split: str) -> dict[Metric, Errors]:
        return {
            metric: {each.run.settings.seed: np.array(each.score["per_scene"][split][metric]) for each in runs}
            for metric in METRICS
        }

    return [Choice(*names, errors(runs, "val"), errors(runs, "test")) for names, runs in grouped(scored, key).items()]


def metrics_of(scored: list[Scored]) -> dict[Metric, str]:
    """Without refinement, the whole model is YOLO alone."""
    refined = any(each.run.settings.train.recipe == "precise" for each in scored)
    return {metric: title for metric, title in METRICS.items() if refined or metric != "yolo"}


def verdicts(choices: list[Choice], metric: Metric) -> list[Verdict]:
    return [verdict(rivals, metric) for rivals in grouped(choices, lambda each: (each.instrument, each.scene)).values()]


def best_choices(choices: list[Choice]) -> list[BestChoice]:
    return [
        BestChoice(
            each.best.instrument,
            each.best.detector,
            each.best.nkp,
            each.best.condition,
            error_estimate(each.best.val["whole"]).mean,
            error_estimate(each.best.test["whole"]).mean,
            [other.name for other in each.tied],
        )
        for each in verdicts(choices, "whole")
    ]


def paper_table(choices: list[Choice], metrics: dict[Metric, str]) -> list[TableRow]:
    """The mean test error over the instruments, for each detector and N."""
    instruments, rows = {each.instrument for each in choices}, []
    for detector, own in grouped(choices, lambda each: each.detector).items():
        for condition, like in grouped(own, lambda each: each.condition).items():
            cells = grouped(like, lambda each: each.nkp)
            for metric, title in (each for each in metrics.items() if each[0] != "tip"):
                means_px = {
                    nkp: float(np.mean([error_estimate(each.test[metric]).mean for each in cell]))
                    for nkp, cell in cells.items()
                    if len(cell) == len(instruments)
                }
                rows += [TableRow(detector, f"{title} {condition}".strip(), means_px)] if means_px else []
    rows += [TableRow(detector, "Published", means_px) for detector, means_px in PUBLISHED_PX.items()]
    return [row for same in grouped(rows, lambda row: row.detector).values() for row in same]
