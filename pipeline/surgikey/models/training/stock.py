"""The `paper` recipe: YOLO11n-pose, trained as Ultralytics ships it."""

import logging
import shutil
from contextlib import closing
from pathlib import Path

import torch

from surgikey.config import TrainSettings
from surgikey.devices import Device, usable_cores
from surgikey.models.door import ARCHITECTURE, PoseTrainer, contained, load_checkpoint, save_checkpoint, torch_device
from surgikey.models.folder import CHECKPOINT
from surgikey.progress import Progress
from surgikey.store import RESUME, SCRATCH, share, writing


def train_stock(
    dataset: Path,
    folder: Path,
    settings: TrainSettings,
    input_px: int,
    epochs: int,
    seed: int,
    device: Device,
    progress: Progress,
) -> None:
    """Write `best.pt`, `training.csv` and `training.log` into `folder`. A killed run takes up after its last epoch."""
    run, kept = folder.resolve() / SCRATCH / "run", folder / RESUME
    last = shutil.copytree(kept, run) / "weights" / "last.pt"
    done = load_checkpoint(last).ckpt["epoch"] + 1 if last.exists() else 0
    arguments = {
        "model": ARCHITECTURE,
        "data": str(_training_view(dataset, run.with_name("data"))),
        "save_dir": str(run),
        "resume": bool(done) and str(last),
        "epochs": epochs,
        "batch": settings.batch,
        "imgsz": input_px,
        "seed": seed,
        "device": torch_device(device),
        "plots": False,
        # Its check downloads a model, and half precision cannot hold coordinates past 512 px to under half a pixel.
        "amp": False,
    }
    if done < epochs:
        with closing(logging.FileHandler(folder / "training.log", "a", "utf-8")) as log, contained(log):
            trainer = PoseTrainer(overrides=arguments)
            if settings.weights and not done:
                start = load_checkpoint(settings.weights).model
                trainer.model = trainer.get_model(cfg=start.yaml, weights=start)
            # Ultralytics has just left one core idle, which on a small machine is half of them.
            torch.set_num_threads(usable_cores())
            batches = -(-sum(1 for _ in (dataset / "images" / "train").iterdir()) // settings.batch)
            with progress.task("Training", epochs * batches, done * batches) as advance:
                trainer.add_callback("on_train_batch_end", lambda _: advance())
                trainer.add_callback("on_model_save", lambda _: _keep(run, kept))
                trainer.train()
    save_checkpoint(folder / CHECKPOINT, load_checkpoint(run / "weights" / CHECKPOINT).model)
    shutil.copyfile(run / "results.csv", folder / "training.csv")


def _keep(run: Path, kept: Path) -> None:
    """Ultralytics writes its files in place, where a kill would leave them cut short."""
    (kept / "weights").mkdir(exist_ok=True)
    for name in ("weights/best.pt", "results.csv", "weights/last.pt"):
        with writing(kept / name) as draft:
            shutil.copyfile(run / name, draft)


def _training_view(dataset: Path, view: Path) -> Path:
    """Link the training and validation files elsewhere, since Ultralytics writes a cache beside the labels."""
    for kind in ("images", "labels"):
        for split in ("train", "val"):
            for path in (dataset / kind / split).iterdir():
                share(path, view / kind / split / path.name)
    share(dataset / "data.yaml", view / "data.yaml")
    return view / "data.yaml"
