"""Project the keypoints into stored images."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from surgikey.dataset.truth import Truth, read_truth
from surgikey.geometry.instrument import Instrument
from surgikey.keypoints.keypoint_set import Keypoints
from surgikey.keypoints.labelling import Label, facing_twins, label_instance

SPLITS = ("train", "val", "test")


def labelled_images(
    folder: Path, split: str, classes: list[Instrument], keypoints: list[Keypoints]
) -> Iterator[tuple[Truth, list[Label]]]:
    """Each image of a split, with a label for each instance."""
    for truth in read_truth(folder, split, classes):
        ids = [classes.index(instance.instrument) for instance in truth.instances]
        shown = enumerate(zip(ids, truth.twins, strict=True))
        yield truth, [label_instance(truth.camera, truth.instances, n, keypoints[c], c, twin) for n, (c, twin) in shown]


def canonical(truth: Truth, classes: list[Instrument], keypoints: list[Keypoints]) -> Truth:
    """Choose the twins so that images that look alike get labels that are alike."""
    twins = (facing_twins(each, keypoints[classes.index(each.instrument)])[0] for each in truth.instances)
    return replace(truth, twins=tuple(twins))
