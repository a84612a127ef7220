"""Project the keypoints into stored images."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from surgikey.dataset.truth import Truth, mask_path, read_truth
from surgikey.geometry.instrument import Instrument
from surgikey.geometry.rays import meets
from surgikey.keypoints.keypoint_set import Keypoints
from surgikey.keypoints.labelling import Label, Visibility, facing_twins, label_instance
from surgikey.media import read_image, size_of

SPLITS = ("train", "val", "test")
NEIGHBOURS = np.indices((3, 3)).reshape(2, -1).T - 1


def labelled_images(
    folder: Path, split: str, classes: Sequence[Instrument], keypoints: list[Keypoints]
) -> Iterator[tuple[Truth, list[Label]]]:
    """Each image of a split, with a label for each instance."""
    for truth in read_truth(folder, split, classes):
        yield truth, image_labels(folder, truth, classes, keypoints)


def image_labels(folder: Path, truth: Truth, classes: Sequence[Instrument], keypoints: list[Keypoints]) -> list[Label]:
    labels = []
    mask = read_image(folder / mask_path(truth.image), grey=True) if min(truth.visible, default=1) < 1 else None
    for number, (instance, twin) in enumerate(zip(truth.instances, truth.twins, strict=True)):
        class_id = classes.index(instance.instrument)
        label = label_instance(truth.camera, truth.instances, number, keypoints[class_id], class_id, twin)
        if mask is not None:
            covered = covered_pixels(truth, number, mask, label.pixels) & (label.visibility == Visibility.VISIBLE)
            label = replace(label, visibility=np.where(covered, Visibility.HIDDEN, label.visibility))
        labels.append(label)
    return labels


def covered_pixels(truth: Truth, number: int, mask: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """Whether the mask lacks the instance about these pixels of it. Only the mask knows of hands, gauze and tools."""
    around = np.rint(pixels[:, None] + NEIGHBOURS).clip(0, np.array(size_of(mask)) - 1).astype(int)
    expected = meets(truth.instances[number], truth.camera.rays(around.reshape(-1, 2))).reshape(around.shape[:2])
    return 2 * (expected & (mask[around[..., 1], around[..., 0]] != number + 1)).sum(axis=1) > expected.sum(axis=1)


def canonical(truth: Truth, classes: Sequence[Instrument], keypoints: list[Keypoints]) -> Truth:
    """Choose the twins so that images that look alike get labels that are alike."""
    twins = (facing_twins(each, keypoints[classes.index(each.instrument)])[0] for each in truth.instances)
    return replace(truth, twins=tuple(twins))
