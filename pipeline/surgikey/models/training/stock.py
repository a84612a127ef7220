"""The `paper` recipe: YOLO11n-pose, trained as Ultralytics ships it."""

import logging
import shutil
from contextlib import closing
from pathlib import Path

import torch

from surgikey.config import TrainSettings
from surgikey.contents import RESUME, SCRATCH, audit
from surgikey.devices import Device, usable_cores
from surgikey.files import is_whole_zip, share, writing
from surgikey.models.door import ARCHITECTURE, PoseTrainer, contained, load_checkpoint, save_checkpoint, torch_device
from surgikey.models.folder import CHECKPOINT
from surgikey.progress import Progress

KEPT = ("weights/best.pt", "results.csv", "weights/last.pt")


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
    if not all((kept / name).exists() and (name.endswith("csv") or is_whole_zip(kept / name)) for name in KEPT):
        shutil.rmtree(kept)
        kept.mkdir()
    last = shutil.copytree(kept, run) / KEPT[-1]
    done = load_checkpoint(last).ckpt["epoch"] + 1 if last.exists() else 0
    view = _training_view(dataset, run.with_name("data"))
    arguments = {
        "model": ARCHITECTURE,
        "data": str(view / "data.yaml"),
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
            batches = -(-sum(1 for _ in (view / "images" / "train").iterdir()) // settings.batch)
            with progress.task("Training", epochs * batches, done * batches) as advance:
                trainer.add_callback("on_train_batch_end", lambda _: advance())
                trainer.add_callback("on_model_save", lambda _: _keep(run, kept))
                trainer.train()
    save_checkpoint(folder / CHECKPOINT, load_checkpoint(run / "weights" / CHECKPOINT).model)
    shutil.copyfile(run / "results.csv", folder / "training.csv")


def _keep(run: Path, kept: Path) -> None:
    """Ultralytics writes its files in place, where a kill would leave them cut short."""
    (kept / "weights").mkdir(exist_ok=True)
    for name in KEPT:
        with writing(kept / name) as draft:
            shutil.copyfile(run / name, draft)


def _training_view(dataset: Path, view: Path) -> Path:
    """Link the training and validation files elsewhere, since Ultralytics writes a cache beside the labels."""
    for name in audit(dataset).intact:
        if name.startswith(("images/train", "images/val", "labels/train", "labels/val", "data.yaml")):
            share(dataset / name, view / name)
    return view
