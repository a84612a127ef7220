"""A model, a calibration and one or two cameras' footage in; poses in a CSV file and drawings out."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from pathlib import Path

import numpy as np

from surgikey.devices import Device, usual_threads
from surgikey.errors import InputError
from surgikey.footage import Drawings, Footage, Frame, check_outputs, in_order
from surgikey.models.folder import ModelFolder
from surgikey.models.prediction import Predictor
from surgikey.pose.calibration_file import read_calibration
from surgikey.pose.overlay import overlay
from surgikey.pose.shot import Shot
from surgikey.pose.tracker import PoseTracker
from surgikey.progress import Progress
from surgikey.results import Prediction
from surgikey.stages.delivery import Answered, deliver
from surgikey.table import Precise

HEADER = [
    *("source", "frame", "instance", "instrument", "tx_mm", "ty_mm", "tz_mm", "qx", "qy", "qz", "qw"),
    *("hinge_deg", "tip_x_mm", "tip_y_mm", "tip_z_mm", "error_px"),
]
SIDE = re.compile(r"(?<![a-z])(left|right)(?![a-z])", re.IGNORECASE)
Pair = tuple[Frame, Frame | None]
Prepared = tuple[Frame, list[np.ndarray], Shot]


def pose(
    model: ModelFolder,
    sources: list[Path],
    calibration_files: list[Path],
    csv: Path | None,
    draw: Path | None,
    sequence: bool,
    smooth: bool,
    device: Device,
    progress: Progress,
) -> Prediction:
    calibration = read_calibration(calibration_files)
    footage = _cameras([Footage.open(source, sequence) for source in sources], len(calibration.optics) == 2)
    check_outputs(csv, draw, calibration_files)
    drawings, sequence = Drawings.of(draw, *footage) if draw else None, any(each.is_sequence for each in footage)
    if smooth and not sequence:
        raise InputError("--smooth needs a video, or --sequence for a folder of its frames")
    # Video is quick to decode. With images, the other cores do better to read the next ones, or to solve them.
    threads = None if footage[0].is_video and not draw else 1
    tracker = PoseTracker(model, Predictor(model, device, threads=threads), calibration, sequence, smooth)

    def prepare(pair: Pair) -> Prepared:
        left, right = pair
        views = tracker.views(left.read(), right.read() if right else None)
        return left, views, tracker.shot(views)

    def answer(prepared: Prepared) -> Answered:
        frame, views, shot = prepared
        poses = tracker.poses(shot)
        where = frame.source, frame.number
        rows = [
            (*where, p.instance, p.instrument, *p.t_mm, *map(Precise, p.quaternion), p.hinge_deg, *p.tip_mm, p.error_px)
            for p in poses
        ]
        if len(views) < len(calibration.optics) and where == (footage[0].files[0], 0):
            progress.note("Using the left camera alone: the frames are the size of one camera's")
        return Answered(
            frame, len(poses), rows, partial(overlay, views, tracker.straighteners(views), shot.rig.mounts, poses)
        )

    pairs = _pairs(footage, progress.note)
    if sequence:
        answers: Iterator[Answered] = map(answer, in_order(prepare, pairs, max(usual_threads() - 1, 1)))
    else:
        answers = in_order(lambda pair: answer(prepare(pair)), pairs, usual_threads())
    with progress.task("Solving poses", footage[0].count()) as advance:
        result = deliver(answers, HEADER, csv, drawings, advance)
    if suspicion := tracker.audit.suspicion:
        progress.note(suspicion)
    if not (result.instances or model.refined):
        progress.note("A `paper` model's keypoints are seldom precise enough for a pose; the default recipe's are")
    return result


def _cameras(footage: list[Footage], stereo: bool) -> list[Footage]:
    """One folder may hold both cameras' images, with `left` and `right` in their names."""
    left, right = footage[0], footage[-1]
    if stereo and left.path.is_dir() and left.path.samefile(right.path):
        sides = [[f for f in left.files if SIDE.findall(f.stem.lower())[-1:] == [side]] for side in ("left", "right")]
        if all(sides):
            if odd := set(left.files).difference(*sides):
                raise InputError(f"{min(odd)} is among left and right images, but its name says neither")
            left, right = footage = [replace(left, files=files) for files in sides]
    if len(footage) == 2:
        if left.files == right.files or left.files[0].samefile(right.files[0]):
            raise InputError(f"{left.path} is given for both cameras; name it once if it holds both views")
        if not (left.is_video or right.is_video) and len(left.files) != len(right.files):
            raise InputError(
                f"there are {len(left.files)} left images in {left.path} and {len(right.files)} right ones in "
                f"{right.path}; they are paired in name order, so there must be as many of each"
            )
    return footage


def _pairs(footage: list[Footage], note: Callable[[str], None]) -> Iterator[Pair]:
    if len(footage) == 1:
        yield from ((frame, None) for frame in footage[0].frames(note))
        return
    for number, (left, right) in enumerate(zip_longest(*(each.frames(note) for each in footage))):
        if not (left and right):
            note(f"{footage[bool(left)].path} ends first, after {number} frames; the results end there")
            return
        yield left, right
