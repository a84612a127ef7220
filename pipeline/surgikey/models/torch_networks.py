"""A model's networks in PyTorch."""

import threading
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from surgikey.dataset.mesh_ply import class_file
from surgikey.errors import InputError
from surgikey.files import is_whole_zip
from surgikey.models.coarse import Network
from surgikey.models.crops import CropFrame
from surgikey.models.door import load_checkpoint, save_tensors
from surgikey.models.folder import CHECKPOINT, REFINEMENT, ModelFolder
from surgikey.models.networks import EdgeFinder, Refiner


class Detector(nn.Module):
    """YOLO with its decoded output alone."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, images: Tensor) -> tuple[Tensor]:
        output = self.network(images)
        return (output if isinstance(output, Tensor) else output[0],)


def load_networks(model: ModelFolder, threads: int) -> dict[str, nn.Module]:
    yolo = load_checkpoint(model.path / CHECKPOINT).model.fuse(verbose=False)
    # Without these the head keeps the grid of the last image's size, in its exports too.
    yolo.model[-1].dynamic = yolo.model[-1].export = True
    torch.set_num_threads(threads)
    networks: dict[str, nn.Module] = {"yolo": Detector(yolo).eval()}
    for class_id in range(len(model.classes) * model.refined):
        own = _load_refinement(model.path / class_file(REFINEMENT, class_id), model.shape(class_id).frame)
        networks |= {class_file(name, class_id): network for name, network in own.items()}
    return networks


def save_refinement(path: Path, refiner: nn.Module, edges: nn.Module) -> None:
    save_tensors(path, {"refiner": refiner.state_dict(), "edges": edges.state_dict()})


def _load_refinement(path: Path, frame: CropFrame) -> dict[str, nn.Module]:
    if not is_whole_zip(path):
        raise InputError(f"{path} is missing or damaged")
    try:
        weights = torch.load(path, "cpu", weights_only=True)
        refiner = Refiner(frame.width, frame.height, weights["refiner"]["layout"], weights["refiner"]["spread"])
        networks = {"refiner": refiner.eval(), "edges": EdgeFinder().eval()}
        for name, network in networks.items():
            network.load_state_dict(weights[name])
    except Exception as error:  # a foreign or damaged pickle can raise anything
        raise InputError(f"{path} is missing or damaged, or holds more than weights") from error
    return networks


def runner(network: nn.Module, device: torch.device | str) -> Network:
    network.to(device)
    # YOLO's head stores its grid on itself as it runs.
    turn = threading.Lock()

    @torch.no_grad()
    def run(array: np.ndarray) -> list[np.ndarray]:
        # On recent NVIDIA cards convolutions would round to ten bits.
        with turn, torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            return [each.cpu().numpy() for each in network(torch.from_numpy(array).to(device))]

    return run
