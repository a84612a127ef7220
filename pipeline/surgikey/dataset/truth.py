"""`truth/SPLIT.jsonl`: the camera and the true poses of each image."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from surgikey.geometry.camera import Camera
from surgikey.geometry.instance import Instance
from surgikey.geometry.instrument import Instrument


@dataclass(frozen=True)
class Truth:
    image: str
    """The image's path within its folder, with forward slashes."""
    camera: Camera
    instances: tuple[Instance, ...]
    twins: tuple[int, ...]
    """Which labelling each instance's label shows."""


def image_path(split: str, index: int) -> str:
    return f"images/{split}/{index:06d}.png"


def mask_path(image: str) -> str:
    return image.replace("images/", "masks/", 1)


def truth_path(folder: Path, split: str) -> Path:
    return folder / "truth" / f"{split}.jsonl"


def write_truth(folder: Path, split: str, truths: Iterable[Truth], classes: list[Instrument]) -> None:
    path = truth_path(folder, split)
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="\n") as file:
        for truth in truths:
            camera = truth.camera
            instances = [
                {
                    "class": classes.index(instance.instrument),
                    "R": instance.R.tolist(),
                    "t_mm": instance.t_mm.tolist(),
                    "hinge_deg": instance.hinge_deg,
                    "twin": twin,
                }
                for instance, twin in zip(truth.instances, truth.twins, strict=True)
            ]
            size = [camera.width, camera.height]
            line = {"image": truth.image, "size": size, "K": camera.K.tolist(), "instances": instances}
            print(json.dumps(line), file=file)


def read_truth(folder: Path, split: str, classes: list[Instrument]) -> Iterator[Truth]:
    with truth_path(folder, split).open() as file:
        for line in map(json.loads, file):
            instances = tuple(
                Instance(classes[each["class"]], np.array(each["R"]), np.array(each["t_mm"]), each["hinge_deg"])
                for each in line["instances"]
            )
            twins = tuple(each["twin"] for each in line["instances"])
            yield Truth(line["image"], Camera(np.array(line["K"]), *line["size"]), instances, twins)
