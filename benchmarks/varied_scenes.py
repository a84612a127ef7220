"""Images per second in the default scenes: surgikey beside plain Cycles at 4 samples with its denoisers."""

import argparse
from contextlib import closing
from pathlib import Path

from rendering import SIZE, measure, plain, prepare, product_frame

from surgikey.config import Settings
from surgikey.devices import Device, usable_cores
from surgikey.geometry.description import load_instrument
from surgikey.render.backend import choose_backend
from surgikey.render.pool import Pool
from surgikey.scenes.brief import Brief
from surgikey.scenes.sampling import EMPTY_EVERY, dataset_scene
from surgikey.store import Store

REFERENCE_SAMPLES = (32, 192)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("instrument", nargs="?", default="scissors")
    parser.add_argument("--scenes", type=int, default=12)
    parser.add_argument("--out", type=Path, default="runs")
    arguments = parser.parse_args()
    brief, workers = Brief((load_instrument(arguments.instrument),), "varied", SIZE), usable_cores()
    indices = [index for index in range(2 * arguments.scenes) if (index + 1) % EMPTY_EVERY][: arguments.scenes]
    scenes = [dataset_scene(brief, "benchmark", index) for index in indices]
    with closing(Pool(choose_backend(Device("cpu")), workers)) as pool:
        groups = [
            (pool, prepare(f"{arguments.instrument}-varied", pool, scenes, Store(arguments.out), REFERENCE_SAMPLES))
        ]
        print("| Method | Images per second | Instrument, dB | Frame, dB |\n|---|---|---|---|")
        measure("surgikey", product_frame(Settings().render.samples), groups, workers)
        for denoiser, guided in (("high", True), ("high", False), ("fast", True)):
            name = f"Plain, 4 samples, denoiser {denoiser}{', guided' if guided else ''}"
            measure(name, plain(4, denoiser, guided=guided), groups, workers)


if __name__ == "__main__":
    main()
