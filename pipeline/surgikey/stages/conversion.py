"""A dataset in; the same images and labels in another trainer's format out."""

from importlib import import_module
from pathlib import Path

from surgikey.dataset.formats import FORMATS
from surgikey.dataset.labels import SPLITS
from surgikey.files import share
from surgikey.keypoints.keypoint_set import FILE_NAME, read_keypoints
from surgikey.results import ConvertedDataset
from surgikey.stages.dataset import dataset
from surgikey.stages.outcomes import dataset_result
from surgikey.stages.run import Run
from surgikey.store import Step

VERSION = 1


def converted(run: Run, formats: list[str]) -> ConvertedDataset:
    """The dataset, its sequences if it has any, and those further formats."""
    labelled = dataset_result(run)
    folders = {name: run.store.make(conversion(run, name)) if name in formats else None for name in FORMATS}
    moving = None
    if run.settings.dataset.sequences:
        from surgikey.stages.sequences import sequences

        moving = run.store.make(sequences(run))
    return ConvertedDataset(**vars(labelled), formats=folders, sequences=moving)


def conversion(run: Run, name: str) -> Step:
    source = dataset(run)

    def build(folder: Path) -> None:
        share(source.folder / FILE_NAME, folder / FILE_NAME)
        write = import_module(f"surgikey.dataset.formats.{name}").write
        count = run.settings.dataset.images(*SPLITS)
        with run.progress.task(f"Writing {name.upper()}", count) as advance:
            write(source.folder, folder, run.instruments, read_keypoints(folder / FILE_NAME), advance)

    return run.store.step(name, run.variant, {"version": VERSION, "dataset": source}, build)
