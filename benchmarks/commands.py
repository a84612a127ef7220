"""Seconds for each job through make, the command line and Python."""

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


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    print("| Job, in seconds | Size | make | Command line | Python |\n|---|---|---|---|---|")
    row("--help", "", "", seconds([*SURGIKEY, "--help"]), "")
    for config in ("smoke", "quick"):
        with tempfile.TemporaryDirectory() as folder:
            for job, variant in JOBS.items():
                row(job, config, *map(seconds, interfaces("dataset", config, *variant, Path(folder))))
            if config == "smoke":
                row("train", config, *map(seconds, interfaces("train", config, 15, "sift", Path(folder))))


if __name__ == "__main__":
    main()
