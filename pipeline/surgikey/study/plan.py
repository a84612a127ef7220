"""A sweep's runs, and the steps that are still to be made for them. Planning writes nothing."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from surgikey.devices import Device
from surgikey.errors import InputError
from surgikey.geometry.description import load_instrument
from surgikey.geometry.instrument import Instrument
from surgikey.progress import Progress
from surgikey.render.backend import Backend
from surgikey.render.pool import Pool
from surgikey.report.trials import Trial
from surgikey.results import Plan, PlannedRun
from surgikey.scenes.brief import Brief
from surgikey.stages import dataset, evaluate, keypoints, train
from surgikey.stages.run import Run, named_count
from surgikey.store import Step, Store
from surgikey.study.sweep_file import Sweep

STAGES = ("renders", "frequency", "keypoints", "datasets", "refinements", "models", "scores")
REPORT_BYTES = 6_000_000
REPORT_BYTES_PER_RUN = 330_000


@dataclass(frozen=True)
class Planned:
    trial: Trial
    sources: tuple[str, ...]
    steps: tuple[Step, ...] = ()
    """Those that the run needs, done or not. Its score has no step until there is a model."""
    refusal: str | None = None
    """Why its instrument cannot be used."""

    @property
    def to_make(self) -> list[str]:
        """The stages with work left, in order."""
        done = {step.stage for step in self.steps if step.done}
        left = {step.stage for step in self.steps if not step.done} | ({"scores"} - done)
        return [stage for stage in STAGES if stage in left and not self.refusal]


def plan_runs(sweep: Sweep, store: Store, backend: Backend, progress: Progress) -> list[Planned]:
    """A mesh that cannot be used fails its own runs and no others."""
    planned: list[Planned] = []
    quiet = Store(store.root)
    stems = Counter(Path(source).stem for source in sweep.sources)
    for source, units in product(sweep.sources, dict.fromkeys(settings.units for settings in sweep.settings)):
        label = Path(source).stem if stems[Path(source).stem] == 1 else source
        points = [(settings, grid) for settings, grid in sweep.settings.items() if settings.units == units]
        try:
            instrument = load_instrument(source, units)
            for settings, _ in points:
                Brief.of((instrument,), settings).fingerprint()
            choices = list(_choices(sweep, instrument, progress))
        except InputError as error:
            for (_, grid), detector, nkp in product(points, sweep.detectors, sweep.counts):
                planned.append(Planned(Trial(label, nkp, detector, grid), (source,), refusal=str(error)))
            continue
        pool = Pool(backend, 1)
        for (settings, grid), (detector, nkp) in product(points, choices):
            run = Run((instrument,), nkp, detector, settings, quiet, pool, Device("cpu"), Progress())
            planned.append(Planned(Trial(label, nkp, detector, grid, run), (source,), steps_of(run)))
    if not any(each.trial.run for each in planned):
        raise InputError(
            planned[0].refusal if planned else "the detector 'manual' needs a description with 'keypoints'"
        )
    return planned


def steps_of(run: Run, last_stage: str = STAGES[-1]) -> tuple[Step, ...]:
    """What only a finished step needed is left out."""
    model = train.train(run)
    found, waiting = {}, [*map(keypoints.keypoints, run.alone), dataset.dataset(run), model]
    if model.done:
        # A damaged model is reported by the run that tries to score it.
        with suppress(InputError):
            waiting.append(evaluate.evaluate(run))
    waiting = [step for step in waiting if STAGES.index(step.stage) <= STAGES.index(last_stage)]
    while waiting:
        step = waiting.pop()
        found[step.folder] = step
        waiting += [] if step.done else step.needs
    return tuple(found.values())


def summarise_plan(planned: list[Planned], store: Store, at_once: int) -> Plan:
    steps = {step.folder: step for each in planned for step in each.steps}.values()
    missing = [step for step in steps if not step.done]
    unscored = sum("scores" in each.to_make for each in planned)
    made = Counter(step.stage for step in missing if step.stage != "scores") + Counter(scores=unscored)
    reused = Counter(step.stage for step in steps if step.done)
    kept_bytes = sum(step.size_bytes for step in missing if step.stage != "scores") + unscored * evaluate.USUAL_BYTES
    report_bytes = REPORT_BYTES + REPORT_BYTES_PER_RUN * len(planned) if made else 0
    scratch_bytes = sum(sorted(step.scratch_bytes for step in missing)[-at_once:])
    return Plan(
        runs=[
            PlannedRun(trial.name, trial.instrument, trial.nkp, trial.detector, trial.grid, each.to_make, each.refusal)
            for each in planned
            for trial in [each.trial]
        ],
        to_make={stage: made[stage] for stage in STAGES if made[stage]},
        reused={stage: reused[stage] for stage in STAGES if reused[stage]},
        disk_bytes=kept_bytes + report_bytes + scratch_bytes,
        free_bytes=store.free_bytes(),
    )


def _choices(sweep: Sweep, instrument: Instrument, progress: Progress) -> Iterator[tuple[str, int]]:
    for detector in sweep.detectors:
        if detector != "manual":
            yield from ((detector, nkp) for nkp in sweep.counts)
        elif instrument.named_mm:
            yield detector, named_count(instrument)
        else:
            progress.note(f"{instrument.name} has no keypoints of its own, so it has no 'manual' run")
