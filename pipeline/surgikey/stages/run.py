"""What the stages of one call share, and the checks on it."""

from dataclasses import dataclass

from surgikey.config import Settings
from surgikey.devices import Device
from surgikey.errors import InputError, choices_hint
from surgikey.geometry.instrument import Instrument
from surgikey.keypoints.baselines import BASELINES, as_named
from surgikey.keypoints.detectors import DETECTORS
from surgikey.progress import Progress
from surgikey.render.pool import Pool
from surgikey.store import Store
from surgikey.yaml_file import as_name

NKP_RANGE = range(4, 101)
WORKERS_RANGE = range(1, 257)


@dataclass(frozen=True)
class Run:
    instrument: Instrument
    nkp: int
    detector: str
    settings: Settings
    store: Store
    pool: Pool
    device: Device
    progress: Progress

    @property
    def variant(self) -> str:
        return f"{self.instrument.name}-{self.detector}-{self.nkp}"


def checked_nkp(nkp: int) -> int:
    if nkp not in NKP_RANGE:
        raise InputError(f"nkp must be a whole number from {NKP_RANGE[0]} to {NKP_RANGE[-1]}, not {nkp!r}")
    return int(nkp)


def checked_detector(detector: str) -> str:
    names = [*DETECTORS, *BASELINES]
    for name in names:
        if as_name(detector).replace("_", "") == name.replace("_", ""):
            return name
    raise InputError(f"unknown detector '{detector}'. {choices_hint(detector, names)}")


def check_workers(workers: int | None) -> None:
    if workers is not None and workers not in WORKERS_RANGE:
        raise InputError(f"workers must be a whole number from 1 to {WORKERS_RANGE[-1]}, not {workers!r}")


def named_count(instrument: Instrument) -> int:
    """N for the detector `manual`, which takes all the description's points."""
    if len(instrument.named_mm) not in NKP_RANGE:
        raise InputError(
            f"the detector 'manual' needs a description with {NKP_RANGE[0]} to {NKP_RANGE[-1]} points, as in "
            f"'keypoints: {{tip: [0, 92.5, 0], ...}}'; {instrument.name} has {len(instrument.named_mm)}"
        )
    return len(as_named(instrument).points_mm)
