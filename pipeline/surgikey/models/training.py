"""The `paper` recipe: YOLO11n-pose, trained as Ultralytics ships it."""

import logging
import shutil
from contextlib import closing
from pathlib import Path

import torch

from surgikey.config import TrainSettings
from surgikey.devices import Device, usable_cores
from surgikey.models.door import PoseTrainer, contained, load_checkpoint, torch_device
from surgikey.models.folder import CHECKPOINT
from surgikey.progress import Progress
from surgikey.store import share

ARCHITECTURE = "yolo11n-pose.yaml"
STRIDE = 32
# At one stride the coarsest map is a single cell, on which batch normalisation fails for a batch of one.
SMALLEST_INPUT_PX = 2 * STRIDE
PATH_ARGUMENTS = ("model", "data", "project", "name", "save_dir", "pretrained")


def input_size(image_size: tuple[int, int]) -> int:
    return max(-(-max(image_size) // STRIDE) * STRIDE, SMALLEST_INPUT_PX)


def train_stock(
    dataset: Path,
    folder: Path,
    scratch: Path,
    settings: TrainSettings,
    input_px: int,
    seed: int,
    device: Device,
    progress: Progress,
) -> None:
    """Write `best.pt`, `training.csv` and `training.log` into `folder`."""
    arguments = {
        "model": ARCHITECTURE,
        "data": str(_training_view(dataset, scratch.resolve() / "data")),
        "project": str(scratch.resolve()),
        "name": "run",
        "epochs": settings.epochs,
        "batch": settings.batch,
        "imgsz": input_px,
        "seed": seed,
        "device": torch_device(device),
        "plots": False,
        # Its check downloads a model, and half precision cannot hold coordinates past 512 px to under half a pixel.
        "amp": False,
    }
    with closing(logging.FileHandler(folder / "training.log", "w", "utf-8")) as log, contained(log):
        trainer = PoseTrainer(overrides=arguments)
        if settings.weights:
            start = load_checkpoint(settings.weights).model
            trainer.model = trainer.get_model(cfg=start.yaml, weights=start)
        # Ultralytics has just left one core idle, which on a small machine is half of them.
        torch.set_num_threads(usable_cores())
        images = sum(1 for _ in (dataset / "images" / "train").iterdir())
        with progress.task("Training", settings.epochs * -(-images // settings.batch)) as advance:
            trainer.add_callback("on_train_batch_end", lambda _: advance())
            trainer.train()
    _publish(trainer.best, folder / CHECKPOINT)
    shutil.copyfile(trainer.csv, folder / "training.csv")


def _training_view(dataset: Path, view: Path) -> Path:
    """Link the training and validation files elsewhere, since Ultralytics writes a cache beside the labels."""
    for kind in ("images", "labels"):
        for split in ("train", "val"):
            for path in (dataset / kind / split).iterdir():
                share(path, view / kind / split / path.name)
    share(dataset / "data.yaml", view / "data.yaml")
    return view / "data.yaml"


def _publish(source: Path, target: Path) -> None:
    """Copy a checkpoint without the local paths and git details that Ultralytics records in it."""
    checkpoint = torch.load(source, map_location="cpu", weights_only=False)
    checkpoint.pop("git", None)
    for arguments in (checkpoint["train_args"], checkpoint["model"].args):
        for key in PATH_ARGUMENTS:
            arguments.pop(key, None)
    vars(checkpoint["model"]).pop("pt_path", None)
    torch.save(checkpoint, target)
