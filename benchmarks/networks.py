"""Training and prediction speed beside stock Ultralytics, on the dataset and model of `make demo`."""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
from commands import SURGIKEY, python, row, seconds

from surgikey import api
from surgikey.devices import usable_cores
from surgikey.progress import Progress
from surgikey.video import writing_video

STOCK = "from ultralytics import YOLO; import cv2, sys, time, torch\n"
STOCK_TRAINING = """
model, marks = YOLO("yolo11n-pose.yaml"), []
model.add_callback("on_train_start", lambda _: {threads} and torch.set_num_threads({threads}))
model.add_callback("on_train_epoch_start", lambda _: marks.append(time.perf_counter()))
model.add_callback("on_train_epoch_end", lambda _: (print({count} / (time.perf_counter() - marks[0])), sys.exit()))
model.train(data="data/data.yaml", imgsz={size}, plots=False, amp=False, project={project!r})
"""
STOCK_FRAMES = """
model, images = YOLO({checkpoint!r}), [cv2.imread(path) for path in {paths!r}]
model(images[0], imgsz=640, verbose=False)
{threads} and torch.set_num_threads({threads})
started = time.perf_counter()
for image in images:
    model(image, imgsz=640, verbose=False)
print(len(images) / (time.perf_counter() - started))
"""


class YoloClock(Progress):
    seconds = 0.0

    @contextmanager
    def task(self, label: str, total: int, done: int = 0) -> Iterator[Callable[[], None]]:
        started = time.perf_counter()
        yield lambda: None
        if label == "Training yolo":
            self.seconds = time.perf_counter() - started


def stock_options(folder: Path) -> dict:
    (folder / "Ultralytics").mkdir(exist_ok=True)
    (folder / "Ultralytics" / "Arial.ttf").touch()  # or it would be downloaded
    return {"env": os.environ | {"YOLO_OFFLINE": "1", "YOLO_CONFIG_DIR": str(folder)}, "cwd": folder}


def stock_rates(script: str, folder: Path, **values: object) -> list[str]:
    """As it ships, and with the core that it leaves idle put to work."""
    commands = (python(STOCK + script.format(threads=threads, **values)) for threads in (0, usable_cores()))
    runs = (subprocess.run(command, check=True, capture_output=True, **stock_options(folder)) for command in commands)
    return [f"{float(run.stdout.split()[-1]):.0f}" for run in runs]


def time_training(out: Path, folder: Path, count: int) -> None:
    """Ours includes validation and saving; stock's is one epoch without them."""
    for size, epochs in ((160, 3), (320, 2)):
        clock, changes = YoloClock(), {"train.epochs": epochs, "train.size": size}
        shutil.rmtree(api.train("scissors", config="demo", set=changes, out=out, progress=clock).model)
        stock = stock_rates(STOCK_TRAINING, folder, size=size, count=count, project=str(folder))
        row(f"Training YOLO at {size} px", f"{epochs * count / clock.seconds:.0f}", *stock)


def time_frames(model: Path, paths: list[Path], folder: Path) -> None:
    find, images = api.load(model), [cv2.imread(path) for path in paths]
    find(images[0])
    started = time.perf_counter()
    for image in images:
        find(image)
    rate = len(images) / (time.perf_counter() - started)
    stock = stock_rates(STOCK_FRAMES, folder, checkpoint=str(model / "best.pt"), paths=list(map(str, paths)))
    row("Predicting 640 x 640 arrays, one at a time", f"{rate:.0f}", *stock)


def time_commands(model: Path, paths: list[Path], folder: Path) -> None:
    with writing_video(folder / "video.mp4") as add:
        for number, path in enumerate(paths[:300]):
            wide = cv2.copyMakeBorder(cv2.resize(cv2.imread(path), (1080, 1080)), 0, 0, 420, 420, cv2.BORDER_CONSTANT)
            add(number / 30, wide)
    sources = {
        "One image": paths[0],
        f"{len(paths)} images": paths[0].parent,
        "300 frames of 1080p": folder / "video.mp4",
    }
    csv = str(folder / "points.csv")
    for name, source in sources.items():
        by_command = seconds([*SURGIKEY, "predict", model, source, "--csv", csv])
        by_python = seconds(
            python(f"from surgikey import api; api.predict({str(model)!r}, {str(source)!r}, csv={csv!r})")
        )
        call = (
            f"for _ in YOLO({str(model / 'best.pt')!r})({str(source)!r}, imgsz=640, stream=True, verbose=False): pass"
        )
        row(name, by_command, by_python, seconds(python(STOCK + call), **stock_options(folder)))
    row("export", seconds([*SURGIKEY, "export", model, "--out", folder]), "", "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", default="runs", type=Path)
    out = parser.parse_args().out
    demo = api.train("scissors", config="demo", out=out)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        images = shutil.copytree(demo.dataset, folder / "data") / "images"
        print("| Images per second | surgikey | Stock Ultralytics | Stock, on all cores |\n|---|---|---|---|")
        time_training(out, folder, len(list((images / "train").iterdir())))
        time_frames(demo.model, 4 * sorted((images / "test").iterdir()), folder)
        print("\n| Seconds, with start-up | Command line | Python | Stock Ultralytics |\n|---|---|---|---|")
        time_commands(demo.model, sorted((images / "train").iterdir()), folder)


if __name__ == "__main__":
    main()
