"""A model in; a folder that holds it as ONNX, without PyTorch's files, out."""

import shutil
from pathlib import Path

from surgikey.contents import check_unchanged
from surgikey.dataset.mesh_ply import PLY_NAME
from surgikey.errors import InputError
from surgikey.files import file_hash
from surgikey.keypoints.keypoint_set import FILE_NAME
from surgikey.models.folder import CARD, SHAPE, ModelFolder
from surgikey.store import Store

VERSION = 1


def export(model: ModelFolder, store: Store) -> Path:
    current = model.has_current_onnx()
    names = [FILE_NAME, CARD, *model.of_each_class(PLY_NAME, *[SHAPE] * model.refined)]
    copied = [model.path / name for name in names] + [model.onnx(name) for name in model.networks if current]

    for path in copied:
        if not path.is_file():
            raise InputError(f"{path} is missing")
        if path.suffix != ".json":
            check_unchanged(path)

    def build(folder: Path) -> None:
        for path in copied:
            shutil.copyfile(path, folder / path.name)
        if not current:
            from surgikey.models.export import write_onnx

            write_onnx(model, folder)

    inputs = {"version": VERSION, "files": [file_hash(path) for path in copied], "weights": model.weight_hashes()}
    return store.make(store.step("exports", "+".join(each.name for each in model.classes), inputs, build))
