"""Images per second at a stated quality: surgikey's layers, plain Cycles at its best, and stock BlenderProc.

All render the same poses of the fixed scene on the same cores, and are compared with converged renders of those scenes.
"""

import argparse
import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from surgikey.config import Settings
from surgikey.devices import Device, usable_cores
from surgikey.geometry.description import load_instrument
from surgikey.geometry.description_file import BUNDLED
from surgikey.media import read_image, write_image
from surgikey.render.backdrop import paint_backdrop
from surgikey.render.backend import choose_backend
from surgikey.render.environment import blender_command, blender_version
from surgikey.render.frame import finished, render_frame
from surgikey.render.layers import shot_of, steel_footprint, whole_layer
from surgikey.render.pool import Pool
from surgikey.render.windows import cover
from surgikey.render.worker_process import Worker
from surgikey.scenes.brief import Brief
from surgikey.scenes.sampling import dataset_scene
from surgikey.scenes.scene import Scene
from surgikey.stages import renders
from surgikey.store import Store

SIZE = (640, 640)
SCENES = 4
REQUIRED_DB = (29, 35)
REFERENCE_SAMPLES = (128, 1024)
"""Over the whole frame, and around the instrument. References are not denoised."""
LADDER = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 24, 32)
# Without the slow, accurate prefilter, "high" has the quality and speed of "balanced".
DENOISERS = [*product(("balanced", "fast"), (False, True)), ("none", False)]
Method = Callable[[Worker, Scene], np.ndarray]


@dataclass(frozen=True)
class Case:
    scene: Scene
    reference: np.ndarray
    on_instrument: np.ndarray

    def psnr_db(self, image: np.ndarray) -> tuple[float, float]:
        return cv2.PSNR(image[self.on_instrument], self.reference[self.on_instrument]), cv2.PSNR(image, self.reference)


@dataclass(frozen=True)
class Result:
    name: str
    images_per_second: float
    psnr_db: np.ndarray
    """(cases, 2): on the instrument, and on the whole frame."""

    def reaches(self, level_db: tuple[float, float] | np.ndarray) -> bool:
        return bool((self.psnr_db.mean(axis=0) >= level_db).all())

    def __str__(self) -> str:
        return "| {} | {:.3f} | {:.1f} | {:.1f} |".format(self.name, self.images_per_second, *self.psnr_db.mean(axis=0))


def plain(samples: int, denoiser: str, **options: object) -> Method:
    def render(worker: Worker, scene: Scene) -> np.ndarray:
        layer = replace(whole_layer(scene, samples), denoiser=denoiser, **options)
        return finished(scene, worker.render(shot_of(scene, paint_backdrop(scene), [layer]))[0][..., :3])

    return render


def product_frame(samples: int, whole: bool = False) -> Method:
    return lambda worker, scene: render_frame(worker, scene, samples, whole).image


def converged(worker: Worker, scene: Scene, reference_samples: tuple[int, int]) -> np.ndarray:
    windows = cover(steel_footprint(scene), 500)
    sparse, dense = (whole_layer(scene, samples) for samples in reference_samples)
    layers = [sparse, *(replace(dense, window=window) for window in windows)]
    image, *patches = worker.render(
        shot_of(replace(scene, noise_seed=scene.noise_seed ^ 1), paint_backdrop(scene), layers)
    )
    for (left, top, right, bottom), patch in zip(windows, patches, strict=True):
        image[top:bottom, left:right] = patch
    return finished(scene, image[..., :3])


def prepare(
    name: str, pool: Pool, scenes: list[Scene], store: Store, samples: tuple[int, int] = REFERENCE_SAMPLES
) -> list[Case]:
    """The cases of one instrument. References are kept for the next run; the workers end up warm."""

    def build(folder: Path) -> None:
        print(f"Rendering references of {name}...", file=sys.stderr)
        pool.run(
            lambda worker, n: write_image(folder / f"{n}.png", converged(worker, scenes[n], samples)),
            range(len(scenes)),
        )

    shape = scenes[0].instances[0].instrument.shape_hash
    inputs = {
        "shape": shape,
        "scenes": [renders.VERSION, renders.VARIED_VERSION, len(scenes), SIZE],
        "samples": samples,
        "blender": blender_version(),
    }
    folder, masks = store.make(store.step("references", name, inputs, build)), {}
    pool.run(lambda worker, n: masks.update({n: render_frame(worker, scenes[n], 1).mask > 0}), range(len(scenes)))
    return [Case(scene, read_image(folder / f"{n}.png"), masks[n]) for n, scene in enumerate(scenes)]


