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
from surgikey.geometry.symmetry import find_symmetry
from surgikey.keypoints import keypoint_set
from surgikey.keypoints.detectors import DETECTORS
from surgikey.models.folder import ModelFolder, read_model_folder
from surgikey.models.prediction import Predictor
from surgikey.progress import Progress
from surgikey.render.backend import choose_backend
from surgikey.render.pool import Pool
from surgikey.results import DatasetResult, Evaluation, Export, Inspection, KeypointsResult, Prediction, TrainResult
from surgikey.stages import dataset as dataset_stage
from surgikey.stages import evaluate as evaluate_stage
from surgikey.stages import export as export_stage
from surgikey.stages import keypoints as keypoints_stage
from surgikey.stages import train as train_stage
from surgikey.stages.run import Run
from surgikey.store import Store, read_json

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
    symmetry = find_symmetry(found)
    turns = symmetry.kind, [axis.direction.round(6).tolist() for axis in symmetry.axes], symmetry.asymmetry_mm
    return Inspection(found.name, found.length_mm, found.units, len(found.faces), *turns, hinge, tip_mm)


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
        epe_plain_px=score["plain_px"],
        epe_yolo_px=score["yolo_px"],
        epe_median_px=score["median_px"],
        epe_std_px=score["std_px"],
        epe_p95_px=score["p95_px"],
        epe_per_keypoint_px=score["per_keypoint_px"],
        detected=score["detected"],
        errors=folder / evaluate_stage.ERRORS,
    )


def predict(
    model: str | Path,
    source: str | Path,
    *,
    csv: str | Path | None = None,
    draw: str | Path | None = None,
    device: str | int = "auto",
    progress: Progress = SILENT,
) -> Prediction:
    """Find keypoints in an image, a folder of images or a video. `draw` is a file or folder for pictures of them."""
    from surgikey.stages.predict import predict

    csv, draw = (None if path is None else Path(path).expanduser() for path in (csv, draw))
    return predict(_model(model), Path(source).expanduser(), csv, draw, Device.parse(device), progress)


def load(model: str | Path, *, device: str | int = "auto", refine: bool = True) -> Predictor:
    """A model to call on NumPy images. Without `refine` it gives YOLO's own points."""
    return Predictor(_model(model), Device.parse(device), refine)


def export(model: str | Path, *, format: str = "onnx", out: str | Path = "runs", progress: Progress = SILENT) -> Export:
    """Write a model in a form that runs without PyTorch."""
    if format.lower() != "onnx":
        raise InputError(f"unknown format '{format}'. {choices_hint(format, ['onnx'])}")
    return Export(export_stage.export(_model(model), _store(out, progress)))


def _model(path: str | Path) -> ModelFolder:
    return read_model_folder(Path(path).expanduser())


def _store(out: str | Path, progress: Progress) -> Store:
    return Store(Path(out).expanduser().absolute(), progress.note)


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
        from surgikey.models.door import load_start

        load_start(settings.train.weights, settings.train.recipe)
    progress.note(f"{instrument.name}: {instrument.length_mm:.1f} mm long (file read in {instrument.units})")
    store = _store(out, progress)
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
