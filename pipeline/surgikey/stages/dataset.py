"""Renders and keypoints in; a self-contained, labelled dataset out."""

from itertools import islice
from pathlib import Path

from surgikey.dataset import contact_sheet, yolo
from surgikey.dataset.labels import SPLITS, canonical, labelled_images
from surgikey.dataset.mesh_ply import PLY_NAME, write_ply
from surgikey.dataset.truth import mask_path, read_truth, write_truth
from surgikey.keypoints.keypoint_set import FILE_NAME, read_keypoints
from surgikey.media import read_image, write_image
from surgikey.stages import keypoints as keypoints_stage
from surgikey.stages.renders import split_renders
from surgikey.stages.run import Run
from surgikey.store import BLOCK_BYTES, Step, share

VERSION = 2
PICTURE = "contact_sheet.png"


def dataset(run: Run) -> Step:
    chosen = keypoints_stage.keypoints(run)
    renders = {split: split_renders(run, split) for split in SPLITS}
    symmetry = run.settings.dataset.symmetry
    count = sum(getattr(run.settings.dataset, split) for split in SPLITS)

    def build(folder: Path) -> None:
        classes, keypoints = [run.instrument], read_keypoints(chosen.folder / FILE_NAME)
        share(chosen.folder / FILE_NAME, folder / FILE_NAME)
        write_ply(folder / PLY_NAME, run.instrument)
        yolo.write_data_yaml(folder, keypoints)
        with run.progress.task("Labelling", count) as advance:
            for split, source in renders.items():
                truths = read_truth(source.folder, split, classes)
                if symmetry == "canonical":
                    truths = (canonical(truth, classes, keypoints) for truth in truths)
                write_truth(folder, split, truths, classes)
                for truth, labels in labelled_images(folder, split, classes, keypoints):
                    for name in (truth.image, mask_path(truth.image)):
                        share(source.folder / name, folder / name)
                    yolo.write_labels(folder, truth, labels)
                    advance()
        first = islice(labelled_images(folder, "train", classes, keypoints), contact_sheet.COUNT)
        cells = [contact_sheet.labelled_cell(read_image(folder / truth.image), labels) for truth, labels in first]
        write_image(folder / PICTURE, contact_sheet.contact_sheet(cells))

    inputs = {"version": VERSION, "keypoints": chosen, "renders": renders, "symmetry": symmetry}
    return run.store.step("datasets", run.variant, inputs, build, count * BLOCK_BYTES + contact_sheet.USUAL_BYTES)
