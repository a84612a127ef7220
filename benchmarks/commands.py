"""Seconds for every command through make, the command line and Python, at one size and at ten times that.

    python benchmarks/commands.py [--out runs] [--only GROUP...]

`predict`, `pose` and `export` use the model of `make demo`, which is made in `--out` if it is not there. The command
line goes first; a job that takes it over a minute is not repeated through the others.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import cycle, islice
from pathlib import Path

import cv2
import psutil
import yaml

from surgikey import api
from surgikey.files import share
from surgikey.geometry.description import load_instrument
from surgikey.video import USUAL_RATE, writing_video

ROOT = Path(__file__).resolve().parents[1]
SURGIKEY = [sys.executable, "-m", "surgikey"]
INSTRUMENT = "artery_clamp"
LONG_S = 60
MAKE_ARGUMENT = dict.fromkeys(("inspect", "keypoints", "dataset", "train", "evaluate"), "INSTRUMENT") | {
    "sweep": "CONFIG",
    "list": "",
}
FUNCTIONS = {"list": "list_stored", "tracker train": "tracker_train", "tracker score": "tracker_score"}


@dataclass(frozen=True)
class Job:
    title: str
    size: str
    verb: str
    arguments: list
    options: dict = field(default_factory=dict)
    stored: bool = True
    """Whether it takes `--out`."""

    def command(self, interface: str, out: Path) -> list[str] | None:
        arguments = list(map(str, self.arguments))
        options = {key: str(value) if isinstance(value, Path) else value for key, value in self.options.items()}
        options |= {"out": str(out)} if self.stored else {}
        if interface == "Python":
            return python(
                f"from surgikey import api; api.{FUNCTIONS.get(self.verb, self.verb)}(*{arguments}, **{options})"
            )
        if interface == "cli":
            flags = (
                f"--{key.replace('_', '-')}" + ("" if value is True else f"={value}") for key, value in options.items()
            )
            return [*SURGIKEY, *self.verb.split(), *arguments, *flags]
        if self.verb not in MAKE_ARGUMENT:
            return None
        variables = dict(zip([MAKE_ARGUMENT[self.verb]], arguments, strict=False))
        variables |= {"OUT_DIR" if key == "out" else key.upper(): value for key, value in options.items()}
        return ["make", "-C", str(ROOT), self.verb, *(f"{key}={value}" for key, value in variables.items())]


def seconds(command: list, **options: object) -> str:
    started = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, **options)
    return f"{time.perf_counter() - started:.1f}"


def python(script: str) -> list[str]:
    return [sys.executable, "-c", script]


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def measured(command: list[str]) -> tuple[float, float]:
    """Seconds, and the most megabytes that it and its workers held together."""
    started, most = time.perf_counter(), 0
    with tempfile.TemporaryFile() as log, psutil.Popen(command, stdout=log, stderr=log) as process:
        while True:
            try:
                most = max(most, sum(each.memory_info().rss for each in (process, *process.children(True))))
                status = process.wait(0.05)
                break
            except psutil.TimeoutExpired, psutil.NoSuchProcess:
                pass
        log.seek(0)
        assert not status, log.read().decode()
    return time.perf_counter() - started, most / 1e6


def mesh_jobs(times: int, folder: Path) -> Iterator[Job]:
    mesh = load_instrument(INSTRUMENT).mesh
    while (lacking := 200_000 * times - len(mesh.faces)) > 3:
        mesh = mesh.subdivide() if lacking > 3 * len(mesh.faces) else mesh.subdivide(range(lacking // 3))
    mesh.export(folder / "fine.stl")
    size = f"{200_000 * times:,} triangles"
    yield Job("`inspect`", size, "inspect", [folder / "fine.stl"], stored=False)
    yield Job("`keypoints`, with `fps`", size, "keypoints", [folder / "fine.stl"], {"detector": "fps"})


def pipeline_jobs(times: int, folder: Path) -> Iterator[Job]:
    """Small images of the fixed scene, so that what grows with their number is not lost beside the rendering."""

    def config(name: str, count: int, **more: dict) -> dict:
        counts = {"size": 64, "train": count, "val": count // 10, "test": count // 10}
        (folder / name).write_text(yaml.safe_dump({"dataset": counts, "scene": {"kind": "fixed"}} | more))
        return {"config": folder / name, "detector": "fps"}

    few, size = config("few.yaml", 50 * times, train={"epochs": 1}), f"{60 * times} images"
    for verb in ("dataset", "train", "evaluate"):
        yield Job(f"`{verb}`", size, verb, [INSTRUMENT], few)
    many, size = config("many.yaml", 1000 * times), f"{1200 * times:,} images"
    yield Job("`dataset`", size, "dataset", [INSTRUMENT], many)
    yield Job("`dataset`, all reused", size, "dataset", [INSTRUMENT], many)
    yield Job("`dataset`, another N", size, "dataset", [INSTRUMENT], many | {"nkp": 40})
    yield Job("`dataset`, as COCO too", size, "dataset", [INSTRUMENT], many | {"format": "coco"})
    yield Job("`list`", size, "list", [])
    study = {"instruments": INSTRUMENT, "nkp": [7, 10, 15, 20, 35, 40], "grid": {"seed": list(range(10 * times))}}
    (folder / "study.yaml").write_text(yaml.safe_dump(study))
    yield Job("`sweep --dry-run`", f"{60 * times} runs", "sweep", [folder / "study.yaml"], {"dry_run": True})
    yield Job("`remove`", size, "remove", ["*"])


def model_jobs(times: int, folder: Path, demo: api.TrainResult) -> Iterator[Job]:
    tests, csv = sorted((demo.dataset / "images/test").iterdir()), {"csv": folder / "found.csv"}
    for number, path in enumerate(islice(cycle(tests), 30 * times)):
        share(path, folder / "images" / f"{number}.png")
    side = round((2.4e6 * times) ** 0.5)
    cv2.imwrite(folder / "photo.jpg", cv2.resize(cv2.imread(tests[0]), (side, side)))
    (folder / "camera.yaml").write_text("{K: [1015, 0, 319.5, 0, 1015, 319.5, 0, 0, 1], D: [0, 0, 0, 0]}")
    images, size = [demo.model, folder / "images"], f"{30 * times} images"
    yield Job("`predict`", size, "predict", images, csv, stored=False)
    yield Job(
        "`predict`", f"{2.4 * times:g} megapixels", "predict", [demo.model, folder / "photo.jpg"], csv, stored=False
    )
    yield Job("`pose`", size, "pose", images, csv | {"calibration": folder / "camera.yaml"}, stored=False)
    yield Job("`export`", "one model", "export", [demo.model])


def tracking_jobs(times: int, folder: Path, demo: api.TrainResult) -> Iterator[Job]:
    """A still of the scissors slides to and fro."""
    still = cv2.imread(next((demo.dataset / "images/test").iterdir()))
    shifts = [abs(number % 120 - 60) for number in range(200 * times)]
    with writing_video(video := folder / "video.mp4") as write:
        for number, shift in enumerate(shifts):
            write(number / USUAL_RATE, still[80:560, shift : shift + 560])
    (labels := folder / "labels.csv").write_text(
        "frame,point,x,y\n" + "".join(f"{number},joint,{320 - shift},240\n" for number, shift in enumerate(shifts))
    )
    options = {"method": "boosted", "frames": f":{20 * times}"}
    yield Job("`tracker train`, `boosted`", f"{20 * times} frames", "tracker train", [video, labels], options)
    arguments = [next(folder.glob("cli/trackers/*")), video]
    yield Job("`track`", f"{200 * times:,} frames", "track", arguments, {"csv": folder / "tracks.csv"}, stored=False)
    labels.write_text("frame,point,x,y\n" + "".join(f"{n},{p},1.5,2\n" for n in range(9000 * times) for p in "abcd"))
    yield Job("`tracker score`", f"{9000 * times:,} frames", "tracker score", [labels, labels], stored=False)


def time_job(job: Job, folder: Path) -> None:
    took_s, most_mb = measured(job.command("cli", folder / "cli"))
    others = []
    for interface in ("make", "Python"):
        if took_s > LONG_S and job.stored:
            shutil.copytree(folder / "cli", folder / interface, copy_function=linked, dirs_exist_ok=True)
        command = job.command(interface, folder / interface) if took_s <= LONG_S else None
        others.append(seconds(command) if command else "")
    row(job.title, job.size, f"{took_s:.1f}", *others, f"{most_mb:,.0f}")


def linked(source: str, target: str) -> None:
    share(Path(source), Path(target))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--out", default="runs")
    parser.add_argument("--only", choices=["mesh", "pipeline", "model", "tracking"], nargs="+")
    args = parser.parse_args()
    demo = api.train("scissors", config="demo", out=args.out)
    groups = {
        "mesh": mesh_jobs,
        "pipeline": pipeline_jobs,
        "model": lambda *given: model_jobs(*given, demo),
        "tracking": lambda *given: tracking_jobs(*given, demo),
    }
    print("| Seconds | Size | Command line | make | Python | MB |\n|---|---|---|---|---|---|")
    row("`--help`", "", seconds([*SURGIKEY, "--help"]), seconds(["make", "-C", str(ROOT), "help"]), "", "")
    for name in args.only or groups:
        for times in (1, 10):
            with tempfile.TemporaryDirectory() as folder:
                for job in groups[name](times, Path(folder)):
                    time_job(job, Path(folder))


if __name__ == "__main__":
    main()
