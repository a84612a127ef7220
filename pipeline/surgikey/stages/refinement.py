"""Renders in; the networks of refinement out. They do not depend on the keypoints, so every N shares them."""

from pathlib import Path

from surgikey.stages.renders import split_renders
from surgikey.stages.run import Run

VERSION = 1


def refinement(run: Run, shown: int) -> Path:
    """`shown` is how many images YOLO is shown, to which the effort here is matched."""
    splits = {split: split_renders(run, split) for split in ("train", "val")}

    def build(folder: Path) -> None:
        from surgikey.models.training.loop import Trainer
        from surgikey.models.training.precise import train_refinement

        train_refinement(splits, run.instrument, shown, Trainer.on(run.device, folder, run.settings.seed, run.progress))

    return run.store.folder("refinements", run.instrument.name, splits | {"version": VERSION, "shown": shown}, build)
