"""The one training loop: schedule, mixed precision, choice of checkpoint, and resuming."""

import copy
import ctypes
import platform
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from surgikey.contents import RESUME
from surgikey.devices import Device, threads, usable_cores
from surgikey.files import is_whole_zip
from surgikey.models.door import save_tensors, torch_device
from surgikey.models.training.optimiser import Optimiser
from surgikey.progress import Progress
from surgikey.table import write_csv

CHECKS = 10
MOST_STEPS_UNSAVED = 300
WARM_UP = 0.04
STEADY = 0.3
"""The learning rate rises until the first of these shares of the steps, and falls to zero after the second."""
# Past this, batches as small as ours spend longer in sharing out their work than in doing it.
MOST_THREADS = 16


@dataclass(frozen=True)
class Course:
    """A network and what it is taught."""

    name: str
    network: nn.Module
    rate: float
    loss: Callable[[np.random.Generator], Tensor]
    """On a fresh batch of training examples."""
    error_px: Callable[[], float]
    """On the validation split."""


@dataclass(frozen=True)
class Trainer:
    folder: Path
    seed: int
    device: torch.device
    progress: Progress

    @classmethod
    def on(cls, device: Device, folder: Path, seed: int, progress: Progress) -> Trainer:
        return cls(folder, seed, torch.device(torch_device(device)), progress)

    def run(self, course: Course, steps: int) -> None:
        """Leave the network with its best weights. A killed run takes up from its last check, with the same batches."""
        torch.set_num_threads(min(usable_cores(), MOST_THREADS))
        _keep_freed_memory()
        network = course.network.to(self.device).to(memory_format=torch.channels_last)
        dtype = fast_dtype(self.device)
        optimiser, saved = Optimiser(network, dtype), self.folder / RESUME / f"{course.name}.pt"
        state: dict[str, Any] = {"step": 0, "rows": []}
        if is_whole_zip(saved):
            state = torch.load(saved, self.device, weights_only=True)
            network.load_state_dict(state["network"])
            optimiser.load_state_dict(state["optimiser"])
        between_checks = min(max(steps // CHECKS, 8), MOST_STEPS_UNSAVED)
        with self.progress.task(f"Training {course.name}", steps, state["step"]) as advance:
            while state["step"] < steps:
                started, losses = time.monotonic(), []
                network.train()
                for step in range(state["step"], min(state["step"] + between_checks, steps)):
                    with torch.autocast(self.device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
                        loss = course.loss(np.random.default_rng([self.seed, step]))
                    network.zero_grad()
                    loss.backward()
                    optimiser.step(course.rate * _share_of_rate(step, steps))
                    losses.append(loss.detach())
                    advance()
                network.eval()
                with torch.no_grad():
                    error_px = course.error_px()
                if not state["rows"] or error_px <= min(row[2] for row in state["rows"]):
                    state["best"] = copy.deepcopy(network.state_dict())
                state["step"] += len(losses)
                row = state["step"], torch.stack(losses).mean().item(), error_px, time.monotonic() - started
                state["rows"].append(row)
                save_tensors(saved, state | {"network": network.state_dict(), "optimiser": optimiser.state_dict()})
        network.load_state_dict(state["best"])
        network.eval().cpu().to(memory_format=torch.contiguous_format)
        write_csv(self.folder / f"training_{course.name}.csv", ["step", "loss", "val_px", "seconds"], state["rows"])

    @staticmethod
    def batch[Example](
        make: Callable[[np.random.Generator], Example], count: int, rng: np.random.Generator
    ) -> list[Example]:
        """Each example has a generator of its own, so the batch is the same on any number of threads."""
        return list(threads().map(make, rng.spawn(count)))

    def tensor(self, arrays: Any, dtype: type = np.float32) -> Tensor:
        return torch.from_numpy(np.asarray(arrays, dtype)).to(self.device)


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has instructions for it; emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device)[0] >= 8
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def _keep_freed_memory() -> None:
    """glibc hands a step's memory back to the system, and faulting it in again takes a sixth of the next step."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 1 << 30)
        ctypes.CDLL(None).mallopt(mmap_threshold, 1 << 25)


def _share_of_rate(step: int, steps: int) -> float:
    return min((step + 1) / (WARM_UP * steps + 1), 1, (steps - step) / ((1 - STEADY) * steps))
