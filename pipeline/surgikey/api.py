"""The verbs, for Python callers and the command line alike. Each runs the stages before it as needed.

Each imports what it needs when it is called, since all of it together takes a second.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from surgikey.dataset.formats import checked_formats
from surgikey.devices import Device
from surgikey.errors import InputError, choices_hint
from surgikey.progress import Progress
from surgikey.results import (
    ConvertedDataset,
    Evaluation,
    Export,
    Inspection,
    Installation,
    Inventory,
    KeypointsResult,
    Prediction,
    Removal,
    SweepResult,
    TrackerResult,
    Tracks,
    TrackScore,
    TrainResult,
)

if TYPE_CHECKING:
    from surgikey.models.folder import ModelFolder
    from surgikey.models.prediction import Predictor
    from surgikey.pose.tracker import PoseTracker
    from surgikey.store import Store
    from surgikey.tracking.tracker import Tracker

SILENT = Progress()
Files = str | Path | Sequence[str | Path]
Frames = str | range | None


class Options(TypedDict, total=False):
    """The command line's options. `set` maps settings to values: {"dataset.train": 200}."""

    nkp: int
    detector: str
    config: str | Path
    set: Mapping[str, Any] | None
    out: str | Path
    workers: int | None
    device: str | int
    scheduler: str | None
    progress: Progress


def setup(*, python: str | Path | None = None, progress: Progress = SILENT) -> Installation:
    """Download and install Blender, unless it is there. `python` is the interpreter for it, if none is found."""
    from surgikey.render.environment import blender_version, install

    return Installation(install(python, progress), blender_version())


def inspect(
    instrument: str | Path, *, config: str | Path = "default", set: Mapping[str, Any] | None = None
) -> Inspection:
    """Say how an instrument is read."""
    from surgikey.config import load_settings
    from surgikey.geometry.description import load_instrument
    from surgikey.stages.inspection import inspection

    return inspection(load_instrument(instrument, load_settings(config, set).units))


def keypoints(instrument: str | Path, **options: Unpack[Options]) -> KeypointsResult:
    """Choose keypoints where a feature detector fires most often, or without one."""
    return _answer(KeypointsResult, (instrument,), **options)


def dataset(
    instrument: str | Path, *more: str | Path, format: str | Sequence[str] = (), **options: Unpack[Options]
) -> ConvertedDataset:
    """Render and label training, validation and test images. `format` asks for `coco` or `bop` beside YOLO's."""
    return _answer(ConvertedDataset, (instrument, *more), formats=checked_formats(format), **options)


def train(instrument: str | Path, *more: str | Path, **options: Unpack[Options]) -> TrainResult:
    """Train one model, with a class for each instrument, on their dataset."""
    return _answer(TrainResult, (instrument, *more), **options)


def evaluate(instrument: str | Path, *more: str | Path, **options: Unpack[Options]) -> Evaluation:
    """Score the instruments' model on the test images."""
    return _answer(Evaluation, (instrument, *more), **options)


def sweep(
    file: str | Path,
    *,
    config: str | Path | None = None,
    set: Mapping[str, Any] | None = None,
    out: str | Path = "runs",
    workers: int | None = None,
    device: str | int = "auto",
    scheduler: str | None = None,
    dry_run: bool = False,
    progress: Progress = SILENT,
) -> SweepResult:
    """Evaluate each combination in a sweep file. Runs that fail raise nothing: they are listed in `failed`."""
    from surgikey.stages.run import check_workers
    from surgikey.study.sweep import run_sweep
    from surgikey.study.sweep_file import read_sweep

    check_workers(workers)
    return run_sweep(
        read_sweep(file, config, set), _store(out, progress), scheduler, device, workers, dry_run, progress
    )


def predict(
    model: str | Path,
    source: str | Path,
    *,
    csv: str | Path | None = None,
    draw: str | Path | None = None,
    sequence: bool = False,
    device: str | int = "auto",
    progress: Progress = SILENT,
) -> Prediction:
    """Find keypoints in an image, a folder of images or a video. `draw` is a file or folder for pictures of them."""
    from surgikey.stages.predict import predict

    outputs = _optional(csv), _optional(draw)
    return predict(_model(model), Path(source).expanduser(), *outputs, sequence, Device.parse(device), progress)


def pose(
    model: str | Path,
    left: str | Path,
    right: str | Path | None = None,
    *,
    calibration: Files,
    csv: str | Path | None = None,
    draw: str | Path | None = None,
    sequence: bool = False,
    smooth: bool = False,
    device: str | int = "auto",
    progress: Progress = SILENT,
) -> Prediction:
    """Find 3D poses in one calibrated camera's images, folder or video, or in a pair's."""
    from surgikey.stages.pose import pose

    inputs, outputs = (_paths([left, right] if right else left), _paths(calibration)), (_optional(csv), _optional(draw))
    return pose(_model(model), *inputs, *outputs, sequence, smooth, Device.parse(device), progress)


def load_pose(
    model: str | Path, calibration: Files, *, sequence: bool = True, smooth: bool = False, device: str | int = "auto"
) -> "PoseTracker":
    """A model to call on each frame of a live camera or pair. Without `sequence`, the frames are unrelated."""
    from surgikey.models.prediction import Predictor
    from surgikey.pose.calibration_file import read_calibration
    from surgikey.pose.tracker import PoseTracker

    if smooth and not sequence:
        raise InputError("smooth needs a sequence")
    folder, cameras = _model(model), read_calibration(_paths(calibration))
    return PoseTracker(folder, Predictor(folder, Device.parse(device)), cameras, sequence, smooth)


