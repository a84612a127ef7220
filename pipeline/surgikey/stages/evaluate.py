"""A model and its dataset in; the errors on the test split, and on the validation split to choose by, out."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from surgikey.dataset import contact_sheet
from surgikey.dataset.labels import image_labels
from surgikey.dataset.truth import Truth, read_truth
from surgikey.devices import usual_threads
from surgikey.files import write_json
from surgikey.footage import in_order
from surgikey.keypoints.keypoint_set import FILE_NAME, read_keypoints
from surgikey.media import read_image, write_image
from surgikey.metrics import summarise
from surgikey.models.folder import read_model_folder
from surgikey.models.picture import Picture
from surgikey.models.prediction import Predictor
from surgikey.models.scoring import Answer, answers
from surgikey.pose.method import PoseMethod
from surgikey.stages.dataset import dataset
from surgikey.stages.pose_errors import SceneScores, per_scene_mm, pose_summary, score_scene
from surgikey.stages.run import Run
from surgikey.stages.train import train
from surgikey.store import Step
from surgikey.table import write_csv

VERSION = 5
SCORE = "score.json"
ERRORS = "errors.csv"
PICTURE = "predictions.png"
COLUMNS = ["image", "point", "detected", "error_px", "score", "instance", "instrument", "hidden"]
WORST = 4
HIDDEN_PERCENT = (0, 5, 20, 40, 100)
USUAL_BYTES = contact_sheet.USUAL_BYTES + 300_000


@dataclass(frozen=True)
class _Scored:
    """One image, with an answer for each of its instances."""

    truth: Truth
    whole: list[Answer]
    yolo: list[Answer]
    false_finds: int


def evaluate(run: Run) -> Step:
    """The model must be there already: training again need not give the same weights, so they name the folder."""
    labelled, model = dataset(run), read_model_folder(train(run).folder)

    def build(folder: Path) -> None:
        whole = Predictor(model, run.device, threads=1)
        method = PoseMethod(model, whole)
        classes = run.instruments, read_keypoints(labelled.folder / FILE_NAME)

        def score_image(truth: Truth, picture: Picture) -> _Scored:
            detections = whole.detections(picture)
            fine = answers(detections, truth, *classes)
            rough = answers(whole.unrefined(picture), truth, *classes) if model.refined else fine
            return _Scored(truth, fine, rough, len(detections) - sum(each.found for each in fine))

        def score_views(truths: tuple[Truth, ...]) -> tuple[list[_Scored], SceneScores]:
            pictures = [Picture(read_image(labelled.folder / truth.image)) for truth in truths]
            images = list(map(score_image, truths, pictures, strict=True))
            return images, score_scene(method, truths, pictures, run.brief.rig, classes[1])

        def score(split: str, advance: Callable[[], None]) -> tuple[list[_Scored], list[SceneScores]]:
            truths, images, scenes = read_truth(labelled.folder, split, run.instruments), [], []
            each_scene = zip(*[truths] * run.settings.dataset.cameras, strict=True)
            for views, poses in in_order(score_views, each_scene, usual_threads()):
                images += views
                scenes.append(poses)
                advance()
            return images, scenes

        def cell(each: _Scored) -> np.ndarray:
            truth = replace(each.truth, twins=tuple(answer.twin for answer in each.whole))
            found = [answer.detection.pixels if answer.detection else None for answer in each.whole]
            image = read_image(labelled.folder / truth.image)
            return contact_sheet.labelled_cell(image, image_labels(labelled.folder, truth, *classes), found)

        with run.progress.task("Scoring", run.settings.dataset.val + run.settings.dataset.test) as advance:
            (val, val_poses), (test, test_poses) = score("val", advance), score("test", advance)
        worst = sorted(_occupied(test), key=lambda each: -_mean_px(each.whole))[:WORST]
        for number, each in enumerate(worst):
            write_image(folder / worst_picture(number), cell(each))
        summary = _summary(val, test, worst, [each.name for each in run.instruments]) | pose_summary(test_poses)
        summary["per_scene"] = {"val": _per_scene(val, val_poses), "test": _per_scene(test, test_poses)}
        write_json(folder / SCORE, summary)
        write_csv(folder / ERRORS, COLUMNS, _rows(test))
        write_image(folder / PICTURE, contact_sheet.contact_sheet([cell(each) for each in test[: contact_sheet.COUNT]]))

    inputs = {"version": VERSION, "dataset": labelled, "weights": model.weight_hashes()}
    return run.store.step("scores", run.variant, inputs, build, USUAL_BYTES)


def worst_picture(number: int) -> str:
    return f"worst_{number}.jpg"


def _occupied(images: list[_Scored]) -> list[_Scored]:
    return [each for each in images if each.whole]


def _mean_px(scored: Iterable[Answer]) -> float:
    return summarise(np.array([each.errors_px for each in scored])).mean_px


def _group(scored: list[Answer]) -> dict[str, float]:
    errors = summarise(np.array([each.errors_px for each in scored]))
    detected = float(np.mean([each.found for each in scored]))
    return {"instances": len(scored), "detected": detected, "mean_px": errors.mean_px, "median_px": errors.median_px}


def _summary(val: list[_Scored], test: list[_Scored], worst: list[_Scored], classes: list[str]) -> dict[str, Any]:
    every = [answer for each in test for answer in each.whole]
    names = [instance.instrument.name for each in test for instance in each.truth.instances]
    hidden = [100 * (1 - visible) for each in test for visible in each.truth.visible]
    by_hidden = {
        f"{low}-{high}%": [each for each, percent in zip(every, hidden, strict=True) if low <= percent < high]
        for low, high in pairwise(HIDDEN_PERCENT)
    }
    by_name = {name: [each for each, own in zip(every, names, strict=True) if own == name] for name in classes}
    return asdict(summarise(np.array([each.errors_px for each in every]))) | {
        "per_keypoint_px": summarise(np.array([each.errors_px for each in by_name[classes[0]]])).per_keypoint_px,
        "plain_px": np.nanmean([each.plain_px for each in every]),
        "yolo_px": _mean_px(answer for each in test for answer in each.yolo),
        "val_px": _mean_px(answer for each in val for answer in each.whole),
        "detected": np.mean([each.found for each in every]),
        "false_finds": np.mean([each.false_finds for each in test]),
        "by_hidden": {label: _group(group) for label, group in by_hidden.items() if group},
        "by_instrument": {name: _group(group) for name, group in by_name.items()},
        "worst": [
            {"image": each.truth.image, "mean_px": _mean_px(each.whole), "detected": all(a.found for a in each.whole)}
            for each in worst
        ],
    }


def _per_scene(images: list[_Scored], poses: list[SceneScores]) -> dict[str, list[float]]:
    """What intervals are made from, in which a pair's two images count once."""
    cameras, occupied = len(images) // len(poses), _occupied(images)
    scenes = [occupied[start : start + cameras] for start in range(0, len(occupied), cameras)]
    return {
        "whole": [_mean_px(answer for each in views for answer in each.whole) for views in scenes],
        "yolo": [_mean_px(answer for each in views for answer in each.yolo) for views in scenes],
        "tip": per_scene_mm(poses),
    }


def _rows(test: list[_Scored]) -> Iterator[tuple[object, ...]]:
    for each in test:
        for number, answer in enumerate(each.whole):
            instance = number, each.truth.instances[number].instrument.name, 1 - each.truth.visible[number]
            for point in np.flatnonzero(np.isfinite(answer.errors_px)):
                score = answer.detection.point_scores[point] if answer.detection else 0.0
                yield each.truth.image, point, int(answer.found), answer.errors_px[point], score, *instance
