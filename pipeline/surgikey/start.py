"""Carry out a command that works on instruments, from `keypoints` to `evaluate`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from surgikey.config import Settings
from surgikey.devices import Device
from surgikey.geometry.description import load_instrument
from surgikey.geometry.description_file import locate
from surgikey.geometry.instrument import Instrument
from surgikey.progress import Progress
from surgikey.render.backend import KERNELS_NOTE, choose_backend
from surgikey.render.pool import Pool
from surgikey.results import ConvertedDataset, Evaluation, KeypointsResult, TrainResult
from surgikey.scenes.brief import Brief
from surgikey.stages.conversion import converted
from surgikey.stages.outcomes import keypoints_result, train_result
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


def _evaluation(run: Run, formats: list[str]) -> Evaluation:
    from surgikey.report.folder import PAGE, report
    from surgikey.report.trials import Trial
    from surgikey.stages.evaluation import evaluation

    trial = Trial.of(run)
    written = report(trial.name, [trial], run.store, run.progress)
    return evaluation(run, written.scored[0].folder, written.folder / PAGE)


VERBS: dict[type, tuple[str, Callable[[Run, list[str]], Any]]] = {
    KeypointsResult: ("keypoints", lambda run, _: keypoints_result(run)),
    ConvertedDataset: ("datasets", converted),
    TrainResult: ("models", lambda run, _: train_result(run)),
    Evaluation: ("scores", _evaluation),
}
"""For each kind of result, its last stage and how it is made."""


def carry_out[R](
    kind: type[R],
    sources: tuple[str | Path, ...],
    settings: Settings,
    store: Store,
    device: Device,
    progress: Progress,
    *,
    nkp: int = 15,
    detector: str = "sift",
    workers: int | None = None,
    scheduler: str | None = None,
    formats: Sequence[str] = (),
) -> tuple[R, list[str]]:
    """The result, and what was said of the instruments. All the input is checked before any work is done."""
    nkp, detector, (last_stage, make) = checked_nkp(nkp), checked_detector(detector), VERBS[kind]
    check_workers(workers)
    instruments = tuple(load_instrument(source, settings.units) for source in sources[: MOST_CLASSES + 1])
    check_classes(instruments, settings)
    Brief.of(instruments, settings).fingerprint()
    if settings.train.weights:
        from surgikey.models.door import load_start

        load_start(settings.train.weights, settings.train.recipe)
    notes = [note for instrument in instruments for note in _notes(instrument)]
    if detector == "manual":
        nkp = named_count(*instruments)
        notes.append(f"N is {nkp}, the number of keypoints in the description")
    for note in notes:
        progress.note(note)
    with ExitStack() as stack:
        crew = None
        if scheduler:
            from surgikey.study.crew import scheduler_crew
            from surgikey.study.execution import execute_run

            crew = stack.enter_context(closing(scheduler_crew(scheduler, device, workers, progress)))
        backend = crew.backend if crew else choose_backend(device)
        if backend.on_gpu:
            progress.note(KERNELS_NOTE)
        pool = stack.enter_context(closing(Pool(backend, workers, sum(len(each.faces) for each in instruments))))
        run = Run(instruments, nkp, detector, settings, store, pool, device, progress)
        if crew:
            execute_run(run, tuple(locate(source, Path.cwd()) for source in sources), last_stage, crew)
        return make(run, list(formats)), notes


def _notes(instrument: Instrument) -> Iterator[str]:
    yield f"{instrument.name}: {instrument.length_mm:.1f} mm long (file read in {instrument.units})"
    if instrument.repairs:
        yield f"{instrument.name}: {'; '.join(instrument.repairs)}"
    if instrument.hinge_proposed:
        yield f"{instrument.name} has two halves, which open about the hinge that `inspect` shows"
