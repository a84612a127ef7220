"""A model folder, or an ONNX export of one. Reading it needs no PyTorch."""

from dataclasses import dataclass, replace
from pathlib import Path
from zipfile import BadZipFile

from surgikey.contents import has_changed
from surgikey.dataset.mesh_ply import PLY_NAME, class_file, read_ply
from surgikey.errors import InputError
from surgikey.files import file_hash, versioned, write_json
from surgikey.geometry.instrument import Instrument
from surgikey.keypoints import keypoint_set
from surgikey.keypoints.keypoint_set import Keypoints
from surgikey.models.shape import Shape

FORMAT = 3
CARD = "model.json"
CHECKPOINT = "best.pt"
REFINEMENT = "refinement.pt"
SHAPE = "shape.npz"


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    recipe: str
    input_px: int
    aspect: float
    """The training images' longer side over their shorter one."""
    classes: list[Keypoints]
    onnx_of: dict[str, str]
    """The hash of each file of weights when the ONNX files were made."""

    @property
    def refined(self) -> bool:
        return self.recipe == "precise"

    @property
    def networks(self) -> list[str]:
        return ["yolo", *self.of_each_class("refiner", "edges")] if self.refined else ["yolo"]

    def of_each_class(self, *names: str) -> list[str]:
        return [class_file(name, class_id) for class_id in range(len(self.classes)) for name in names]

    @property
    def is_export(self) -> bool:
        return bool(self.onnx_of) and not (self.path / CHECKPOINT).exists()

    def onnx(self, network: str) -> Path:
        return self.path / f"{network}.onnx"

    def weight_hashes(self) -> dict[str, str]:
        files = (self.path / name for name in (CHECKPOINT, *self.of_each_class(REFINEMENT)))
        return {file.name: file_hash(file) for file in files if file.is_file()}

    def has_current_onnx(self) -> bool:
        """False once the user has put in other weights, which are then what they mean to run."""
        whole = all(path.is_file() and not has_changed(path) for path in map(self.onnx, self.networks))
        return self.is_export or (whole and self.onnx_of == self.weight_hashes())

    def instrument(self, class_id: int) -> Instrument:
        hinge, tip_mm = keypoint_set.read_described(self.path / keypoint_set.FILE_NAME, class_id)
        keypoints = self.classes[class_id]
        mesh = read_ply(self.path / class_file(PLY_NAME, class_id), keypoints.name, hinge, keypoints.axes)
        return replace(mesh, tip_mm=tip_mm)

    def shape(self, class_id: int) -> Shape:
        path = self.path / class_file(SHAPE, class_id)
        try:
            return Shape.load(path)
        except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
            raise InputError(f"{path} is missing or damaged") from error


def write_card(folder: Path, recipe: str, input_px: int, aspect: float, onnx_of: dict[str, str]) -> None:
    card = {"format": FORMAT, "recipe": recipe, "input_px": input_px, "aspect": aspect, "onnx_of": onnx_of}
    write_json(folder / CARD, card)


def read_model_folder(path: Path) -> ModelFolder:
    """`path` is the folder, or the checkpoint or an ONNX file in it."""
    folder = path.parent if path.name == CHECKPOINT or (path.suffix == ".onnx" and path.is_file()) else path
    if not (folder / CARD).is_file():
        raise InputError(f"{path} is not a model folder: `surgikey train` makes one, with {CARD} in it")
    with versioned(folder / CARD, FORMAT) as card:
        numbers = int(card["input_px"]), float(card.get("aspect", 1))
        classes = keypoint_set.read_keypoints(folder / keypoint_set.FILE_NAME)
        return ModelFolder(folder, card["recipe"], *numbers, classes, dict(card.get("onnx_of", {})))
