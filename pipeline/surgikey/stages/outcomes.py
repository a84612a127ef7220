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
    chosen, folder = [keypoints_result(each) for each in run.alone], run.store.make(dataset.dataset(run))
    path = chosen[0].keypoints if len(chosen) == 1 else folder / keypoint_set.FILE_NAME
    featureless = sorted({point for each in chosen for point in each.featureless})
    pictures = [picture for each in chosen for picture in each.pictures]
    return DatasetResult(path, featureless, [*pictures, folder / dataset.PICTURE], folder)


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
        false_finds=score["false_finds"],
        epe_by_hidden=score["by_hidden"],
        epe_by_instrument=score["by_instrument"],
        **score["pose"],
        pose_by_cameras=score["pose_by_cameras"],
        errors=scores / evaluate.ERRORS,
        report=report,
    )
