"""An instrument's keypoints, and `keypoints.json`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from surgikey.files import versioned, write_json
from surgikey.geometry.description_file import SymmetryKind
from surgikey.geometry.hinge import Hinge
from surgikey.geometry.instrument import Instrument

FORMAT = 1
FILE_NAME = "keypoints.json"


@dataclass(frozen=True, eq=False)
class Twin:
    """Where the keypoints go when the instrument is given the rotation `turn`, which leaves it looking the same."""

    points_mm: np.ndarray
    parts: np.ndarray
    turn: np.ndarray


@dataclass(frozen=True, eq=False)
class Keypoints:
    name: str
    points_mm: np.ndarray
    parts: np.ndarray
    frequency: np.ndarray | None
    """The share of the feature views with a feature at each point; None where no detector chose them."""
    symmetry: SymmetryKind = "none"
    twins: tuple[Twin, ...] = ()
    axes: np.ndarray = field(default_factory=lambda: np.eye(3))
    """The instrument's long axis, wide axis and face normal, by which a view picks among the twins."""
    point_names: tuple[str, ...] = ()
    """Only a user's own points have names."""

    @property
    def featureless(self) -> list[int]:
        """The keypoints that stand in for a region where no feature was found."""
        return [] if self.frequency is None else np.flatnonzero(self.frequency == 0).tolist()

    @property
    def names(self) -> list[str]:
        return list(self.point_names or map(str, range(len(self.points_mm))))

    @property
    def labellings(self) -> tuple[Twin, ...]:
        """The keypoints themselves, then their twins. A label's `twin` counts through these."""
        return Twin(self.points_mm, self.parts, np.eye(3)), *self.twins


def write_keypoints(path: Path, entries: list[tuple[Instrument, Keypoints]]) -> None:
    instruments = []
    for instrument, keypoints in entries:
        entry = {
            "name": keypoints.name,
            "points_mm": keypoints.points_mm.tolist(),
            "symmetry": keypoints.symmetry,
            "twins_mm": [twin.points_mm.tolist() for twin in keypoints.twins],
            "twin_turns": [twin.turn.tolist() for twin in keypoints.twins],
            "axes": keypoints.axes.tolist(),
            "frequency": None if keypoints.frequency is None else keypoints.frequency.tolist(),
            "featureless": keypoints.featureless,
        }
        if keypoints.point_names:
            entry["point_names"] = keypoints.point_names
        if instrument.tip_mm is not None:
            entry["tip_mm"] = instrument.tip_mm.tolist()
        if instrument.hinge:
            entry["hinge"] = instrument.hinge.to_json()
            entry["parts"] = keypoints.parts.tolist()
            entry["twin_parts"] = [twin.parts.tolist() for twin in keypoints.twins]
        instruments.append(entry)
    write_json(path, {"format": FORMAT, "instruments": instruments})


def read_keypoints(path: Path) -> list[Keypoints]:
    """The keypoints of each class, in order."""
    with versioned(path, FORMAT) as data:
        return [_keypoints(entry) for entry in data["instruments"]]


def read_described(path: Path, class_id: int) -> tuple[Hinge | None, np.ndarray | None]:
    """A class's hinge and tip."""
    with versioned(path, FORMAT) as data:
        hinge, tip_mm = (data["instruments"][class_id].get(key) for key in ("hinge", "tip_mm"))
        return hinge and Hinge.from_json(hinge), tip_mm and np.array(tip_mm)


def _keypoints(entry: dict[str, Any]) -> Keypoints:
    rigid = [0] * len(entry["points_mm"])
    twin_parts = entry.get("twin_parts", [rigid] * len(entry["twins_mm"]))
    twins = zip(entry["twins_mm"], twin_parts, entry.get("twin_turns", []), strict=True)
    return Keypoints(
        entry["name"],
        np.array(entry["points_mm"]),
        np.array(entry.get("parts", rigid)),
        None if entry["frequency"] is None else np.array(entry["frequency"]),
        entry.get("symmetry", "none"),
        tuple(Twin(*map(np.array, twin)) for twin in twins),
        np.array(entry.get("axes", np.eye(3))),
        tuple(entry.get("point_names", ())),
    )
