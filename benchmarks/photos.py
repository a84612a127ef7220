"""Score a model on photographs that have YOLO boxes: `images/NAME.jpg` and `labels/NAME.txt` in one folder.

A photograph is a hit when the box around the best instance's keypoints overlaps a true box of the given classes by an
IoU of 0.5 or more. Every other instance that is reported is a false find.
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from surgikey import api
from surgikey.media import list_images, read_image, size_of

LEAST_IOU = 0.5


def overlap(pixels: np.ndarray, centre: np.ndarray, sides: np.ndarray) -> float:
    low, high = pixels.min(axis=0), pixels.max(axis=0)
    shared = np.prod((np.minimum(high, centre + sides / 2) - np.maximum(low, centre - sides / 2)).clip(0))
    return shared / (np.prod(high - low) + np.prod(sides) - shared)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("photos", type=Path)
    parser.add_argument("classes", nargs="+", metavar="NAME=ID,ID", help="as in scissors=2,3 tweezers=1")
    arguments = parser.parse_args()
    names = {int(n): name for name, ids in (each.split("=") for each in arguments.classes) for n in ids.split(",")}
    find, rows = api.load(arguments.model), defaultdict(list)
    for path in list_images(arguments.photos / "images"):
        image, labels = read_image(path), np.loadtxt(arguments.photos / "labels" / f"{path.stem}.txt", ndmin=2)
        started = time.perf_counter()
        found = find(image)
        seconds, size = time.perf_counter() - started, np.array(size_of(image))
        hit = bool(found) and any(
            names.get(int(row[0])) == found[0].instrument
            and overlap(found[0].pixels + 0.5, row[1:3] * size, row[3:5] * size) >= LEAST_IOU
            for row in labels
        )
        rows[names.get(int(labels[0, 0]), f"class {labels[0, 0]:.0f}")].append((hit, len(found) - hit, seconds))
    print("| Photographs of | Count | Hits | False finds | Milliseconds each |\n|---|---|---|---|---|")
    for name, results in rows.items():
        hits, false_finds, seconds = np.sum(results, axis=0)
        print(f"| {name} | {len(results)} | {hits:.0f} | {false_finds:.0f} | {1000 * seconds / len(results):.0f} |")


if __name__ == "__main__":
    main()
