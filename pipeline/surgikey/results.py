"""What the verbs return. `--json` prints the same fields."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Installation:
    blender: Path
    """The folder of its virtual environment."""
    version: str


@dataclass(frozen=True)
class Inspection:
    name: str
    length_mm: float
    units: str
    """The unit in which the file was read."""
    triangles: int
    symmetry: str
    """`none`, `half_turn` or `continuous`."""
    symmetry_axes: list[list[float]]
    """The direction of each half turn's axis, or of a round instrument's."""
    asymmetry_mm: float
    """The mean distance of the surface from itself after the half turn that fits best."""
    hinge: dict[str, list[float]] | None
    hinge_proposed: bool
    """Whether the hinge was found in the mesh, and not described."""
    tip_mm: list[float]
    tip_proposed: bool
    """Whether the tip was taken from the mesh, and not described."""
    repairs: list[str]
    """What was done to the file's mesh."""


@dataclass(frozen=True)
class KeypointsResult:
    keypoints: Path
    featureless: list[int]
    """The keypoints that stand in for a region where no feature was found."""
    pictures: list[Path]


@dataclass(frozen=True)
class DatasetResult(KeypointsResult):
    dataset: Path


@dataclass(frozen=True)
class ConvertedDataset(DatasetResult):
    formats: dict[str, Path | None]
    """The folder of each further format, or None if it was not asked for. Each is an attribute too, such as `coco`."""
    sequences: Path | None

    def __getattr__(self, name: str) -> Path | None:
        try:
            return vars(self)["formats"][name]
        except KeyError:
            raise AttributeError(name) from None


@dataclass(frozen=True)
class TrainResult(DatasetResult):
    model: Path


@dataclass(frozen=True)
class Evaluation(TrainResult):
    epe_px: float
    """Mean error on the test split, against the nearer labelling of each instance, with misses charged."""
    epe_plain_px: float
    """The same against the labels as written; it equals `epe_px` for keypoints without twins."""
    epe_yolo_px: float
    """As `epe_px`, for YOLO without refinement."""
    epe_val_px: float
    """As `epe_px`, on the validation split. Choose between models by this."""
    epe_median_px: float
    epe_std_px: float
    epe_p95_px: float
    epe_per_keypoint_px: list[float | None]
    """Of the first instrument."""
    detected: float
    """The share of the test instruments that were found."""
    false_finds: float
    """Other instances reported, per test image."""
    epe_by_hidden: dict[str, dict[str, float]]
    """By the share that is covered or outside the frame: `instances`, `detected`, `mean_px`, `median_px`."""
    epe_by_instrument: dict[str, dict[str, float]]
    tip_error_mm: float | None
    """The median over the poses given, from all the dataset's cameras; None without a pose."""
    tip_error_p95_mm: float | None
    rotation_error_deg: float | None
    """Up to symmetry."""
    rotation_error_p95_deg: float | None
    hinge_error_deg: float | None
    hinge_error_p95_deg: float | None
    posed: float | None
    """The share with a right pose, of the instruments that are at least 70% visible in each camera."""
    wrong_poses: float
    """The share of the poses given that are off by 5% of the length or 10 degrees, or are of nothing."""
    pose_by_cameras: dict[str, dict[str, float | None]]
    """The same figures for `one` camera and, in a stereo dataset, for `two`."""
    errors: Path
    report: Path


@dataclass(frozen=True)
class PlannedRun:
    name: str
    instrument: str
    nkp: int
    detector: str
    grid: dict[str, Any]
    to_make: list[str]
    """The stages that it lacks; none if it is reused whole."""
    refusal: str | None
    """Why its instrument cannot be used."""


@dataclass(frozen=True)
class Plan:
    """As things stood before the sweep."""

    runs: list[PlannedRun]
    to_make: dict[str, int]
    """The number of folders, by stage."""
    reused: dict[str, int]
    disk_bytes: int
    """An estimate of the most that the work will take at any time."""
    free_bytes: int


@dataclass(frozen=True)
class BestChoice:
    """An instrument's choice with the least validation error."""

    instrument: str
    detector: str
    nkp: int
    settings: str
    epe_val_px: float
    epe_px: float
    within_noise_of: list[str]


@dataclass(frozen=True)
class Failure:
    run: str
    cause: str
    log: Path


@dataclass(frozen=True)
class SweepResult(Plan):
    """A dry run has only the plan."""

    best: list[BestChoice] = field(default_factory=list)
    failed: list[Failure] = field(default_factory=list)
    results: Path | None = None
    report: Path | None = None
    plots: list[Path] = field(default_factory=list)


@dataclass(frozen=True)
class Prediction:
    csv: Path | None
    images: int
    """Images, or frames of the video."""
    instances: int
    drawn: Path | None
    fps: float
    """With reading and writing, but not the loading of the model."""


@dataclass(frozen=True)
class Export:
    exported: Path
    """A folder, which `predict` takes as a model."""


@dataclass(frozen=True)
class TrackerResult:
    model: Path
    method: str
    points: list[str]
    """Those that it follows."""
    tools: int
    """The most in any labelled frame; `track` follows up to that many."""
    labelled_frames: int


@dataclass(frozen=True)
class Tracks:
    csv: Path | None
    drawn: Path | None
    frames: int
    frames_with_tool: int
    fps: float
    """With decoding and writing, but not the loading of the model."""
    faults: list[str]
    """Where the video is cut off or damaged."""


@dataclass(frozen=True)
class TrackScore:
    """Over the labelled points that the tracks also name. A figure is None if there is nothing to average."""

    within_px: dict[str, float]
    """For 5 to 40 px, the share that was answered that closely. A miss counts against it."""
    mean_px: float | None
    """Of the answers."""
    median_px: float | None
    missed: float | None
    """The share without an answer."""
    labelled: int
    false_finds: float
    """Tools reported beyond those labelled, per labelled frame."""
    mean_run: float
    """The mean length of the runs of labelled frames with every point within 20 px."""
    figures_by_point: dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Stored:
    name: str
    """Its path within the output folder."""
    state: str
    """`finished`, `unfinished`, or `changed` since it was written."""
    size_bytes: int
    own_bytes: int
    """What removing it alone would free. Other folders share the rest."""
    written: str
    path: Path


@dataclass(frozen=True)
class Inventory:
    stored: list[Stored]
    total_bytes: int
    """With each shared file counted once."""


@dataclass(frozen=True)
class Removal:
    removed: list[str]
    freed_bytes: int
    kept: list[Path]
    """Files in those folders that surgikey did not write, or that have been changed."""
    dry_run: bool
