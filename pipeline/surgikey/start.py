"""From the options of a command that works on instruments to its Run."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from surgikey.config import load_settings
from surgikey.devices import Device
from surgikey.geometry.description import load_instrument, locate
from surgikey.progress import Progress
from surgikey.render.backend import KERNELS_NOTE, choose_backend
from surgikey.render.pool import Pool
from surgikey.scenes.brief import Brief
from surgikey.stages.run import (
    MOST_CLASSES,
    Run,
    check_classes,
    check_workers,
    checked_detector,
    checked_nkp,
    named_count,
)
from surgikey.store import Store


@contextmanager
def start(
    sources: tuple[str | Path, ...],
    last_stage: str,
    store: Store,
    device: Device,
    progress: Progress,
    *,
    nkp: int = 15,
    detector: str = "sift",
    config: str | Path = "default",
    set: Mapping[str, Any] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Iterator[Run]:
    """Check all the input before any work is done. A scheduler's workers then make the folders up to `last_stage`."""
    nkp, detector = checked_nkp(nkp), checked_detector(detector)
    check_workers(workers)
    settings = load_settings(config, set)
    instruments = tuple(load_instrument(source, settings.units) for source in sources[: MOST_CLASSES + 1])
    check_classes(instruments, settings)
    Brief.of(instruments, settings).fingerprint()
    if settings.train.weights:
        from surgikey.models.door import load_start

        load_start(settings.train.weights, settings.train.recipe)
    for instrument in instruments:
        progress.note(f"{instrument.name}: {instrument.length_mm:.1f} mm long (file read in {instrument.units})")
        if instrument.repairs:
            progress.note(f"{instrument.name}: {'; '.join(instrument.repairs)}")
        if instrument.hinge_proposed:
            progress.note(f"{instrument.name} has two halves, which open about the hinge that `inspect` shows")
    if detector == "manual":
        nkp = named_count(*instruments)
        progress.note(f"N is {nkp}, the number of keypoints in the description")
    with ExitStack() as stack:
        crew = None
        if scheduler:
            from surgikey.study.crew import scheduler_crew
            from surgikey.study.execution import execute_run

            crew = stack.enter_context(closing(scheduler_crew(scheduler, device, workers, progress)))
        backend = crew.backend if crew else choose_backend(device)
        if backend.on_gpu:
            progress.note(KERNELS_NOTE)
        pool = stack.enter_context(closing(Pool(backend, workers)))
        run = Run(instruments, nkp, detector, settings, store, pool, device, progress)
        if crew:
            execute_run(run, tuple(locate(source, Path.cwd()) for source in sources), last_stage, crew)
        yield run
