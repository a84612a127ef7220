"""Carry out a plan, stage by stage. The jobs of one stage do not depend on each other."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

from surgikey.errors import JobError
from surgikey.progress import Progress
from surgikey.report.trials import Trial
from surgikey.results import Failure
from surgikey.stages.run import Run
from surgikey.store import LOGS, Step, in_output_folder, safe_name
from surgikey.study.crew import Crew
from surgikey.study.jobs import Job
from surgikey.study.plan import Planned, steps_of

LABELS = {
    "renders": "Recording poses",
    "frequency": "Detecting features",
    "keypoints": "Choosing keypoints",
    "datasets": "Labelling datasets",
    "refinements": "Training refinement",
    "models": "Training and scoring",
}


def execute(planned: list[Planned], crew: Crew, logs: Path, progress: Progress) -> list[Trial]:
    """The trials, with their failures. A step that fails ends the runs that need it, and no others."""
    failed: dict[Path, tuple[str, Path]] = {}

    def failure(each: Planned) -> tuple[str, Path] | None:
        return next((failed[step.folder] for step in each.steps if step.folder in failed), None)

    def due(stage: str) -> list[tuple[Planned, Step]]:
        found = {
            step.folder: (each, step)
            for each in planned
            for step in each.steps
            if step.stage == stage and not failure(each) and (each.to_make if stage == "models" else not step.done)
        }
        return list(found.values())

    def job(each: Planned, step: Step, piece: int | None = None) -> Job:
        run = each.trial.run
        assert run
        log = _log(logs, f"{step.stage}-{step.folder.name}")
        return Job(
            each.sources, run.nkp, run.detector, run.settings, run.store.root, step.folder, piece, log, crew.device
        )

    def do(label: str, jobs: list[Job]) -> None:
        if not jobs:
            return
        with progress.task(label, len(jobs)) as advance, closing(crew.do(jobs)) as outcomes:
            for ended, cause in outcomes:
                if cause and ended.folder not in failed:
                    failed[ended.folder] = cause, ended.log
                    _append(ended.log, f"Failed: {cause}")
                    progress.note(f"{ended.folder.name} failed: {cause} (log: {ended.log})")
                advance()

    do("Rendering", [job(each, step, piece) for each, step in due("renders") for piece in range(len(step.pieces))])
    for stage, label in LABELS.items():
        do(label, [job(*each) for each in due(stage)])

    trials = []
    for each in planned:
        trial, found = each.trial, failure(each)
        if each.refusal:
            found = each.refusal, _log(logs, f"instrument-{safe_name(trial.instrument)}")
            _append(found[1], f"{trial.name}: {each.refusal}")
        trials.append(replace(trial, run=None, failure=Failure(trial.name, *found)) if found else trial)
    return trials


def execute_run(run: Run, sources: tuple[str, ...], last_stage: str, crew: Crew) -> None:
    """Have the crew make what one command asks for."""
    planned = Planned(Trial.of(run), sources, steps_of(run, last_stage))
    if failure := execute([planned], crew, run.store.root / LOGS, run.progress)[0].failure:
        raise JobError(f"{failure.cause} (log: {failure.log})")


def _log(logs: Path, name: str) -> Path:
    """Workers tell by it that they share the folder."""
    path = logs / f"{name}.log"
    with in_output_folder(logs.parent):
        logs.mkdir(parents=True, exist_ok=True)
        path.touch()
    return path


def _append(log: Path, line: str) -> None:
    with log.open("a", encoding="utf-8", errors="backslashreplace") as file:
        print(line, file=file)
