"""A dataset in; a self-contained model out."""

from dataclasses import replace
from pathlib import Path

from surgikey.config import Settings
from surgikey.contents import share_files
from surgikey.dataset.mesh_ply import PLY_NAME, class_file
from surgikey.files import file_hash, share
from surgikey.keypoints.keypoint_set import FILE_NAME, read_keypoints, write_keypoints
from surgikey.models.crops import SMALLEST_INPUT_PX, whole_strides
from surgikey.models.folder import read_model_folder, write_card
from surgikey.stages import dataset as dataset_stage
from surgikey.stages.refinement import refinement
from surgikey.stages.run import Run
from surgikey.store import Step

VERSION = {"paper": 3, "fixed": 4, "varied": 3}
"""Of the `paper` recipe, and of the `precise` one in each kind of scene."""
USUAL_BYTES = 23_000_000
PAPER_EPOCHS = 100
PRECISE_IMAGES = {"fixed": 24_000, "varied": 64_000}
"""How many images YOLO needs to be shown, whatever the dataset's size, to come close enough for the refiner.

That is for one class. Several share much of what is learned, so the need grows with the root of their number.
"""
PRECISE_SHORT_SIDE_PX = {"fixed": 160, "varied": 224}


def train(run: Run) -> Step:
    settings, seed, input_px = run.settings.train, run.settings.seed, input_size(run.settings)
    shown = (settings.epochs or 0) * run.settings.dataset.images("train") or PRECISE_IMAGES[run.brief.kind]
    labelled, refined = dataset_stage.dataset(run), [refinement(run, n, shown) for n in range(len(run.instruments))]
    dataset = labelled.folder

    def build(folder: Path) -> None:
        from surgikey.models.export import write_onnx
        from surgikey.models.training.loop import Trainer
        from surgikey.models.training.precise import train_yolo
        from surgikey.models.training.stock import train_stock

        keypoints = read_keypoints(dataset / FILE_NAME)
        if settings.recipe == "paper":
            train_stock(
                dataset, folder, settings, input_px, settings.epochs or PAPER_EPOCHS, seed, run.device, run.progress
            )
        else:
            if run.settings.dataset.symmetry == "ignore":
                keypoints = [replace(each, twins=()) for each in keypoints]
            for each in refined:
                share_files(each.folder, folder)
            trainer = Trainer.on(run.device, folder, seed, run.progress)
            effort = 1 if settings.epochs else len(keypoints) ** 0.5
            train_yolo(dataset, run.brief, keypoints, settings, input_px, round(effort * shown), trainer)
        write_keypoints(folder / FILE_NAME, list(zip(run.instruments, keypoints, strict=True)))
        for name in (class_file(PLY_NAME, class_id) for class_id in range(len(keypoints))):
            share(dataset / name, folder / name)
        size = run.settings.dataset.size
        write_card(folder, settings.recipe, input_px, max(size) / min(size), {})
        write_onnx(read_model_folder(folder), folder)

    weights = settings.weights and file_hash(settings.weights)
    version = VERSION["paper" if settings.recipe == "paper" else run.brief.kind]
    inputs = settings.model_dump() | {"version": version, "dataset": labelled, "seed": seed, "weights": weights}
    step = run.store.step("models", run.variant, inputs, build, USUAL_BYTES)
    # The dataset and the settings already decide which refinement it is, so its name is not among the inputs.
    return replace(step, needs=(labelled, *refined)) if settings.recipe == "precise" else step


def input_size(settings: Settings) -> int:
    """The longer side of YOLO's input."""
    short, long = sorted(settings.dataset.size)
    usual = (
        long if settings.train.recipe == "paper" else long * min(1, PRECISE_SHORT_SIDE_PX[settings.scene.kind] / short)
    )
    return max(whole_strides(settings.train.size or round(usual)), SMALLEST_INPUT_PX)
