"""Make what a verb asks for, and gather its result from the folders."""

from dataclasses import replace
from pathlib import Path

from surgikey.keypoints import keypoint_set
from surgikey.results import DatasetResult, Evaluation, KeypointsResult, TrainResult
from surgikey.stages import dataset, evaluate, keypoints, train
from surgikey.stages.run import Run
from surgikey.store import read_json


def keypoints_result(run: Run) -> KeypointsResult:
    folder = run.store.make(keypoints.keypoints(run))
    path = folder / keypoint_set.FILE_NAME
    return KeypointsResult(path, keypoint_set.read_keypoints(path)[0].featureless, sorted(folder.glob("*.png")))


def dataset_result(run: Run) -> DatasetResult:
    chosen, folder = keypoints_result(run), run.store.make(dataset.dataset(run))
    return DatasetResult(chosen.keypoints, chosen.featureless, [*chosen.pictures, folder / dataset.PICTURE], folder)


def train_result(run: Run) -> TrainResult:
    data = dataset_result(run)
    run.pool.close()
    return TrainResult(**vars(data), model=run.store.make(train.train(run)))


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
        errors=scores / evaluate.ERRORS,
        report=report,
    )
