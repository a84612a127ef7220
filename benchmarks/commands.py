"""Seconds for each job through make, the command line and Python, beside stock Ultralytics where it does the same."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
INSTRUMENT = "artery_clamp"
JOBS = {
    "dataset, from nothing": (15, "sift"),
    "dataset, all reused": (15, "sift"),
    "dataset, another N": (40, "sift"),
    "dataset, another detector": (15, "orb"),
}
SURGIKEY = [sys.executable, "-m", "surgikey"]


def seconds(command: list, **options: object) -> str:
    started = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, **options)
    return f"{time.perf_counter() - started:.1f}"


def python(script: str) -> list[str]:
    return [sys.executable, "-c", script]


def interfaces(verb: str, config: str, nkp: int, detector: str, out: Path) -> list[list[str]]:
    """One job by make, the command line and Python, each with an output folder of its own."""
    options = {"nkp": nkp, "detector": detector, "config": config}
    variables = [f"{key.upper()}={value}" for key, value in options.items()]
    flags = [f"--{key}={value}" for key, value in options.items()]
    return [
        ["make", "-C", str(ROOT), verb, f"INSTRUMENT={INSTRUMENT}", *variables, f"OUT_DIR={out / 'make'}"],
        [*SURGIKEY, verb, INSTRUMENT, *flags, f"--out={out / 'cli'}"],
        python(f"from surgikey import api; api.{verb}({INSTRUMENT!r}, **{options}, out={str(out / 'api')!r})"),
    ]


def stock_seconds(call: str, folder: Path) -> str:
    (folder / "Ultralytics").mkdir(exist_ok=True)
    (folder / "Ultralytics" / "Arial.ttf").touch()  # or it would be downloaded
    env = os.environ | {"YOLO_OFFLINE": "1", "YOLO_CONFIG_DIR": str(folder)}
    return seconds(python(f"from ultralytics import YOLO; {call}"), env=env, cwd=folder)


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def time_network(out: Path) -> None:
    """Train for two epochs on the `quick` dataset in `out`, then predict its 400 training images."""
    config = out / "short.yaml"
    config.write_text((ROOT / "configs" / "quick.yaml").read_text() + "train.epochs: 2\n")
    ours = [seconds(command) for command in interfaces("train", str(config), 15, "sift", out)]
    data = shutil.copytree(next(out.glob("cli/datasets/*-sift-15-*")), out / "copy")
    options = f"data={str(data / 'data.yaml')!r}, epochs=2, imgsz=320, plots=False, amp=False, project={str(out)!r}"
    row("train, 2 epochs", "quick", *ours, stock_seconds(f"YOLO('yolo11n-pose.yaml').train({options})", out))

    model, images, csv = str(next(out.glob("cli/models/*"))), str(data / "images" / "train"), str(out / "points.csv")
    by_command = seconds([*SURGIKEY, "predict", model, images, "--csv", csv])
    by_python = seconds(python(f"from surgikey import api; api.predict({model!r}, {images!r}, csv={csv!r})"))
    stock = stock_seconds(f"list(YOLO({model + '/best.pt'!r})({images!r}, stream=True, verbose=False))", out)
    row("predict, 400 images", "quick", "", by_command, by_python, stock)


def main() -> None:
    print("| Job, in seconds | Size | make | Command line | Python | Stock Ultralytics |\n|---|---|---|---|---|---|")
    row("--help", "", "", seconds([*SURGIKEY, "--help"]), "", "")
    for config in ("smoke", "quick"):
        with tempfile.TemporaryDirectory() as folder:
            for job, variant in JOBS.items():
                row(job, config, *map(seconds, interfaces("dataset", config, *variant, Path(folder))), "")
            if config == "quick":
                time_network(Path(folder))


if __name__ == "__main__":
    main()
