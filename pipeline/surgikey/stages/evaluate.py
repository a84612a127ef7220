"""A model and its dataset in; the errors on the test split, and on the validation split to choose by, out."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from surgikey.dataset import contact_sheet
from surgikey.dataset.truth import Truth, read_truth
from surgikey.keypoints.keypoint_set import FILE_NAME, Keypoints, read_keypoints
from surgikey.keypoints.labelling import label_instance, twin_pixels
from surgikey.media import read_image, size_of, write_image
from surgikey.metrics import nearer_errors, nearer_labelling, point_errors, summarise
from surgikey.models.folder import read_model_folder
from surgikey.models.prediction import Detection, Predictor
from surgikey.stages.dataset import dataset
from surgikey.stages.run import Run
from surgikey.stages.train import train
from surgikey.store import Step, write_json
from surgikey.table import write_csv

VERSION = 3
SCORE = "score.json"
ERRORS = "errors.csv"
PICTURE = "predictions.png"
WORST = 4
USUAL_BYTES = contact_sheet.USUAL_BYTES + 300_000


@dataclass(frozen=True)
class _Scored:
    """One image. The errors are those of each keypoint, NaN outside the frame."""

    truth: Truth
    detection: Detection | None
    twin: int
    errors_px: np.ndarray
    plain_px: np.ndarray
    yolo_px: np.ndarray


def evaluate(run: Run) -> Step:
    """The model must be there already: training again need not give the same weights, so they name the folder."""
    labelled, model = dataset(run), read_model_folder(train(run).folder)

    def build(folder: Path) -> None:
        whole = Predictor(model, run.device)
        yolo_alone = Predictor(model, run.device, refine=False) if model.refined else None
        keypoints = read_keypoints(labelled.folder / FILE_NAME)[0]

        def score(split: str, advance: Callable[[], None]) -> Iterator[_Scored]:
            for truth in read_truth(labelled.folder, split, [run.instrument]):
                yield _score_image(read_image(labelled.folder / truth.image), truth, keypoints, whole, yolo_alone)
                advance()

        def cell(each: _Scored) -> np.ndarray:
            label = label_instance(each.truth.camera, each.truth.instances, 0, keypoints, twin=each.twin)
            found = [each.detection.pixels] if each.detection else []
            return contact_sheet.labelled_cell(read_image(labelled.folder / each.truth.image), [label], found)

        with run.progress.task("Scoring", run.settings.dataset.val + run.settings.dataset.test) as advance:
            val, test = list(score("val", advance)), list(score("test", advance))
        worst = sorted(test, key=lambda each: -np.nanmean(each.errors_px))[:WORST]
        for number, each in enumerate(worst):
            write_image(folder / worst_picture(number), cell(each))
        write_json(folder / SCORE, _summary(val, test, worst))
        write_csv(folder / ERRORS, ["image", "point", "detected", "error_px", "score"], _rows(test))
        write_image(folder / PICTURE, contact_sheet.contact_sheet([cell(each) for each in test[: contact_sheet.COUNT]]))

    inputs = {"version": VERSION, "dataset": labelled, "weights": model.weight_hashes()}
    return run.store.step("scores", run.variant, inputs, build, USUAL_BYTES)


def worst_picture(number: int) -> str:
    return f"worst_{number}.jpg"


def _score_image(
    image: np.ndarray, truth: Truth, keypoints: Keypoints, whole: Predictor, yolo_alone: Predictor | None
) -> _Scored:
    detection, size = next(iter(whole(image)), None), size_of(image)
    rough = next(iter(yolo_alone(image)), None) if yolo_alone else detection
    found, true = detection.pixels if detection else None, twin_pixels(truth.camera, truth.instances[0], keypoints)
    twin = nearer_labelling(found, true, size)
    errors_px, plain_px = (point_errors(found, true[each], size) for each in (twin, truth.twins[0]))
    return _Scored(
        truth, detection, twin, errors_px, plain_px, nearer_errors(rough.pixels if rough else None, true, size)
    )


def _summary(val: list[_Scored], test: list[_Scored], worst: list[_Scored]) -> dict[str, object]:
    return asdict(summarise(np.array([each.errors_px for each in test]))) | {
        "plain_px": np.nanmean([each.plain_px for each in test]),
        "yolo_px": np.nanmean([each.yolo_px for each in test]),
        "val_px": np.nanmean([each.errors_px for each in val]),
        "detected": np.mean([each.detection is not None for each in test]),
        "per_image_px": {
            split: {
                "whole": [np.nanmean(each.errors_px) for each in images],
                "yolo": [np.nanmean(each.yolo_px) for each in images],
            }
            for split, images in (("val", val), ("test", test))
        },
        "worst": [
            {"image": each.truth.image, "mean_px": np.nanmean(each.errors_px), "detected": each.detection is not None}
            for each in worst
        ],
    }


def _rows(test: list[_Scored]) -> Iterator[tuple[object, ...]]:
    for each in test:
        for point in np.flatnonzero(np.isfinite(each.errors_px)):
            score = each.detection.point_scores[point] if each.detection else 0.0
            yield each.truth.image, point, int(each.detection is not None), each.errors_px[point], score
