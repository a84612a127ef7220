"""One run of a sweep, and what it scored."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from surgikey.results import Failure
from surgikey.stages.run import Run


@dataclass(frozen=True)
class Trial:
    instrument: str
    nkp: int
    detector: str
    grid: dict[str, Any]
    """This run's value of each setting that the sweep varies."""
    run: Run | None = None
    failure: Failure | None = None

    @classmethod
    def of(cls, run: Run) -> Trial:
        """The one run of a command other than `sweep`."""
        return cls(run.name, run.nkp, run.detector, {}, run)

    @property
    def name(self) -> str:
        return " ".join(filter(None, (self.instrument, self.detector, f"N={self.nkp}", settings_text(self.grid))))


@dataclass(frozen=True)
class Scored:
    trial: Trial
    run: Run
    folder: Path
    score: dict[str, Any]
    """The contents of `score.json`."""


def settings_text(values: dict[str, Any]) -> str:
    return " ".join(f"{key}={value_text(value)}" for key, value in values.items())


def value_text(value: object) -> str:
    if isinstance(value, tuple):
        return "x".join(map(str, dict.fromkeys(value)))
    return "unset" if value is None else str(value)
