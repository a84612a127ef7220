"""Which Blender there is, and on what it will render."""

import subprocess
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache

from surgikey.devices import Device
from surgikey.errors import InputError, RenderError
from surgikey.render.environment import blender_command, blender_version, check_installed

SYSTEM_LIBRARIES = "libx11-6 libxrender1 libxxf86vm1 libxfixes3 libxi6 libxkbcommon0 libsm6 libgl1"
KERNELS_NOTE = (
    "Rendering on the GPU. On some cards Blender first compiles its kernels, once, which can take over ten minutes; "
    "--device cpu starts at once."
)


@dataclass(frozen=True)
class Backend:
    name: str
    """Cycles' name for it: CPU, CUDA, METAL or HIP."""
    gpu_index: int | None
    blender_version: str

    @property
    def on_gpu(self) -> bool:
        return self.name != "CPU"


def choose_backend(device: Device) -> Backend:
    check_installed()
    name = "CPU" if device.kind == "cpu" else _best_backend()[0]
    if device.kind == "gpu" and name == "CPU":
        raise InputError("device: Blender finds no GPU on this machine; use --device cpu")
    if name != "CPU" and device.index >= gpu_count():
        raise InputError(f"device: there is no GPU number {device.index}; Blender finds {gpu_count()}, numbered from 0")
    return Backend(name, None if name == "CPU" else device.index, blender_version())


def gpu_count() -> int:
    return _best_backend()[1]


def probe_meanwhile(device: Device) -> None:
    """Asking Blender for its GPUs takes as long as importing everything else."""
    if device.kind != "cpu":
        _probe()


@cache
def _probe() -> Future[subprocess.CompletedProcess[str]]:
    command = blender_command("surgikey.blender_scripts.probe")
    return ThreadPoolExecutor(1).submit(subprocess.run, command, capture_output=True, text=True, errors="replace")


def _best_backend() -> tuple[str, int]:
    probe = _probe().result()
    for line in probe.stdout.splitlines():
        if line.startswith("backend "):
            return line.split()[1], int(line.split()[2])
    raise RenderError(
        f"Blender does not start:\n{probe.stderr.strip()[-600:]}\n"
        f"On Debian or Ubuntu it needs: sudo apt-get install -y {SYSTEM_LIBRARIES}"
    )
