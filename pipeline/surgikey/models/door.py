"""Import and run Ultralytics without its side effects: no network, no installs, no shared settings, no printing."""

import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

import torch

from surgikey.devices import Device
from surgikey.errors import InputError

_settings_folder = tempfile.TemporaryDirectory(prefix="surgikey-")
os.environ.update(
    YOLO_OFFLINE="1", YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false", YOLO_CONFIG_DIR=_settings_folder.name
)

from ultralytics import YOLO  # noqa: E402
from ultralytics.models.yolo.pose import PoseTrainer  # noqa: E402
from ultralytics.utils import LOGGER  # noqa: E402

__all__ = ["PoseTrainer", "contained", "load_checkpoint", "torch_device"]


@contextmanager
def contained(log: logging.Handler | None = None) -> Iterator[None]:
    """Switch off what the environment cannot, even if the caller's program imported Ultralytics first."""
    with ExitStack() as stack:
        for target, replacement in {
            # Analytics, uploads and experiment trackers.
            "ultralytics.utils.callbacks.add_integration_callbacks": lambda instance: None,
            # Downloads a font at every dataset check, for plots that are switched off.
            "ultralytics.data.utils.check_font": lambda font: None,
            # Checkpoints are pickles; this admits only tensors and Ultralytics' own layers.
            "ultralytics.nn.tasks.SAFE_LOAD": True,
        }.items():
            stack.enter_context(patch(target, replacement))
        stack.enter_context(patch.object(LOGGER, "handlers", [log or logging.NullHandler()]))
        stack.callback(LOGGER.setLevel, LOGGER.level)
        LOGGER.setLevel(logging.INFO)
        yield


def load_checkpoint(path: Path) -> YOLO:
    # Ultralytics would look for a missing file on the internet.
    if not path.is_file():
        raise InputError(f"checkpoint {path} does not exist")
    try:
        with contained():
            model = YOLO(path.resolve())
    except Exception as error:  # a foreign or damaged pickle can raise anything
        raise InputError(f"{path} is damaged, or holds more than a plain YOLO checkpoint") from error
    if model.task != "pose":
        raise InputError(f"{path} is a YOLO {model.task} model; a pose model is needed")
    return model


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
