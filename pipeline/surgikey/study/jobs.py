"""A job is plain data that names one step, or one piece of it. Any process that sees the same files can do it."""

from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path

import cv2

from surgikey.config import Settings
from surgikey.devices import Device, limit_cores, usable_cores
from surgikey.errors import InputError
from surgikey.geometry.description import load_instrument
from surgikey.geometry.instrument import Instrument
from surgikey.progress import Progress
from surgikey.render.backend import choose_backend
from surgikey.render.pool import Pool
from surgikey.stages.evaluation import score_folder
from surgikey.stages.run import Run
from surgikey.store import Store
from surgikey.study.plan import steps_of


@dataclass(frozen=True)
class Job:
    sources: tuple[str, ...]
    nkp: int
    detector: str
    settings: Settings
    root: Path
    folder: Path
    """The step's. A model is scored as well."""
    piece: int | None
    log: Path
    device: Device
    cores: int | None = None


Outcomes = Generator[tuple[Job, str | None]]
"""Each job as it ends, with the cause if it failed."""


class Bench:
    """Does jobs one after another, keeping the last instruments loaded and their Blender warm."""

    def __init__(self) -> None:
        self._key: object = None
        self._loaded: tuple[tuple[Instrument, ...], Pool] | None = None

    def do(self, job: Job, progress: Progress) -> None:
        limit_cores(job.cores)
        cv2.setNumThreads(usable_cores())
        instruments, pool = self._load(job)
        store = Store(job.root, progress.note)
        run = Run(instruments, job.nkp, job.detector, job.settings, store, pool, job.device, progress)
        step = next((step for step in steps_of(run) if step.folder == job.folder), None)
        if step is None:
            if job.folder.is_dir():
                return
            raise InputError(
                "an input file, the GPU's kind or a program's version differs from when the sweep was planned"
            )
        if step.stage != "renders":
            pool.close()
        if job.piece is not None:
            store.make_piece(step, job.piece)
        elif step.stage == "models":
            score_folder(run)
        else:
            store.make(step)

    def close(self) -> None:
        if self._loaded:
            self._loaded[1].close()
        self._loaded = None

    def _load(self, job: Job) -> tuple[tuple[Instrument, ...], Pool]:
        key = job.sources, job.settings.units, job.device, job.cores
        if self._loaded is None or key != self._key:
            self.close()
            instruments = tuple(load_instrument(source, job.settings.units) for source in job.sources)
            pool = Pool(choose_backend(job.device), None, sum(len(each.faces) for each in instruments))
            self._key, self._loaded = key, (instruments, pool)
        return self._loaded
