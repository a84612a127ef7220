"""Make docs/result.jpg: the five instruments rendered and labelled, over the scissors' frequency map and regions."""

from pathlib import Path

import cv2
import numpy as np

from surgikey import api
from surgikey.dataset.contact_sheet import CELL_PX
from surgikey.geometry.description_file import BUNDLED
from surgikey.media import read_image

WIDTH_PX = 1800


def main() -> None:
    cells = []
    for seed, name in enumerate(BUNDLED, start=2):
        small = {"seed": seed, "features.scenes": 20, "dataset.train": 1, "dataset.val": 1, "dataset.test": 1}
        pictures = {path.stem: read_image(path) for path in api.dataset(name, set=small).pictures}
        cells.append(pictures["contact_sheet"][:CELL_PX, :CELL_PX])
        if name == "scissors":
            maps = [pictures[key][: len(pictures[key]) // 2 + 18] for key in ("frequency", "regions")]
    rows = [np.hstack(cells), np.hstack(maps)]
    rows = [
        cv2.resize(row, (WIDTH_PX, len(row) * WIDTH_PX // row.shape[1]), interpolation=cv2.INTER_AREA) for row in rows
    ]
    cv2.imwrite(Path(__file__).parents[1] / "docs" / "result.jpg", np.vstack(rows), [cv2.IMWRITE_JPEG_QUALITY, 90])


if __name__ == "__main__":
    main()
