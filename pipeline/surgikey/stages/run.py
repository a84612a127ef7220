"""What the stages of one call share, and the checks on it."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

from surgikey.config import Settings
from surgikey.devices import Device
from surgikey.errors import InputError, choices_hint
from surgikey.geometry.instrument import Instrument
from surgikey.keypoints.baselines import BASELINES, as_named
from surgikey.keypoints.detectors import DETECTORS
from surgikey.progress import Progress
from surgikey.render.pool import Pool
from surgikey.scenes.brief import Brief
from surgikey.store import Store
from surgikey.typed import as_name

NKP_RANGE = range(4, 101)
MOST_CLASSES = 16
WORKERS_RANGE = range(1, 257)


@dataclass(frozen=True)
class Run:
    instruments: tuple[Instrument, ...]
    """A class for each."""
    nkp: int
    detector: str
    settings: Settings
    store: Store
    pool: Pool
    device: Device
    progress: Progress

    @property
    def name(self) -> str:
        return "+".join(each.name for each in self.instruments)

    @property
    def alone(self) -> list[Run]:
        """A run for each instrument, for the stages that take one at a time."""
        return [replace(self, instruments=(each,)) for each in self.instruments]

    @property
    def instrument(self) -> Instrument:
        (only,) = self.instruments
        return only

    @cached_property
    def brief(self) -> Brief:
        return Brief.of(self.instruments, self.settings)

    @property
    def variant(self) -> str:
        return f"{self.name}-{self.detector}-{self.nkp}"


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


def check_classes(instruments: tuple[Instrument, ...], settings: Settings) -> None:
    if not 1 <= len(instruments) <= MOST_CLASSES:
        raise InputError(f"name from 1 to {MOST_CLASSES} instruments")
    for first, second in combinations(instruments, 2):
        if first.name == second.name:
            raise InputError(f"two instruments are called '{first.name}': name each once, or rename one's file")
        if first.shape_hash == second.shape_hash:
            raise InputError(f"{first.name} and {second.name} are the same mesh, so no image could tell them apart")
    if min(settings.dataset.train, settings.dataset.val, settings.dataset.test) < len(instruments):
        raise InputError(
            f"dataset.train, val and test must each be {len(instruments)} or more, to show each instrument"
        )


def check_workers(workers: int | None) -> None:
    if workers is not None and workers not in WORKERS_RANGE:
        raise InputError(f"workers must be a whole number from 1 to {WORKERS_RANGE[-1]}, not {workers!r}")


def named_count(instrument: Instrument, *others: Instrument) -> int:
    """N for the detector `manual`, which takes all the description's points."""
    for other in others:
        if named_count(other) != named_count(instrument):
            raise InputError(
                f"the classes of one model need as many keypoints each, but {instrument.name} names "
                f"{len(instrument.named_mm)} and {other.name} {len(other.named_mm)}"
            )
    if len(instrument.named_mm) not in NKP_RANGE:
        raise InputError(
            f"the detector 'manual' needs a description with {NKP_RANGE[0]} to {NKP_RANGE[-1]} points, as in "
            f"'keypoints: {{tip: [0, 92.5, 0], ...}}'; {instrument.name} has {len(instrument.named_mm)}"
        )
    return len(as_named(instrument).points_mm)
