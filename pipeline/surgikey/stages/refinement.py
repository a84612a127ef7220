"""Renders in; one class's networks of refinement out. They do not depend on the keypoints, so every N shares them."""

from dataclasses import replace
from math import prod
from pathlib import Path

from surgikey.stages.renders import split_renders
from surgikey.stages.run import Run
from surgikey.store import Step

VERSION = {"fixed": 3, "varied": 2}
USUAL_BYTES = 7_000_000


def refinement(run: Run, class_id: int, shown: int) -> Step:
    """`shown` is how many images YOLO is shown, to which the effort here is matched."""
    splits = {split: split_renders(run, split) for split in ("train", "val")}

    def build(folder: Path) -> None:
        from surgikey.models.training.loop import Trainer
        from surgikey.models.training.precise import train_refinement

        folders = {split: step.folder for split, step in splits.items()}
        train_refinement(
            folders, run.brief, class_id, shown, Trainer.on(run.device, folder, run.settings.seed, run.progress)
        )

    inputs = splits | {"version": VERSION[run.brief.kind], "shown": shown, "class": class_id}
    sizes = run.settings.dataset
    step = run.store.step("refinements", run.instruments[class_id].name, inputs, build, USUAL_BYTES)
    return replace(step, scratch_bytes=3 * prod(sizes.size) * sizes.images(*splits))
