"""`truth/SPLIT.jsonl`: the camera and the true poses of each image."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from surgikey.geometry.camera import Camera
from surgikey.geometry.instance import Instance
from surgikey.geometry.instrument import Instrument
from surgikey.geometry.rig import SIDES


@dataclass(frozen=True)
class Truth:
    image: str
    """The image's path within its folder, with forward slashes."""
    camera: Camera
    instances: tuple[Instance, ...]
    twins: tuple[int, ...]
    """Which labelling each instance's label shows."""
    visible: tuple[float, ...]
    """The share of each instance that is in the frame and behind nothing else."""

    def of(self, instrument: Instrument) -> list[Instance]:
        return [each for each in self.instances if each.instrument is instrument]


def image_path(split: str, index: int, cameras: int = 1) -> str:
    """A pair's two images have consecutive indices."""
    number, camera = divmod(index, cameras)
    return f"images/{split}/{number:06d}{f'_{SIDES[camera]}' if cameras > 1 else ''}.png"


def mask_path(image: str) -> str:
    return image.replace("images/", "masks/", 1)


def truth_path(folder: Path, split: str) -> Path:
    return folder / "truth" / f"{split}.jsonl"


def write_truth(folder: Path, split: str, truths: Iterable[Truth], classes: Sequence[Instrument]) -> None:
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
                    "visible": visible,
                }
                for instance, twin, visible in zip(truth.instances, truth.twins, truth.visible, strict=True)
            ]
            size = [camera.width, camera.height]
            line = {"image": truth.image, "size": size, "K": camera.K.tolist(), "instances": instances}
            print(json.dumps(line), file=file)


def read_truth(folder: Path, split: str, classes: Sequence[Instrument]) -> Iterator[Truth]:
    with truth_path(folder, split).open() as file:
        for line in map(json.loads, file):
            instances = tuple(
                Instance(classes[each["class"]], np.array(each["R"]), np.array(each["t_mm"]), each["hinge_deg"])
                for each in line["instances"]
            )
            twins = tuple(each["twin"] for each in line["instances"])
            visible = tuple(each.get("visible", 1.0) for each in line["instances"])
            yield Truth(line["image"], Camera(np.array(line["K"]), *line["size"]), instances, twins, visible)
