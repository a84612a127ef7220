"""Find instruments in an image."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from surgikey.dataset.mesh_ply import class_file
from surgikey.devices import Device, usual_threads
from surgikey.errors import InputError
from surgikey.models.coarse import LEAST_CANDIDATE_SCORE, LEAST_SCORE, Coarse, Network, find_coarse
from surgikey.models.folder import ModelFolder
from surgikey.models.picture import Picture
from surgikey.models.refinement import Refinement
from surgikey.models.search import Find, Place, Search

ZOOMS = (1, 2, 4)
"""While no find is sure, YOLO looks again at a larger size, for an instrument that is far away."""


@dataclass(frozen=True)
class Detection:
    instrument: str
    score: float
    pixels: np.ndarray
    """(keypoints, 2), the first pixel's centre at (0, 0)."""
    point_scores: np.ndarray
    """From 0 to 1. With refinement, `score` / (1 + the expected error in pixels)."""


class Predictor:
    """Call it on an image. Threads may share a predictor."""

    def __init__(self, model: ModelFolder, device: Device, refine: bool = True, threads: int | None = None) -> None:
        self.names, self._input_px = [keypoints.name for keypoints in model.classes], model.input_px
        self._aspect = model.aspect
        networks = _networks(model, device, threads or usual_threads())
        self._yolo, self.refinements = networks["yolo"], []
        for class_id, keypoints in enumerate(model.classes if refine and model.refined else []):
            own = (networks[class_file(name, class_id)] for name in ("refiner", "edges"))
            self.refinements.append(Refinement(model.instrument(class_id), keypoints, model.shape(class_id), *own))

    def __call__(self, image: np.ndarray) -> list[Detection]:
        """The instruments in a grey, BGR or BGRA image of 8 or 16 bits, surest first."""
        return self.detections(Picture(image))

    def detections(self, picture: Picture) -> list[Detection]:
        if not self.refinements:
            return self.unrefined(picture)
        found = (next(self.labellings(picture, find)) for find in self.search(picture).reported)
        return sorted(found, key=lambda each: -each.point_scores.mean())

    def unrefined(self, picture: Picture) -> list[Detection]:
        return [
            Detection(
                self.names[each.class_id], each.score, each.pixels + picture.corner, each.score * each.point_scores
            )
            for each in self._coarse(picture, self._input_px)
            if each.score >= LEAST_SCORE
        ]

    def labellings(self, picture: Picture, find: Find) -> Iterator[Detection]:
        """The canonical one first."""
        name, score = self.names[find.class_id], find.score
        for refined in self.refinements[find.class_id].refine(find.sighting):
            yield Detection(name, score, refined.pixels + picture.corner, score / (1 + refined.errors_px))

    def search(self, picture: Picture, taken: tuple[Place, ...] = ()) -> Search:
        return picture.once((self, taken), lambda: self._search(picture, taken))

    def _search(self, picture: Picture, taken: tuple[Place, ...]) -> Search:
        short, long = sorted(picture.size)
        # YOLO gets as many pixels as in training. Given the same longer side, a wide frame would be shrunk too far.
        input_px = round(self._input_px * min(np.sqrt(long / short / self._aspect), 2))
        search = Search(self.refinements, taken)
        # The last look is slow, and what it could find in a small image would be too small to refine.
        for zoom in ZOOMS if long > ZOOMS[-1] * input_px else ZOOMS[:-1]:
            search.consider(picture, self._coarse(picture, zoom * input_px))
            if search.satisfied:
                break
        return search

    def _coarse(self, picture: Picture, input_px: int) -> list[Coarse]:
        return picture.once(
            (self, input_px),
            lambda: find_coarse(self._yolo, picture.image, input_px, len(self.names), LEAST_CANDIDATE_SCORE),
        )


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
