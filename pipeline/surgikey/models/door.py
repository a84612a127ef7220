"""Import and run Ultralytics without its side effects: no network, no installs, no shared settings, no printing."""

import io
import logging
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch

from surgikey.devices import Device
from surgikey.errors import InputError
from surgikey.files import is_whole_zip, writing

_settings_folder = tempfile.TemporaryDirectory(prefix="surgikey-")
os.environ.update(
    YOLO_OFFLINE="1", YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false", YOLO_CONFIG_DIR=_settings_folder.name
)

from ultralytics import YOLO, __version__  # noqa: E402
from ultralytics.cfg import get_cfg  # noqa: E402
from ultralytics.data.build import InfiniteDataLoader  # noqa: E402
from ultralytics.models.yolo.pose import PoseTrainer  # noqa: E402
from ultralytics.nn.modules import Pose  # noqa: E402
from ultralytics.nn.tasks import PoseModel  # noqa: E402
from ultralytics.utils import LOGGER  # noqa: E402
from ultralytics.utils.loss import v8PoseLoss as PoseLoss  # noqa: E402

# Its settings are read by now, and a kill would leave their folder behind.
shutil.rmtree(_settings_folder.name)

__all__ = ["PoseLoss", "PoseTrainer"]

ARCHITECTURE = "yolo11n-pose.yaml"
PATH_ARGUMENTS = ("model", "data", "project", "name", "save_dir", "pretrained", "resume")


@contextmanager
def contained(log: logging.Handler | None = None) -> Iterator[None]:
    """Switch off what the environment cannot, even if the caller's program imported Ultralytics first."""
    with ExitStack() as stack:
        for target, replacement in {
            # Analytics, uploads and experiment trackers.
            "ultralytics.utils.callbacks.add_integration_callbacks": lambda instance: None,
            # Downloads a font at every dataset check, for plots that are switched off.
            "ultralytics.data.utils.check_font": lambda font: None,
            # It drops apostrophes from a path, and then looks for that file on the internet.
            "ultralytics.utils.downloads.attempt_download_asset": lambda file, **_: str(file),
            "ultralytics.data.build.InfiniteDataLoader": _forking_loader,
            # Checkpoints are pickles; this admits only tensors and Ultralytics' own layers.
            "ultralytics.nn.tasks.SAFE_LOAD": True,
        }.items():
            stack.enter_context(patch(target, replacement))
        stack.enter_context(patch.object(LOGGER, "handlers", [log or logging.NullHandler()]))
        stack.callback(LOGGER.setLevel, LOGGER.level)
        LOGGER.setLevel(logging.INFO)
        yield


def _forking_loader(**options: Any) -> InfiniteDataLoader:
    """Python's default way of starting the workers would run the caller's script again in each."""
    forks = options["num_workers"] and sys.platform == "linux"
    return InfiniteDataLoader(**options, multiprocessing_context="fork" if forks else None)


def load_checkpoint(path: Path) -> YOLO:
    # Ultralytics would look for a missing file on the internet.
    if not path.is_file():
        raise InputError(f"checkpoint {path} does not exist")
    if not is_whole_zip(path):
        raise InputError(f"{path} is damaged, or is not a checkpoint")
    try:
        with contained():
            model = YOLO(path.resolve())
    except Exception as error:  # a foreign or damaged pickle can raise anything
        raise InputError(f"{path} is damaged, or holds more than a plain YOLO checkpoint") from error
    if model.task != "pose":
        raise InputError(f"{path} is a YOLO {model.task} model; a pose model is needed")
    return model


def load_start(path: Path, recipe: str) -> Any:
    """The network of a checkpoint that training is to start from."""
    network = load_checkpoint(path).model
    if "TorchVision" in str(network.yaml):
        raise InputError(f"train.weights: {path} has a TorchVision layer, which would download weights")
    if recipe == "precise" and type(network.model[-1]) is not Pose:
        raise InputError(f"train.weights: the precise recipe needs a YOLO11 or YOLOv8 pose model, which {path} is not")
    return network


def new_pose_network(names: list[str], keypoints: int, input_px: int, weights: Path | None) -> Any:
    """YOLO11n-pose, or the network in `weights`, with those of its weights that fit."""
    start = weights and load_start(weights, "precise")
    with contained():
        network = PoseModel(start.yaml if start else ARCHITECTURE, 3, len(names), [keypoints, 3], verbose=False)
        if start:
            network.load(start, verbose=False)
    network.names, network.args = dict(enumerate(names)), get_cfg(overrides={"task": "pose", "imgsz": input_px})
    return network


def save_checkpoint(path: Path, network: Any) -> None:
    """Write what stock Ultralytics loads, without the local paths and git details that it would record."""
    arguments = {key: value for key, value in dict(network.args).items() if key not in PATH_ARGUMENTS}
    network.args, network.criterion = arguments, None
    vars(network).pop("pt_path", None)
    checkpoint = {"model": network.half(), "train_args": arguments, "epoch": -1, "version": __version__}
    save_tensors(path, checkpoint | {"license": "AGPL-3.0"})


def save_tensors(path: Path, content: dict[str, Any]) -> None:
    """By way of memory, since PyTorch's own writer does not say that a disk is full."""
    torch.save(content, data := io.BytesIO())
    with writing(path) as draft:
        draft.write_bytes(data.getbuffer())


def torch_device(device: Device) -> str:
    if device.kind == "cpu":
        return "cpu"
    if device.index < torch.cuda.device_count() and torch.cuda.is_available():
        return f"cuda:{device.index}"
    if torch.backends.mps.is_available():
        return "mps"
    if device.kind == "gpu":
        raise InputError(f"device: PyTorch finds no GPU number {device.index} on this machine; use --device cpu")
    return "cpu"
