"""A dataset in; a self-contained model out."""

from pathlib import Path

from surgikey.dataset.mesh_ply import PLY_NAME
from surgikey.keypoints.keypoint_set import FILE_NAME
from surgikey.models.folder import write_card
from surgikey.stages.run import Run
from surgikey.store import SCRATCH, file_hash, share

VERSION = 1


def train(run: Run, dataset: Path) -> Path:
    settings, seed = run.settings.train, run.settings.seed

    def build(folder: Path) -> None:
        from surgikey.models.training import input_size, train_stock

        input_px = input_size(run.settings.dataset.size)
        train_stock(dataset, folder, folder / SCRATCH, settings, input_px, seed, run.device, run.progress)
        write_card(folder, settings.recipe, input_px)
        for name in (FILE_NAME, PLY_NAME):
            share(dataset / name, folder / name)

    weights = settings.weights and file_hash(settings.weights)
    inputs = settings.model_dump() | {"version": VERSION, "dataset": dataset, "seed": seed, "weights": weights}
    return run.store.folder("models", run.variant, inputs, build)
