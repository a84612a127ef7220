"""A model and the user's images or video in; keypoints in a CSV file and drawings out, where the user says."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from surgikey.devices import Device, usual_threads
from surgikey.following import Follower
from surgikey.footage import Drawings, Footage, Frame, check_outputs, in_order
from surgikey.keypoints.markers import draw_keypoints
from surgikey.models.folder import ModelFolder
from surgikey.models.picture import Picture
from surgikey.models.prediction import Detection, Predictor
from surgikey.models.sequence import KeypointMethod
from surgikey.progress import Progress
from surgikey.results import Prediction
from surgikey.stages.delivery import Answered, deliver

HEADER = ["source", "frame", "instance", "instrument", "point", "x", "y", "score"]
SURE = 0.4
"""A point with a lower score is drawn hollow."""


def predict(
    model: ModelFolder,
    source: Path,
    csv: Path | None,
    draw: Path | None,
    sequence: bool,
    device: Device,
    progress: Progress,
) -> Prediction:
    footage = Footage.open(source, sequence)
    check_outputs(csv, draw)
    drawings, total = Drawings.of(draw, footage) if draw else None, footage.count()
    # A frame to each core is quicker than all cores to each frame.
    find = Predictor(model, device, threads=None if sequence or total == 1 else 1)

    def alone(frame: Frame) -> Answered:
        image = frame.read()
        return _answered(frame, image, dict(enumerate(find(image))))

    def followed() -> Iterator[Answered]:
        follow = Follower(KeypointMethod(find))
        for frame, image in in_order(lambda frame: (frame, frame.read()), footage.frames(progress.note), 1):
            yield _answered(frame, image, {number: each.detection for number, each in follow(Picture(image)).items()})

    answers = followed() if sequence else in_order(alone, footage.frames(progress.note), usual_threads())
    with progress.task("Predicting", total) as advance:
        return deliver(answers, HEADER, csv, drawings, advance)


def _answered(frame: Frame, image: np.ndarray, found: dict[int, Detection]) -> Answered:
    def drawing() -> np.ndarray:
        for each in found.values():
            draw_keypoints(image, each.pixels, each.point_scores >= SURE)
        return image

    rows = [
        (frame.source, frame.number, number, each.instrument, point, x, y, score)
        for number, each in found.items()
        for point, ((x, y), score) in enumerate(zip(each.pixels, each.point_scores, strict=True))
    ]
    return Answered(frame, len(found), rows, drawing)