def load(model: str | Path, *, device: str | int = "auto", refine: bool = True) -> "Predictor":
    """A model to call on NumPy images. Without `refine` it gives YOLO's own points."""
    from surgikey.models.prediction import Predictor

    return Predictor(_model(model), Device.parse(device), refine)


def export(model: str | Path, *, format: str = "onnx", out: str | Path = "runs", progress: Progress = SILENT) -> Export:
    """Write a model in a form that runs without PyTorch."""
    from surgikey.stages.export import export

    if format.lower() != "onnx":
        raise InputError(f"unknown format '{format}'. {choices_hint(format, ['onnx'])}")
    return Export(export(_model(model), _store(out, progress)))


def tracker_train(
    video: str | Path,
    labels: str | Path,
    *more: str | Path,
    method: str = "learned",
    frames: Frames | list[Frames] = None,
    first_frame: int | list[int] | None = None,
    points: str | Sequence[str] = (),
    config: str | Path = "default",
    set: Mapping[str, Any] | None = None,
    out: str | Path = "runs",
    device: str | int = "auto",
    progress: Progress = SILENT,
) -> TrackerResult:
    """Learn to follow tools from labelled frames. `more` holds further videos, each followed by its labels.

    `frames` and `first_frame` are one for all videos, or a list with one for each.
    """
    from surgikey.config import load_settings
    from surgikey.stages.tracker import labelled_footage, tracker
    from surgikey.tracking.labels import frame_range

    if len(more) % 2:
        raise InputError(f"{more[-1]} has no labels: name each video, and then its file of labels")
    paths, settings = _paths([video, labels, *more]), load_settings(config, set)
    count = len(paths) // 2
    ranges, firsts = map(frame_range, _each("frames", frames, count)), _each("first-frame", first_frame, count)
    sources = [labelled_footage(*each, progress) for each in zip(paths[::2], paths[1::2], ranges, firsts, strict=True)]
    return tracker(sources, method, _names(points), settings, _store(out, progress), Device.parse(device), progress)


def track(
    model: str | Path,
    video: str | Path,
    *,
    csv: str | Path | None = None,
    draw: str | Path | None = None,
    frames: Frames = None,
    tools: int | None = None,
    progress: Progress = SILENT,
) -> Tracks:
    """Follow tools through a video or a folder of its frames. `tools` is the most to follow at once."""
    from surgikey.stages.track import track
    from surgikey.tracking.labels import frame_range

    outputs = _optional(csv), _optional(draw)
    return track(load_tracker(model, tools=tools), Path(video).expanduser(), *outputs, frame_range(frames), progress)


def tracker_score(
    tracks: str | Path,
    labels: str | Path,
    *,
    points: str | Sequence[str] = (),
    frames: Frames = None,
    first_frame: int | None = None,
    progress: Progress = SILENT,
) -> TrackScore:
    """Compare the CSV file from `track` with labels."""
    from surgikey.stages.track_score import score
    from surgikey.tracking.labels import frame_range

    tracks, labels = _paths([tracks, labels])
    return score(tracks, labels, _names(points), frame_range(frames), first_frame, progress)


def load_tracker(model: str | Path, *, tools: int | None = None) -> "Tracker":
    """A tracker to call on each frame of one video or live camera."""
    from surgikey.tracking.tracker import Tracker

    return Tracker(Path(model).expanduser(), tools)


def list_stored(*, out: str | Path = "runs") -> Inventory:
    """What the output folder holds, with sizes."""
    from surgikey.inventory import inventory

    return inventory(_root(out))


def remove(name: str | Path, *more: str | Path, out: str | Path = "runs", dry_run: bool = False) -> Removal:
    """Delete stored folders, by name, path, pattern, stage or state. Files that surgikey did not write are kept."""
    from surgikey.inventory import remove

    return remove(_root(out), [str(each) for each in (name, *more)], dry_run)


def _each(option: str, given: Any, videos: int) -> list:
    values = list(given or [None]) if isinstance(given, list | tuple) else [given]
    if len(values) not in (1, videos):
        raise InputError(f"{option} is given {len(values)} times for {videos} videos; give it once, or once for each")
    return values * (videos // len(values))


def _names(points: str | Sequence[str]) -> list[str]:
    return [points] if isinstance(points, str) else list(points)


def _model(path: str | Path) -> "ModelFolder":
    from surgikey.models.folder import read_model_folder

    return read_model_folder(Path(path).expanduser())


def _paths(files: Files) -> list[Path]:
    return [Path(each).expanduser() for each in ([files] if isinstance(files, str | Path) else files)]


def _optional(path: str | Path | None) -> Path | None:
    return None if path is None else Path(path).expanduser()


def _root(out: str | Path) -> Path:
    return Path(out).expanduser().absolute()


def _store(out: str | Path, progress: Progress) -> "Store":
    from surgikey.store import Store

    return Store(_root(out), progress.note)


def _answer[R](
    kind: type[R],
    sources: tuple[str | Path, ...],
    *,
    config: str | Path = "default",
    set: Mapping[str, Any] | None = None,
    out: str | Path = "runs",
    device: str | int = "auto",
    progress: Progress = SILENT,
    **options: Any,
) -> R:
    from surgikey.config import load_settings
    from surgikey.recall import Question
    from surgikey.render.backend import probe_meanwhile

    settings, store, chosen = load_settings(config, set), _store(out, progress), Device.parse(device)
    question = Question.of(kind, sources, settings, options | {"device": chosen}, store.root)
    if not options.get("scheduler"):
        if (answer := question.recall(progress)) is not None:
            return answer
        probe_meanwhile(chosen)
    from surgikey.start import carry_out

    answer, notes = carry_out(kind, sources, settings, store, chosen, progress, **options)
    question.remember(answer, notes, list(store.met))
    return answer
