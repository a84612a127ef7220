"""What the verbs return. `--json` prints the same fields."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Inspection:
    name: str
    length_mm: float
    units: str
    """The unit in which the file was read."""
    triangles: int
    hinge: dict[str, list[float]] | None
    tip_mm: list[float] | None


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
class TrainResult(DatasetResult):
    model: Path


@dataclass(frozen=True)
class Evaluation(TrainResult):
    epe_px: float
    """Mean error on the test split, with misses charged."""
    epe_plain_px: float
    """The same against the labels as written; it equals `epe_px` for keypoints without twins."""
    epe_median_px: float
    epe_std_px: float
    epe_p95_px: float
    epe_per_keypoint_px: list[float | None]
    detected: float
    """The share of the test instruments that were found."""
    errors: Path


@dataclass(frozen=True)
class Prediction:
    csv: Path
    images: int
    instances: int
