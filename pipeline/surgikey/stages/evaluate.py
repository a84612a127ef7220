"""A model and a dataset in; the errors on the test split out."""

from dataclasses import asdict
from pathlib import Path

import numpy as np

from surgikey.dataset import contact_sheet
from surgikey.dataset.labels import labelled_images
from surgikey.keypoints.labelling import Visibility
from surgikey.media import read_image, write_png
from surgikey.metrics import point_errors, summarise
from surgikey.models.folder import read_model_folder
from surgikey.stages.run import Run
from surgikey.store import file_hash, write_json
from surgikey.table import write_csv

VERSION = 1
SCORE = "score.json"
ERRORS = "errors.csv"
PICTURE = "predictions.png"


def evaluate(run: Run, dataset: Path, model_path: Path) -> Path:
    model = read_model_folder(model_path)

    def build(folder: Path) -> None:
        from surgikey.models.prediction import Predictor

        predict = Predictor(model, run.device)
        images, errors_px, detected = [], [], []
        cells: list[np.ndarray] = []
        with run.progress.task("Scoring", run.settings.dataset.test) as advance:
            for truth, (label,) in labelled_images(dataset, "test", [run.instrument], model.classes):
                image = read_image(dataset / truth.image)
                surest = [detection.pixels for detection in predict(image)[:1]]
                in_frame, size = label.visibility != Visibility.OUTSIDE, (truth.camera.width, truth.camera.height)
                errors_px.append(point_errors(surest[0] if surest else None, label.pixels, in_frame, size))
                images.append(truth.image)
                detected.append(int(bool(surest)))
                if len(cells) < contact_sheet.COUNT:
                    cells.append(contact_sheet.labelled_cell(image, [label], surest))
                advance()
        write_json(folder / SCORE, asdict(summarise(np.array(errors_px))) | {"detected": float(np.mean(detected))})
        rows = (
            (image, point, found, float(error_px))
            for image, found, errors in zip(images, detected, errors_px, strict=True)
            for point, error_px in enumerate(errors)
            if np.isfinite(error_px)
        )
        write_csv(folder / ERRORS, ["image", "point", "detected", "error_px"], rows)
        write_png(folder / PICTURE, contact_sheet.contact_sheet(cells))

    # Training again need not give the same weights, so the folder's name does not stand for them.
    inputs = {"version": VERSION, "dataset": dataset, "weights": file_hash(model.checkpoint)}
    return run.store.folder("scores", run.variant, inputs, build)
