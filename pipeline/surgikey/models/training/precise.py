"""The `precise` recipe: refinement, which needs only the renders, and a YOLO for the keypoints."""

from pathlib import Path

import numpy as np
import torch

from surgikey.config import TrainSettings
from surgikey.dataset.truth import read_truth
from surgikey.geometry.camera import Lens
from surgikey.geometry.instrument import Instrument
from surgikey.keypoints.keypoint_set import Keypoints
from surgikey.models.crops import USUAL_LENGTH_PX, binned, resized
from surgikey.models.door import new_pose_network, save_checkpoint
from surgikey.models.folder import CHECKPOINT, REFINEMENT, SHAPE
from surgikey.models.shape import Shape
from surgikey.models.torch_networks import save_refinement
from surgikey.models.training import refiner
from surgikey.models.training.edges import edge_course
from surgikey.models.training.examples import Examples, Shrink
from surgikey.models.training.loop import Trainer
from surgikey.models.training.yolo import OVERSIZE, yolo_course
from surgikey.store import SCRATCH

# Steps for each image that YOLO is shown.
REFINER_STEPS = 1 / 6
EDGE_STEPS = 1 / 4


def train_refinement(splits: dict[str, Path], instrument: Instrument, shown: int, trainer: Trainer) -> None:
    """Write the shape and the weights of refinement. `splits` are the folders of the `train` and `val` images."""
    length_px = refiner.measure_frame(list(read_truth(splits["train"], "train", [instrument]))).length_px
    factor = max(1, round(length_px / USUAL_LENGTH_PX))
    train, val = _examples(splits, instrument, lambda image: (binned(image, factor), 1 / factor), trainer)
    shape = Shape.of(instrument, refiner.measure_frame(train.truths), Lens.like([each.camera for each in train.truths]))
    torch.manual_seed(trainer.seed)
    courses = refiner.refiner_course(train, val, shape, trainer), edge_course(train, val, shape, trainer)
    for course, share in zip(courses, (REFINER_STEPS, EDGE_STEPS), strict=True):
        trainer.run(course, int(np.ceil(share * shown)))
    shape.save(trainer.folder / SHAPE)
    save_refinement(trainer.folder / REFINEMENT, *(course.network for course in courses))


def train_yolo(
    dataset: Path,
    instrument: Instrument,
    keypoints: Keypoints,
    settings: TrainSettings,
    input_px: int,
    shown: int,
    trainer: Trainer,
) -> None:
    """Write `best.pt`."""

    def shrink(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return resized(image, min(round(OVERSIZE * input_px), max(image.shape)))

    train, val = _examples({"train": dataset, "val": dataset}, instrument, shrink, trainer)
    torch.manual_seed(trainer.seed)
    network = new_pose_network([keypoints.name], len(keypoints.points_mm), input_px, settings.weights)
    course = yolo_course(network, train, val, keypoints, input_px, settings.batch, trainer)
    trainer.run(course, -(-shown // settings.batch))
    save_checkpoint(trainer.folder / CHECKPOINT, network)


def _examples(splits: dict[str, Path], instrument: Instrument, shrink: Shrink, trainer: Trainer) -> list[Examples]:
    return [
        Examples(folder, list(read_truth(folder, split, [instrument])), shrink, trainer.folder / SCRATCH / split)
        for split, folder in splits.items()
    ]
