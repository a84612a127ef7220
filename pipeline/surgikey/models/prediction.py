"""Find instruments in an image."""

from dataclasses import dataclass, replace

import numpy as np

from surgikey.dataset.mesh_ply import class_file
from surgikey.devices import Device, usable_cores
from surgikey.errors import InputError
from surgikey.media import as_bgr, size_of, without_bars
from surgikey.models.coarse import LEAST_CANDIDATE_SCORE, LEAST_SCORE, Network, find_coarse
from surgikey.models.folder import ModelFolder
from surgikey.models.refinement import Refinement
from surgikey.models.search import Search

ZOOMS = (1, 2, 4)
"""While no find is sure, YOLO looks again at a larger size, for an instrument that is far away."""
# The networks are so small that more threads than this only wait for each other.
MOST_THREADS = 4


@dataclass(frozen=True)
class Detection:
    instrument: str
    score: float
    pixels: np.ndarray
    """(keypoints, 2), the first pixel's centre at (0, 0)."""
    point_scores: np.ndarray
    """From 0 to 1. With refinement, `score` / (1 + the expected error in pixels)."""


class Predictor:
    """Call it on an image. Calls share nothing, so threads may share a predictor."""

    def __init__(self, model: ModelFolder, device: Device, refine: bool = True, threads: int | None = None) -> None:
        self._names, self._input_px = [keypoints.name for keypoints in model.classes], model.input_px
        self._aspect = model.aspect
        networks = _networks(model, device, threads or min(usable_cores(), MOST_THREADS))
        self._yolo, self._refinements = networks["yolo"], []
        for class_id, keypoints in enumerate(model.classes if refine and model.refined else []):
            own = (networks[class_file(name, class_id)] for name in ("refiner", "edges"))
            self._refinements.append(Refinement(model.instrument(class_id), keypoints, model.shape(class_id), *own))

    def __call__(self, image: np.ndarray) -> list[Detection]:
        """The instruments in a grey, BGR or BGRA image of 8 or 16 bits, surest first."""
        picture, corner = without_bars(as_bgr(image))
        return [replace(each, pixels=each.pixels + corner) for each in self._find(picture)]

    def _find(self, image: np.ndarray) -> list[Detection]:
        if not self._refinements:
            return [
                Detection(self._names[each.class_id], each.score, each.pixels, each.score * each.point_scores)
                for each in find_coarse(self._yolo, image, self._input_px, len(self._names), LEAST_SCORE)
            ]
        short, long = sorted(size_of(image))
        # YOLO gets as many pixels as in training. Given the same longer side, a wide frame would be shrunk too far.
        input_px = round(self._input_px * min(np.sqrt(long / short / self._aspect), 2))
        search = Search(image, self._refinements)
        # The last look is slow, and what it could find in a small image would be too small to refine.
        for zoom in ZOOMS if long > ZOOMS[-1] * input_px else ZOOMS[:-1]:
            search.consider(find_coarse(self._yolo, image, zoom * input_px, len(self._names), LEAST_CANDIDATE_SCORE))
            if search.sure:
                break
        found = (
            Detection(self._names[find.class_id], find.score, refined.pixels, find.score / (1 + refined.errors_px))
            for find, refined in search.results()
        )
        return sorted(found, key=lambda each: -each.point_scores.mean())


def _networks(model: ModelFolder, device: Device, threads: int) -> dict[str, Network]:
    """ONNX Runtime where the folder allows it: for one small image it starts and runs sooner than PyTorch."""
    if device.kind != "gpu" and model.has_current_onnx():
        from surgikey.models.onnx_networks import onnx_runner

        return {name: onnx_runner(model.onnx(name), threads) for name in model.networks}
    if model.is_export:
        raise InputError(f"{model.path} is an ONNX export, which surgikey runs on the CPU; use --device cpu")
    from surgikey.models.door import torch_device
    from surgikey.models.torch_networks import load_networks, runner

    return {name: runner(network, torch_device(device)) for name, network in load_networks(model, threads).items()}
