"""A model and a dataset in; the errors on the test split out."""

from dataclasses import asdict
from pathlib import Path

import numpy as np

from surgikey.dataset import contact_sheet
from surgikey.dataset.truth import read_truth
from surgikey.keypoints.keypoint_set import FILE_NAME, read_keypoints
from surgikey.keypoints.labelling import label_instance, twin_pixels
from surgikey.media import read_image, size_of, write_image
from surgikey.metrics import nearer_errors, nearer_labelling, point_errors, summarise
from surgikey.models.folder import read_model_folder
from surgikey.models.prediction import Detection, Predictor
from surgikey.stages.run import Run
from surgikey.store import write_json
from surgikey.table import write_csv

VERSION = 2
SCORE = "score.json"
ERRORS = "errors.csv"
PICTURE = "predictions.png"


def evaluate(run: Run, dataset: Path, model_path: Path) -> Path:
    model = read_model_folder(model_path)

    def build(folder: Path) -> None:
        whole = Predictor(model, run.device)
        yolo_alone = Predictor(model, run.device, refine=False) if model.refined else None
        keypoints = read_keypoints(dataset / FILE_NAME)[0]
        errors_px, plain_px, yolo_px, detected, rows = [], [], [], [], []
        cells: list[np.ndarray] = []
        with run.progress.task("Scoring", run.settings.dataset.test) as advance:
            for truth in read_truth(dataset, "test", [run.instrument]):
                image = read_image(dataset / truth.image)
                detections, size = whole(image), size_of(image)
                found, true = _surest(detections), twin_pixels(truth.camera, truth.instances[0], keypoints)
                twin = nearer_labelling(found, true, size)
                errors_px.append(point_errors(found, true[twin], size))
                plain_px.append(point_errors(found, true[truth.twins[0]], size))
                yolo_px.append(nearer_errors(_surest(yolo_alone(image)) if yolo_alone else found, true, size))
                detected.append(int(bool(detections)))
                for point in np.flatnonzero(np.isfinite(errors_px[-1])):
                    score = detections[0].point_scores[point] if detections else 0.0
                    rows.append((truth.image, point, detected[-1], errors_px[-1][point], score))
                if len(cells) < contact_sheet.COUNT:
                    label = label_instance(truth.camera, truth.instances, 0, keypoints, twin=twin)
                    cells.append(contact_sheet.labelled_cell(image, [label], [] if found is None else [found]))
                advance()
        means = {"plain_px": np.nanmean(plain_px), "yolo_px": np.nanmean(yolo_px), "detected": np.mean(detected)}
        write_json(folder / SCORE, asdict(summarise(np.array(errors_px))) | means)
        write_csv(folder / ERRORS, ["image", "point", "detected", "error_px", "score"], rows)
        write_image(folder / PICTURE, contact_sheet.contact_sheet(cells))

    # Training again need not give the same weights, so the folder's name does not stand for them.
    inputs = {"version": VERSION, "dataset": dataset, "weights": model.weight_hashes()}
    return run.store.folder("scores", run.variant, inputs, build)


def _surest(detections: list[Detection]) -> np.ndarray | None:
    return detections[0].pixels if detections else None
