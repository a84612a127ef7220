"""Write a model's networks as ONNX."""

from pathlib import Path

import torch

from surgikey.dataset.mesh_ply import class_file
from surgikey.devices import usable_cores
from surgikey.models.crops import STRIP_SIZE, whole_strides
from surgikey.models.folder import ModelFolder, write_card
from surgikey.models.onnx_file import write_network
from surgikey.models.torch_networks import load_networks


def write_onnx(model: ModelFolder, folder: Path) -> None:
    """Write the files, and a card that says from which weights they were made."""
    side = whole_strides(model.input_px)
    inputs = {"yolo": ("images", torch.zeros(1, 3, side, side), {0: "n", 2: "height", 3: "width"})}
    for class_id in range(len(model.classes) * model.refined):
        width, height, _ = model.shape(class_id).frame
        inputs[class_file("refiner", class_id)] = "crops", torch.zeros(1, height, width, 3, dtype=torch.uint8), {0: "n"}
        inputs[class_file("edges", class_id)] = (
            "strips",
            torch.zeros(2, *STRIP_SIZE[::-1], 3, dtype=torch.uint8),
            {0: "n"},
        )
    for name, network in load_networks(model, usable_cores()).items():
        write_network(network, folder / model.onnx(name).name, *inputs[name])
    write_card(folder, model.recipe, model.input_px, model.aspect, model.weight_hashes())
