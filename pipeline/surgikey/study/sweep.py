"""From a sweep file to its report."""

from contextlib import closing
from pathlib import Path

from surgikey.config import Settings
from surgikey.devices import Device
from surgikey.errors import InputError
from surgikey.progress import Progress
from surgikey.report.findings import best_choices, choices_of
from surgikey.report.folder import PAGE, RESULTS, report
from surgikey.results import Plan, SweepResult
from surgikey.stages.train import input_size
from surgikey.store import Store
from surgikey.study.crew import Crew
from surgikey.study.execution import execute
from surgikey.study.local import LocalCrew
from surgikey.study.plan import plan_runs, summarise_plan
from surgikey.study.sweep_file import Sweep

PROCESS_BYTES = 1_500_000_000
BYTES_PER_BATCH_PIXEL = 900
"""Training's memory on a CPU."""


def run_sweep(
    sweep: Sweep,
    store: Store,
    scheduler: str | None,
    device: str | int,
    workers: int | None,
    dry_run: bool,
    progress: Progress,
) -> SweepResult:
    logs = store.root / "logs"
    with closing(_crew(sweep, scheduler, device, workers, logs, progress)) as crew:
        planned = plan_runs(sweep, store, crew.backend, progress)
        plan = summarise_plan(planned, store.root, crew.at_once)
        for refusal in dict.fromkeys(each.refusal for each in planned if each.refusal):
            progress.note(f"Its runs fail: {refusal}")
        if dry_run:
            return SweepResult(**vars(plan))
        progress.note(_announcement(plan, crew))
        trials = execute(planned, crew, logs, progress)
    written = report(sweep.name, trials, store, progress)
    return SweepResult(
        **vars(plan),
        best=best_choices(choices_of(written.scored)),
        failed=[trial.failure for trial in trials if trial.failure],
        results=written.folder / RESULTS,
        report=written.folder / PAGE,
        plots=sorted(written.folder.glob("*.pdf")),
    )


def _crew(
    sweep: Sweep, scheduler: str | None, device: str | int, workers: int | None, logs: Path, progress: Progress
) -> Crew:
    if not (scheduler or sweep.slurm):
        return LocalCrew(device, workers, max(map(_memory_bytes, sweep.settings)))
    if workers is not None:
        raise InputError("--workers is for a sweep on this machine; a cluster does a job on each thread of its workers")
    try:
        if scheduler:
            from surgikey.study.cluster import SchedulerCrew

            return SchedulerCrew(scheduler, Device.parse(device), progress)
        from surgikey.study.slurm import SlurmCrew
    except ModuleNotFoundError as error:
        raise InputError(f"a cluster needs {error.name}: install surgikey with its extra, as '.[cluster]'") from error
    assert sweep.slurm
    return SlurmCrew(sweep.slurm, Device.parse(device), logs, progress)


def _memory_bytes(settings: Settings) -> int:
    return PROCESS_BYTES + BYTES_PER_BATCH_PIXEL * settings.train.batch * input_size(settings) ** 2


def _announcement(plan: Plan, crew: Crew) -> str:
    left = sum(bool(run.to_make) for run in plan.runs)
    if not left:
        return f"Reused all {sum(not run.refusal for run in plan.runs)} runs"
    return (
        f"{left} of {len(plan.runs)} runs to do, {crew.at_once} at a time ({crew.backend.name}). "
        f"They need about {plan.disk_bytes / 1e9:.2f} GB of disk; {plan.free_bytes / 1e9:.1f} GB is free"
    )
