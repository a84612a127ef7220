"""Find instruments in an image."""

from dataclasses import dataclass, replace

import numpy as np

from surgikey.devices import Device, usable_cores
from surgikey.errors import InputError
from surgikey.media import as_bgr, size_of, without_bars
from surgikey.models.coarse import LEAST_CANDIDATE_SCORE, Coarse, Network, find_coarse
from surgikey.models.crops import length_px
from surgikey.models.folder import ModelFolder
from surgikey.models.refinement import Refined, Refinement

LEAST_SCORE = 0.25
"""Ultralytics' own default."""
ZOOMS = (1, 2, 4)
"""While nothing is confirmed, YOLO looks again at a larger size, for an instrument that is far away."""
SAME_PLACE = 0.15
"""Two finds whose ends are this near, in lengths of the instrument, are one."""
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
        self._yolo, self._refinement = networks["yolo"], None
        if refine and model.refined:
            parts = model.instrument(), model.classes[0], model.shape()
            self._refinement = Refinement(*parts, networks["refiner"], networks["edges"])

    def __call__(self, image: np.ndarray) -> list[Detection]:
        """The instruments in a grey, BGR or BGRA image of 8 or 16 bits, surest first."""
        picture, corner = without_bars(as_bgr(image))
        return [replace(each, pixels=each.pixels + corner) for each in self._find(picture)]

    def _find(self, image: np.ndarray) -> list[Detection]:
        if self._refinement is None:
            return [
                Detection(self._names[each.class_id], each.score, each.pixels, each.score * each.point_scores)
                for each in find_coarse(self._yolo, image, self._input_px, len(self._names), LEAST_SCORE)
            ]
        short, long = sorted(size_of(image))
        # YOLO gets as many pixels as in training. Given the same longer side, a wide frame would be shrunk too far.
        input_px = round(self._input_px * min(np.sqrt(long / short / self._aspect), 2))
        # The last look is slow, and what it could find in a small image would be too small to refine.
        for zoom in ZOOMS if long > ZOOMS[-1] * input_px else ZOOMS[:-1]:
            candidates = find_coarse(self._yolo, image, zoom * input_px, len(self._names), LEAST_CANDIDATE_SCORE)
            if found := self._confirmed(self._refinement, image, candidates):
                return sorted(found, key=lambda each: -each.point_scores.mean())
        return []

    def _confirmed(self, refinement: Refinement, image: np.ndarray, candidates: list[Coarse]) -> list[Detection]:
        found: list[Refined] = []
        for number, candidate in enumerate(candidates):
            # A doubtful candidate gets its chance only while it is all there is.
            if candidate.score < LEAST_SCORE and (found or number > 2):
                break
            ends_px = refinement.first_guess(candidate, size_of(image))
            if _is_new(ends_px, found) and (refined := refinement(image, ends_px)) and _is_new(refined.ends_px, found):
                found.append(refined)
        name = self._names[0]
        return [Detection(name, each.presence, each.pixels, each.presence / (1 + each.errors_px)) for each in found]


def _is_new(ends_px: np.ndarray, found: list[Refined]) -> bool:
    return all(
        np.linalg.norm(ends - other.ends_px, axis=1).max() > SAME_PLACE * length_px(other.ends_px)
        for other in found
        for ends in (ends_px, ends_px[::-1])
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