def measure(name: str, method: Method, groups: list[tuple[Pool, list[Case]]], workers: int) -> Result:
    """Each image is timed from its scene to its PNG bytes, while the other workers render theirs."""
    seconds, images = [], {}

    def render(worker: Worker, case: Case) -> None:
        started = time.perf_counter()
        images[case.scene] = method(worker, case.scene)
        cv2.imencode(".png", images[case.scene])
        seconds.append(time.perf_counter() - started)

    for pool, cases in groups:
        pool.run(render, cases)
    psnr_db = np.array([case.psnr_db(images[case.scene]) for _, cases in groups for case in cases])
    result = Result(name, workers / np.mean(seconds), psnr_db)
    print(result, flush=True)
    return result


def stock_blenderproc(case: Case) -> Result:
    shot = shot_of(case.scene, paint_backdrop(case.scene), [whole_layer(case.scene, 0)])
    with tempfile.TemporaryDirectory() as folder:
        request, answer = Path(folder, "request"), Path(folder, "answer.npz")
        request.write_bytes(pickle.dumps(shot))
        command, here = blender_command("stock_blenderproc", request, answer), str(Path(__file__).parent)
        subprocess.run(command, env=os.environ | {"PYTHONPATH": here}, check=True, stdout=subprocess.DEVNULL)
        with np.load(answer) as stock:
            psnr_db = case.psnr_db(finished(case.scene, stock["pixels"][..., :3]))
            return Result("Stock BlenderProc (one scene)", 1 / stock["seconds"], np.array([psnr_db]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("instruments", nargs="*", default=list(BUNDLED))
    parser.add_argument("--out", type=Path, default="runs")
    arguments = parser.parse_args()
    backend, workers = choose_backend(Device("cpu")), min(usable_cores(), SCENES)
    instruments = [load_instrument(name) for name in arguments.instruments]
    groups = []
    for instrument in instruments:
        scenes = [dataset_scene(Brief((instrument,), "fixed", SIZE), instrument.name, n) for n in range(SCENES)]
        pool = Pool(backend, workers)
        groups.append((pool, prepare(instrument.name, pool, scenes, Store(arguments.out))))

    print("| Method | Images per second | Instrument, dB | Frame, dB |\n|---|---|---|---|")
    ours = measure("surgikey", product_frame(Settings().render.samples), groups, workers)
    for samples in (2, 3, 4):
        measure(f"surgikey, render.samples={samples}", product_frame(samples), groups, workers)
    our_level_db = np.array([ours.psnr_db[:, 0].mean(), REQUIRED_DB[1]])
    measure("Plain, 1 sample (loads the textures)", plain(1, "none"), groups, workers)
    measure(
        "Plain, as surgikey renders on a GPU", product_frame(Settings().render.samples, whole=True), groups, workers
    )
    rivals = [measure("Plain, adaptive to 32 samples", plain(32, "none", noise_threshold=0.2), groups, workers)]
    for denoiser, guided in DENOISERS:
        for samples in LADDER:
            name = f"Plain, {samples} samples, denoiser {denoiser}{', guided' if guided else ''}"
            rivals.append(measure(name, plain(samples, denoiser, guided=guided), groups, workers))
            good = [rival.images_per_second for rival in rivals if rival.reaches(our_level_db)]
            if rivals[-1].images_per_second <= max(good, default=0):
                break
    for pool, _ in groups:
        pool.close()
    print(stock_blenderproc(groups[0][1][0]), end="\n\n")

    for instrument, psnr_db in zip(instruments, ours.psnr_db.reshape(-1, SCENES, 2).mean(axis=1), strict=True):
        print("surgikey on {}: {:.1f} dB on the instrument, {:.1f} dB on the frame".format(instrument.name, *psnr_db))
    for level, level_db in (("the required quality", REQUIRED_DB), ("surgikey's quality", our_level_db)):
        best = max((rival for rival in rivals if rival.reaches(level_db)), key=lambda rival: rival.images_per_second)
        print(f"{ours.images_per_second / best.images_per_second:.1f} times the fastest at {level}: {best.name}")
    if not ours.reaches(REQUIRED_DB):
        sys.exit(f"surgikey is below the required {REQUIRED_DB} dB")


if __name__ == "__main__":
    main()
