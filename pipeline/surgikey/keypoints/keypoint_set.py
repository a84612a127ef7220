"""An instrument's keypoints, and `keypoints.json`."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from surgikey.geometry.instrument import Instrument
from surgikey.store import read_versioned, write_json

FORMAT = 1
FILE_NAME = "keypoints.json"


@dataclass(frozen=True, eq=False)
class Keypoints:
    name: str
    points_mm: np.ndarray
    parts: np.ndarray
    frequency: np.ndarray

    @property
    def featureless(self) -> list[int]:
        """The keypoints that stand in for a region where no feature was found."""
        return np.flatnonzero(self.frequency == 0).tolist()


def write_keypoints(path: Path, entries: list[tuple[Instrument, Keypoints]]) -> None:
    instruments = []
    for instrument, keypoints in entries:
        entry = {
            "name": keypoints.name,
            "points_mm": keypoints.points_mm.tolist(),
            "twins_mm": [],
            "frequency": keypoints.frequency.tolist(),
            "featureless": keypoints.featureless,
        }
        if instrument.tip_mm is not None:
            entry["tip_mm"] = instrument.tip_mm.tolist()
        if instrument.hinge:
            entry |= {"hinge": instrument.hinge.to_json(), "parts": keypoints.parts.tolist(), "twin_parts": []}
        instruments.append(entry)
    write_json(path, {"format": FORMAT, "instruments": instruments})


def read_keypoints(path: Path) -> list[Keypoints]:
    """The keypoints of each class, in order."""
    return [
        Keypoints(
            entry["name"],
            np.array(entry["points_mm"]),
            np.array(entry.get("parts", [0] * len(entry["points_mm"]))),
            np.array(entry["frequency"]),
        )
        for entry in read_versioned(path, FORMAT)["instruments"]
    ]
