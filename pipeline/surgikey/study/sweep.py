"""From a sweep file to its report."""

from contextlib import closing

from surgikey.progress import Progress
from surgikey.render.backend import KERNELS_NOTE
from surgikey.report.findings import best_choices, choices_of
from surgikey.report.folder import PAGE, RESULTS, report
from surgikey.results import Plan, SweepResult
from surgikey.store import LOGS, Store
from surgikey.study.crew import Crew, sweep_crew
from surgikey.study.execution import execute
from surgikey.study.plan import plan_runs, summarise_plan
from surgikey.study.sweep_file import Sweep


def run_sweep(
    sweep: Sweep,
    store: Store,
    scheduler: str | None,
    device: str | int,
    workers: int | None,
    dry_run: bool,
    progress: Progress,
) -> SweepResult:
    logs = store.root / LOGS
    with closing(sweep_crew(sweep, scheduler, device, workers, logs, progress)) as crew:
        planned = plan_runs(sweep, store, crew.backend, progress)
        plan = summarise_plan(planned, store, crew.at_once)
        for refusal in dict.fromkeys(each.refusal for each in planned if each.refusal):
            progress.note(f"Its runs fail: {refusal}")
        if dry_run:
            return SweepResult(**vars(plan))
        progress.note(_announcement(plan, crew))
        if crew.backend.on_gpu and "renders" in plan.to_make:
            progress.note(KERNELS_NOTE)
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


def _announcement(plan: Plan, crew: Crew) -> str:
    left = sum(bool(run.to_make) for run in plan.runs)
    if not left:
        return f"Reused all {sum(not run.refusal for run in plan.runs)} runs"
    return (
        f"{left} of {len(plan.runs)} runs to do, {crew.at_once} at a time ({crew.backend.name}). "
        f"They need about {plan.disk_bytes / 1e9:.2f} GB of disk; {plan.free_bytes / 1e9:.1f} GB is free"
    )
