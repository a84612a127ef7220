"""Renders and keypoints in; a self-contained, labelled dataset out."""

from itertools import islice
from pathlib import Path

from surgikey.dataset import contact_sheet, yolo
from surgikey.dataset.labels import SPLITS, canonical, image_labels, labelled_images
from surgikey.dataset.mesh_ply import PLY_NAME, class_file, write_ply
from surgikey.dataset.truth import mask_path, read_truth, write_truth
from surgikey.files import share
from surgikey.keypoints.keypoint_set import FILE_NAME, read_keypoints, write_keypoints
from surgikey.media import read_image, write_image
from surgikey.pose.calibration_file import CALIBRATION, write_calibration
from surgikey.stages import keypoints as keypoints_stage
from surgikey.stages.renders import split_renders
from surgikey.stages.run import Run
from surgikey.store import BLOCK_BYTES, Step

VERSION = 3
PICTURE = "contact_sheet.png"


def dataset(run: Run) -> Step:
    chosen = [keypoints_stage.keypoints(each) for each in run.alone]
    renders = {split: split_renders(run, split) for split in SPLITS}
    symmetry = run.settings.dataset.symmetry
    count = run.settings.dataset.images(*SPLITS)

    def build(folder: Path) -> None:
        classes, keypoints = run.instruments, [read_keypoints(each.folder / FILE_NAME)[0] for each in chosen]
        write_keypoints(folder / FILE_NAME, list(zip(classes, keypoints, strict=True)))
        for class_id, instrument in enumerate(classes):
            write_ply(folder / class_file(PLY_NAME, class_id), instrument)
        yolo.write_data_yaml(folder, keypoints)
        if run.brief.stereo:
            write_calibration(folder / CALIBRATION, run.brief.rig)
        with run.progress.task("Labelling", count) as advance:
            for split, source in renders.items():
                truths = read_truth(source.folder, split, classes)
                if symmetry == "canonical":
                    truths = (canonical(truth, classes, keypoints) for truth in truths)
                write_truth(folder, split, truths, classes)
                for truth in read_truth(folder, split, classes):
                    for name in (truth.image, mask_path(truth.image)):
                        share(source.folder / name, folder / name)
                    yolo.write_labels(folder, truth, image_labels(folder, truth, classes, keypoints))
                    advance()
        first = islice(labelled_images(folder, "train", classes, keypoints), contact_sheet.COUNT)
        cells = [contact_sheet.labelled_cell(read_image(folder / truth.image), labels) for truth, labels in first]
        write_image(folder / PICTURE, contact_sheet.contact_sheet(cells))

    inputs = {"version": VERSION, "keypoints": chosen, "renders": renders, "symmetry": symmetry}
    return run.store.step("datasets", run.variant, inputs, build, count * BLOCK_BYTES + contact_sheet.USUAL_BYTES)
