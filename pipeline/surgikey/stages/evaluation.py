"""Make a run's score, and gather the result of `evaluate` from it."""

from dataclasses import replace
from pathlib import Path

from surgikey.files import read_json
from surgikey.results import Evaluation
from surgikey.stages import evaluate
from surgikey.stages.outcomes import train_result
from surgikey.stages.run import Run


def score_folder(run: Run) -> Path:
    train_result(run)
    return run.store.make(evaluate.evaluate(run))


def evaluation(run: Run, scores: Path, report: Path) -> Evaluation:
    trained, score = train_result(run), read_json(scores / evaluate.SCORE)
    return Evaluation(
        **vars(replace(trained, pictures=[*trained.pictures, scores / evaluate.PICTURE])),
        epe_px=score["mean_px"],
        epe_plain_px=score["plain_px"],
        epe_yolo_px=score["yolo_px"],
        epe_val_px=score["val_px"],
        epe_median_px=score["median_px"],
        epe_std_px=score["std_px"],
        epe_p95_px=score["p95_px"],
        epe_per_keypoint_px=score["per_keypoint_px"],
        detected=score["detected"],
        false_finds=score["false_finds"],
        epe_by_hidden=score["by_hidden"],
        epe_by_instrument=score["by_instrument"],
        **score["pose"],
        pose_by_cameras=score["pose_by_cameras"],
        errors=scores / evaluate.ERRORS,
        report=report,
    )
