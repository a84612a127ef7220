"""Project the keypoints into stored images."""

from collections.abc import Iterator
from pathlib import Path

from surgikey.dataset.truth import Truth, read_truth
from surgikey.geometry.instrument import Instrument
from surgikey.keypoints.keypoint_set import Keypoints
from surgikey.keypoints.labelling import Label, label_instance

SPLITS = ("train", "val", "test")


def labelled_images(
    folder: Path, split: str, classes: list[Instrument], keypoints: list[Keypoints]
) -> Iterator[tuple[Truth, list[Label]]]:
    """Each image of a split, with a label for each instance."""
    for truth in read_truth(folder, split, classes):
        ids = [classes.index(instance.instrument) for instance in truth.instances]
        yield truth, [label_instance(truth.camera, truth.instances, n, keypoints[c], c) for n, c in enumerate(ids)]
