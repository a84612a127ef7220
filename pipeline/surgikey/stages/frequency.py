"""Feature views in; one detector's frequency map out."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import numpy as np

from surgikey.dataset.truth import Truth, mask_path, read_truth
from surgikey.devices import usable_cores
from surgikey.geometry.surface import sample_surface
from surgikey.keypoints.backproject import features_on_mesh
from surgikey.keypoints.detectors import DETECTORS
from surgikey.keypoints.frequency import merge_features
from surgikey.media import read_image
from surgikey.stages.renders import FEATURES, feature_views
from surgikey.stages.run import Run
from surgikey.store import Step

VERSION = 1
FILE_NAME = "frequency.npz"
VIEWS_IN_HAND = 128
USUAL_BYTES = 650_000


def frequency_map(run: Run) -> Step:
    views = feature_views(run)

    def detect(truth: Truth) -> np.ndarray:
        grey, mask = (read_image(views.folder / path, grey=True) for path in (truth.image, mask_path(truth.image)))
        return features_on_mesh(grey, mask, truth.camera, truth.instances[0], DETECTORS[run.detector])

    def features() -> Iterator[np.ndarray]:
        truths = read_truth(views.folder, FEATURES, [run.instrument])
        count = run.settings.features.poses * run.settings.features.scenes
        task = run.progress.task(f"Detecting {run.detector} features", count)
        with task as advance, ThreadPoolExecutor(usable_cores()) as threads:
            while batch := list(islice(truths, VIEWS_IN_HAND)):
                for points_mm in threads.map(detect, batch):
                    advance()
                    yield points_mm

    def build(folder: Path) -> None:
        merge_features(sample_surface(run.instrument), features(), run.instrument.length_mm).save(folder / FILE_NAME)

    inputs = {"version": VERSION, "views": views, "detector": run.detector}
    return run.store.step("frequency", f"{run.instrument.name}-{run.detector}", inputs, build, USUAL_BYTES)
