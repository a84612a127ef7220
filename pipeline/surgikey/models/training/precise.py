"""The `precise` recipe: refinement, which needs only the renders, and a YOLO for the keypoints."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from surgikey.config import TrainSettings
from surgikey.contents import SCRATCH
from surgikey.dataset.mesh_ply import class_file
from surgikey.dataset.truth import read_truth
from surgikey.geometry.camera import Lens
from surgikey.keypoints.keypoint_set import Keypoints
from surgikey.models.crops import USUAL_LENGTH_PX, binned, resized
from surgikey.models.door import new_pose_network, save_checkpoint
from surgikey.models.folder import CHECKPOINT, REFINEMENT, SHAPE
from surgikey.models.shape import Shape
from surgikey.models.torch_networks import save_refinement
from surgikey.models.training import refiner
from surgikey.models.training.collage import Collage
from surgikey.models.training.edges import edge_course
from surgikey.models.training.examples import Examples, Shrink
from surgikey.models.training.loop import Trainer
from surgikey.models.training.yolo import OVERSIZE, yolo_course
from surgikey.scenes.brief import Brief

# Steps for each image that YOLO is shown.
REFINER_STEPS = 1 / 6
EDGE_STEPS = {"fixed": 1 / 4, "varied": 1 / 6}


def train_refinement(splits: dict[str, Path], brief: Brief, class_id: int, shown: int, trainer: Trainer) -> None:
    """Write a class's shape and weights of refinement. `splits` are the folders of the `train` and `val` images."""
    instrument, truths = brief.instruments[class_id], list(read_truth(splits["train"], "train", brief.instruments))
    factor = max(1, round(refiner.measure_frame(truths, instrument).length_px / USUAL_LENGTH_PX))
    train, val = _examples(splits, brief, lambda image: (binned(image, factor), 1 / factor), trainer)
    frame, lens = refiner.measure_frame(train.truths, instrument), Lens.like([each.camera for each in train.truths])
    shape, collage = Shape.of(instrument, frame, lens), _collage(brief, shown, trainer)
    torch.manual_seed(trainer.seed)
    courses = (
        refiner.refiner_course(train, val, instrument, shape, collage, trainer),
        edge_course(train, val, instrument, shape, collage is not None, trainer),
    )
    for course, share in zip(courses, (REFINER_STEPS, EDGE_STEPS[brief.kind]), strict=True):
        trainer.run(replace(course, name=class_file(course.name, class_id)), int(np.ceil(share * shown)))
    if collage:
        shape = replace(shape, usual_sigma=refiner.usual_sigma(courses[0].network, val, instrument, shape))
    shape.save(trainer.folder / class_file(SHAPE, class_id))
    save_refinement(trainer.folder / class_file(REFINEMENT, class_id), *(course.network for course in courses))


def train_yolo(
    dataset: Path,
    brief: Brief,
    keypoints: list[Keypoints],
    settings: TrainSettings,
    input_px: int,
    shown: int,
    trainer: Trainer,
) -> None:
    """Write `best.pt`."""

    def shrink(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return resized(image, min(round(OVERSIZE * input_px), max(image.shape)))

    splits = _examples({"train": dataset, "val": dataset}, brief, shrink, trainer)
    classes, collage = dict(zip(brief.instruments, keypoints, strict=True)), _collage(brief, shown, trainer)
    torch.manual_seed(trainer.seed)
    names = [each.name for each in keypoints]
    network = new_pose_network(names, len(keypoints[0].points_mm), input_px, settings.weights)
    course = yolo_course(network, splits, classes, collage, input_px, settings.batch, trainer)
    trainer.run(course, -(-shown // settings.batch))
    save_checkpoint(trainer.folder / CHECKPOINT, network)


def _collage(brief: Brief, shown: int, trainer: Trainer) -> Collage | None:
    return Collage.of(brief, shown, trainer.progress) if brief.kind == "varied" else None


def _examples(splits: dict[str, Path], brief: Brief, shrink: Shrink, trainer: Trainer) -> list[Examples]:
    return [
        Examples(folder, list(read_truth(folder, split, brief.instruments)), shrink, trainer.folder / SCRATCH / split)
        for split, folder in splits.items()
    ]
