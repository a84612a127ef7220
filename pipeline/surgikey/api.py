"""The verbs, for Python callers and the command line alike. Each runs the stages before it as needed."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict, Unpack

from surgikey.config import load_settings
from surgikey.devices import Device
from surgikey.errors import InputError, choices_hint
from surgikey.geometry.description import load_instrument
from surgikey.keypoints import keypoint_set
from surgikey.keypoints.detectors import DETECTORS
from surgikey.media import IMAGE_SUFFIXES, list_images, read_image
from surgikey.models.folder import read_model_folder
from surgikey.progress import Progress
from surgikey.render.backend import choose_backend
from surgikey.render.pool import Pool
from surgikey.results import DatasetResult, Evaluation, Inspection, KeypointsResult, Prediction, TrainResult
from surgikey.stages import dataset as dataset_stage
from surgikey.stages import evaluate as evaluate_stage
from surgikey.stages import keypoints as keypoints_stage
from surgikey.stages import train as train_stage
from surgikey.stages.run import Run
from surgikey.store import Store, read_json
from surgikey.table import write_csv

NKP_RANGE = range(4, 101)
WORKERS_RANGE = range(1, 257)
SILENT = Progress()


class Options(TypedDict, total=False):
    """The command line's options. `set` maps settings to values: {"dataset.train": 200}."""

    nkp: int
    detector: str
    config: str | Path
    set: Mapping[str, Any] | None
    out: str | Path
    workers: int | None
    device: str | int
    progress: Progress


def inspect(
    instrument: str | Path, *, config: str | Path = "default", set: Mapping[str, Any] | None = None
) -> Inspection:
    """Say how an instrument is read."""
    found = load_instrument(instrument, load_settings(config, set).units)
    hinge = found.hinge.to_json() if found.hinge else None
    tip_mm = None if found.tip_mm is None else found.tip_mm.tolist()
    return Inspection(found.name, found.length_mm, found.units, len(found.faces), hinge, tip_mm)


def keypoints(instrument: str | Path, **options: Unpack[Options]) -> KeypointsResult:
    """Choose keypoints where a feature detector fires most often."""
    with _start(instrument, **options) as run:
        return _keypoints(run)


def dataset(instrument: str | Path, **options: Unpack[Options]) -> DatasetResult:
    """Render and label training, validation and test images."""
    with _start(instrument, **options) as run:
        return _dataset(run)


def train(instrument: str | Path, **options: Unpack[Options]) -> TrainResult:
    """Train a model on the instrument's dataset."""
    with _start(instrument, **options) as run:
        return _train(run)


def evaluate(instrument: str | Path, **options: Unpack[Options]) -> Evaluation:
    """Score the instrument's model on the test images."""
    with _start(instrument, **options) as run:
        trained = _train(run)
        folder = evaluate_stage.evaluate(run, trained.dataset, trained.model)
    score = read_json(folder / evaluate_stage.SCORE)
    return Evaluation(
        **vars(replace(trained, pictures=[*trained.pictures, folder / evaluate_stage.PICTURE])),
        epe_px=score["mean_px"],
        epe_plain_px=score["mean_px"],
        epe_median_px=score["median_px"],
        epe_std_px=score["std_px"],
        epe_p95_px=score["p95_px"],
        epe_per_keypoint_px=score["per_keypoint_px"],
        detected=score["detected"],
        errors=folder / evaluate_stage.ERRORS,
    )


def predict(
    model: str | Path, source: str | Path, *, csv: str | Path, device: str | int = "auto", progress: Progress = SILENT
) -> Prediction:
    """Find keypoints in an image, or in each image of a folder."""
    model_folder, images = read_model_folder(Path(model).expanduser()), list_images(Path(source).expanduser())
    target, chosen_device = Path(csv).expanduser(), Device.parse(device)
    if target.suffix.lower() in IMAGE_SUFFIXES:
        raise InputError(f"csv: {target} names an image, which would be overwritten; name a CSV file")
    from surgikey.models.prediction import Predictor

    find, counts = Predictor(model_folder, chosen_device), []

    def rows() -> Iterator[tuple]:
        with progress.task("Predicting", len(images)) as advance:
            for path in images:
                detections = find(read_image(path))
                counts.append(len(detections))
                for number, found in enumerate(detections):
                    for point, ((x, y), score) in enumerate(zip(found.pixels, found.point_scores, strict=True)):
                        yield path, 0, number, found.instrument, point, x, y, score
                advance()

    write_csv(target, ["source", "frame", "instance", "instrument", "point", "x", "y", "score"], rows())
    return Prediction(target, len(images), sum(counts))


@contextmanager
def _start(
    source: str | Path,
    *,
    nkp: int = 15,
    detector: str = "sift",
    config: str | Path = "default",
    set: Mapping[str, Any] | None = None,
    out: str | Path = "runs",
    workers: int | None = None,
    device: str | int = "auto",
    progress: Progress = SILENT,
) -> Iterator[Run]:
    """Check all the input before any work is done."""
    if nkp not in NKP_RANGE:
        raise InputError(f"nkp must be a whole number from {NKP_RANGE[0]} to {NKP_RANGE[-1]}, not {nkp!r}")
    if workers is not None and workers not in WORKERS_RANGE:
        raise InputError(f"workers must be a whole number from 1 to {WORKERS_RANGE[-1]}, not {workers!r}")
    if detector.lower() not in DETECTORS:
        raise InputError(f"unknown detector '{detector}'. {choices_hint(detector, DETECTORS)}")
    settings, chosen_device = load_settings(config, set), Device.parse(device)
    instrument = load_instrument(source, settings.units)
    if settings.train.weights:
        from surgikey.models.door import load_checkpoint

        load_checkpoint(settings.train.weights)
    progress.note(f"{instrument.name}: {instrument.length_mm:.1f} mm long (file read in {instrument.units})")
    store = Store(Path(out).expanduser().absolute(), progress.note)
    backend = choose_backend(chosen_device)
    if backend.on_gpu:
        progress.note(
            f"Rendering on the GPU ({backend.name}). On a recent card Blender first compiles its kernels, once, "
            "which can take over ten minutes; --device cpu starts at once."
        )
    with closing(Pool([instrument], backend, workers)) as pool:
        yield Run(instrument, int(nkp), detector.lower(), settings, store, pool, chosen_device, progress)


def _keypoints(run: Run) -> KeypointsResult:
    folder = keypoints_stage.keypoints(run)
    path = folder / keypoint_set.FILE_NAME
    if featureless := keypoint_set.read_keypoints(path)[0].featureless:
        run.progress.note(f"No {run.detector} feature lies at keypoints {featureless}; they stand in for their regions")
    return KeypointsResult(path, featureless, sorted(folder.glob("*.png")))


def _dataset(run: Run) -> DatasetResult:
    chosen = _keypoints(run)
    folder = dataset_stage.dataset(run, chosen.keypoints.parent)
    return DatasetResult(
        chosen.keypoints, chosen.featureless, [*chosen.pictures, folder / dataset_stage.PICTURE], folder
    )


def _train(run: Run) -> TrainResult:
    data = _dataset(run)
    run.pool.close()
    return TrainResult(**vars(data), model=train_stage.train(run, data.dataset))
