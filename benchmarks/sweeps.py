"""Seconds for a sweep through each interface and by a loop of commands; what twelve datasets cost beside one."""

import argparse
import tempfile
from itertools import product
from pathlib import Path

from commands import ROOT, SURGIKEY, python, row, seconds

INSTRUMENT = "artery_clamp"
COUNTS = [7, 10, 15, 20, 35, 40]
DETECTORS = ["sift", "orb"]


def variants(verb: str, config: str, out: Path) -> list[list[str]]:
    options = [f"--config={config}", f"--out={out}"]
    return [
        [*SURGIKEY, verb, INSTRUMENT, f"--nkp={nkp}", f"--detector={detector}", *options]
        for detector, nkp in product(DETECTORS, COUNTS)
    ]


def total_seconds(commands: list[list[str]]) -> float:
    return sum(float(seconds(command)) for command in commands)


def interfaces(file: Path, out: Path) -> list[list[str]]:
    return [
        ["make", "-C", str(ROOT), "sweep", f"CONFIG={file}", "PRESET=smoke", f"OUT_DIR={out / 'make'}"],
        [*SURGIKEY, "sweep", str(file), "--config=smoke", f"--out={out / 'cli'}"],
        python(f"from surgikey import api; api.sweep({str(file)!r}, config='smoke', out={str(out / 'api')!r})"),
    ]


def time_sweeps(folder: Path) -> None:
    (small := folder / "small.yaml").write_text(str({"instruments": INSTRUMENT, "nkp": COUNTS, "detectors": DETECTORS}))
    print("| `smoke` size, seconds | make | Command line | Python | A loop of `evaluate` |\n|---|---|---|---|---|")
    for label in ("12 runs", "12 runs, again"):
        loop = total_seconds(variants("evaluate", "smoke", folder / "loop"))
        row(label, *map(seconds, interfaces(small, folder)), f"{loop:.1f}")
    for label in ("60 runs", "60 runs, again"):
        row(label, seconds(interfaces(ROOT / "configs/paper_sweep.yaml", folder / "large")[0]), "", "", "")


def megabytes(folder: Path) -> float:
    """As `du` counts them: a file with several names, once."""
    return sum({stat.st_ino: stat.st_blocks for stat in map(Path.stat, folder.rglob("*"))}.values()) * 512 / 1e6


def cost_of_variants(config: str, folder: Path) -> None:
    first, *others = variants("dataset", config, folder)
    one_s, one_mb = total_seconds([first]), megabytes(folder)
    all_s, all_mb = one_s + total_seconds(others), megabytes(folder)
    times, sizes = f"{one_s:.0f} s, {all_s:.0f} s", f"{one_mb:.0f} MB, {all_mb:.0f} MB"
    row(f"`{config}`", times, f"{all_s / one_s:.2f}", sizes, f"{all_mb / one_mb:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--presets", nargs="*", default=["quick", "default"], help="for the twelve datasets")
    presets = parser.parse_args().presets
    with tempfile.TemporaryDirectory() as folder:
        time_sweeps(Path(folder))
        print("\n| Preset | Time: one, twelve | Ratio | Disk: one, twelve | Ratio |\n|---|---|---|---|---|")
        for config in presets:
            cost_of_variants(config, Path(folder, config))


if __name__ == "__main__":
    main()
