"""COCO's keypoint format: `annotations/SPLIT.json` beside the images."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from surgikey.dataset.labels import SPLITS, labelled_images
from surgikey.dataset.truth import mask_path
from surgikey.dataset.yolo import CORNER_ORIGIN
from surgikey.files import share
from surgikey.geometry.instrument import Instrument
from surgikey.keypoints.keypoint_set import Keypoints
from surgikey.keypoints.labelling import Label, Visibility
from surgikey.media import read_image


def write(
    dataset: Path, folder: Path, classes: Sequence[Instrument], keypoints: list[Keypoints], advance: Callable[[], None]
) -> None:
    categories = [
        {"id": number, "name": each.name, "supercategory": "instrument", "keypoints": each.names, "skeleton": []}
        for number, each in enumerate(keypoints, 1)
    ]
    (folder / "annotations").mkdir(exist_ok=True)
    for split in SPLITS:
        images, annotations = [], []
        for image_id, (truth, labels) in enumerate(labelled_images(dataset, split, classes, keypoints), 1):
            share(dataset / truth.image, folder / truth.image)
            size = {"width": truth.camera.width, "height": truth.camera.height}
            images.append({"id": image_id, "file_name": Path(truth.image).name, **size})
            mask = read_image(dataset / mask_path(truth.image), grey=True)
            for number, label in enumerate(labels, 1):
                annotations.append(_annotation(label, mask == number))
                annotations[-1] |= {"id": len(annotations), "image_id": image_id}
            advance()
        about = {"info": {"description": f"surgikey, {split} split"}, "licenses": []}
        content = about | {"images": images, "annotations": annotations, "categories": categories}
        (folder / "annotations" / f"{split}.json").write_text(json.dumps(content))


def _annotation(label: Label, mask: np.ndarray) -> dict[str, object]:
    shown = label.visibility != Visibility.OUTSIDE
    points = np.where(shown[:, None], label.pixels + CORNER_ORIGIN, 0).round(4).tolist()
    # Runs go down the columns, and the first is of background.
    changes = np.flatnonzero(np.diff(mask.ravel("F"), prepend=False))
    return {
        "category_id": label.class_id + 1,
        "bbox": np.r_[label.box[0] + CORNER_ORIGIN, label.box[1] - label.box[0]].round(4).tolist(),
        "area": int(mask.sum()),
        "iscrowd": 0,
        "segmentation": {"size": mask.shape, "counts": np.diff(np.r_[0, changes, mask.size]).tolist()},
        "keypoints": [
            value for point, flag in zip(points, label.visibility, strict=True) for value in (*point, int(flag))
        ],
        "num_keypoints": int(shown.sum()),
    }
