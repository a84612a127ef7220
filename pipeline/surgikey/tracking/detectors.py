"""The tracking methods by name: how each is trained into a folder, and read from it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from surgikey.config import Settings
from surgikey.devices import Device, usual_threads
from surgikey.errors import InputError
from surgikey.progress import Progress
from surgikey.tracking.layout import Layout
from surgikey.tracking.lessons import Lessons
from surgikey.tracking.tool import Detector

NETWORK = "network.onnx"
STUMPS = "stumps.npz"


@dataclass(frozen=True)
class Kind:
    train: Callable[[Lessons, Settings, Path, Device, Progress], None]
    load: Callable[[Path, Layout, float], Detector]
    """From the folder, the layout, and a tool's usual size over the frame's."""
    effort: Callable[[Settings], Any]
    """The settings that are this method's alone."""
    anchor_only: bool


def _train_learned(lessons: Lessons, settings: Settings, folder: Path, device: Device, progress: Progress) -> None:
    from surgikey.models.training.loop import Trainer
    from surgikey.models.training.spotter import train_spotter
    from surgikey.tracking.learned.examples import Examples

    trainer = Trainer.on(device, folder, settings.seed, progress)
    examples = Examples(lessons, settings.tracker.steps, np.random.default_rng(settings.seed))
    train_spotter(examples, len(lessons.layout.names), settings.tracker.steps, trainer, folder / NETWORK)


def _load_learned(folder: Path, layout: Layout, size_share: float) -> Detector:
    from surgikey.models.onnx_networks import onnx_runner
    from surgikey.tracking.learned.detector import Learned

    return Learned(onnx_runner(folder / NETWORK, usual_threads()), layout, size_share)


def _train_boosted(lessons: Lessons, settings: Settings, folder: Path, device: Device, progress: Progress) -> None:
    from surgikey.tracking.boosted.training import train_stumps

    train_stumps(lessons, settings.tracker.stumps, np.random.default_rng(settings.seed), progress).save(folder / STUMPS)


def _load_boosted(folder: Path, layout: Layout, size_share: float) -> Detector:
    from surgikey.tracking.boosted.detector import Boosted, Stumps

    try:
        return Boosted(Stumps.load(folder / STUMPS), size_share)
    except (OSError, ValueError, TypeError, EOFError, BadZipFile) as error:
        raise InputError(f"{folder / STUMPS} is missing or damaged") from error


METHODS = {
    "learned": Kind(_train_learned, _load_learned, lambda settings: settings.tracker.steps, anchor_only=False),
    "boosted": Kind(_train_boosted, _load_boosted, lambda settings: settings.tracker.stumps, anchor_only=True),
}
