"""What does a sweep's jobs: this machine, or a cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from surgikey.config import Settings
from surgikey.devices import Device
from surgikey.errors import InputError
from surgikey.progress import Progress
from surgikey.render.backend import Backend
from surgikey.stages.train import input_size
from surgikey.study.jobs import Job, Outcomes
from surgikey.study.local import LocalCrew
from surgikey.study.sweep_file import Sweep

PROCESS_BYTES = 2_000_000_000
BYTES_PER_BATCH_PIXEL = 900
"""Training's memory on a CPU."""


class Crew(Protocol):
    device: Device
    backend: Backend
    """What its jobs will render with, which is part of the renders' names."""
    at_once: int

    def do(self, jobs: list[Job]) -> Outcomes:
        """None of the jobs depends on another."""

    def close(self) -> None: ...


def sweep_crew(
    sweep: Sweep, scheduler: str | None, device: str | int, workers: int | None, logs: Path, progress: Progress
) -> Crew:
    if scheduler:
        return scheduler_crew(scheduler, Device.parse(device), workers, progress)
    if sweep.slurm is None:
        return LocalCrew(device, workers, max(map(_memory_bytes, sweep.settings)))
    with _for_a_cluster(workers):
        from surgikey.study.slurm import SlurmCrew
    return SlurmCrew(sweep.slurm, Device.parse(device), logs, progress)


def scheduler_crew(address: str, device: Device, workers: int | None, progress: Progress) -> Crew:
    with _for_a_cluster(workers):
        from surgikey.study.cluster import SchedulerCrew
    return SchedulerCrew(address, device, progress)


@contextmanager
def _for_a_cluster(workers: int | None) -> Iterator[None]:
    if workers is not None:
        raise InputError("--workers is for work on this machine; a cluster does a job on each thread of its workers")
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(f"a cluster needs {error.name}: install surgikey with its extra, as '.[cluster]'") from error


def _memory_bytes(settings: Settings) -> int:
    return PROCESS_BYTES + BYTES_PER_BATCH_PIXEL * settings.train.batch * input_size(settings) ** 2
