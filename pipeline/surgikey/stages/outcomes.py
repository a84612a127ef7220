"""Make what a verb up to `train` asks for, and gather its result from the folders."""

from surgikey.keypoints import keypoint_set
from surgikey.results import DatasetResult, KeypointsResult, TrainResult
from surgikey.stages import dataset, keypoints, train
from surgikey.stages.run import Run


def keypoints_result(run: Run) -> KeypointsResult:
    folder = run.store.make(keypoints.keypoints(run))
    path = folder / keypoint_set.FILE_NAME
    return KeypointsResult(path, keypoint_set.read_keypoints(path)[0].featureless, sorted(folder.glob("*.png")))


def dataset_result(run: Run) -> DatasetResult:
    folder, chosen = run.store.make(dataset.dataset(run)), [keypoints_result(each) for each in run.alone]
    path = chosen[0].keypoints if len(chosen) == 1 else folder / keypoint_set.FILE_NAME
    featureless = sorted({point for each in chosen for point in each.featureless})
    pictures = [picture for each in chosen for picture in each.pictures]
    return DatasetResult(path, featureless, [*pictures, folder / dataset.PICTURE], folder)


def train_result(run: Run) -> TrainResult:
    data = dataset_result(run)
    run.pool.close()
    return TrainResult(**vars(data), model=run.store.make(train.train(run)))
