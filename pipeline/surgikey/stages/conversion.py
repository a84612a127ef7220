"""A dataset in; the same images and labels in another trainer's format out."""

from collections.abc import Sequence
from pathlib import Path

from surgikey.dataset.bop import write_bop
from surgikey.dataset.coco import write_coco
from surgikey.dataset.labels import SPLITS
from surgikey.errors import InputError, choices_hint
from surgikey.keypoints.keypoint_set import FILE_NAME, read_keypoints
from surgikey.stages.dataset import dataset
from surgikey.stages.run import Run
from surgikey.store import Step, share

VERSION = 1
WRITERS = {"coco": write_coco, "bop": write_bop}


def checked_formats(formats: str | Sequence[str]) -> list[str]:
    """Each entry may name several, as in "coco,bop". Every dataset is in YOLO's format already."""
    names = ",".join([formats] if isinstance(formats, str) else formats).lower().replace(",", " ").split()
    for name in names:
        if name not in (*WRITERS, "yolo"):
            raise InputError(f"unknown format '{name}'. {choices_hint(name, [*WRITERS, 'yolo'])}")
    return [name for name in WRITERS if name in names]


def conversion(run: Run, name: str) -> Step:
    source = dataset(run)

    def build(folder: Path) -> None:
        share(source.folder / FILE_NAME, folder / FILE_NAME)
        count = run.settings.dataset.images(*SPLITS)
        with run.progress.task(f"Writing {name.upper()}", count) as advance:
            WRITERS[name](source.folder, folder, run.instruments, read_keypoints(folder / FILE_NAME), advance)

    return run.store.step(name, run.variant, {"version": VERSION, "dataset": source}, build)
