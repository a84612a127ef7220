"""What a model folder holds besides the network. Reading it needs no PyTorch."""

from dataclasses import dataclass
from pathlib import Path

from surgikey.errors import InputError
from surgikey.keypoints import keypoint_set
from surgikey.keypoints.keypoint_set import Keypoints
from surgikey.store import read_versioned, write_json

FORMAT = 1
CARD = "model.json"
CHECKPOINT = "best.pt"


@dataclass(frozen=True)
class ModelFolder:
    checkpoint: Path
    input_px: int
    classes: list[Keypoints]


def write_card(folder: Path, recipe: str, input_px: int) -> None:
    write_json(folder / CARD, {"format": FORMAT, "recipe": recipe, "input_px": input_px})


def read_model_folder(path: Path) -> ModelFolder:
    """`path` is the folder, or the checkpoint in it."""
    folder = path.parent if path.name == CHECKPOINT else path
    if not (folder / CARD).is_file():
        raise InputError(f"{path} is not a model folder: `surgikey train` makes one, with {CARD} in it")
    card = read_versioned(folder / CARD, FORMAT)
    return ModelFolder(
        folder / CHECKPOINT, card["input_px"], keypoint_set.read_keypoints(folder / keypoint_set.FILE_NAME)
    )
