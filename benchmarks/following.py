"""Follow rendered stereo sequences: speed through each interface, error, and recovery after the instrument is hidden.

    python benchmarks/following.py MODEL SEQUENCES

SEQUENCES is the folder that `surgikey dataset --set dataset.stereo=true --set dataset.sequences=3` gives. The peer is
what a lab would write: keypoints in each frame, OpenCV's triangulation, and a rigid fit that is told the true hinge.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from surgikey import api
from surgikey.dataset.truth import read_truth
from surgikey.geometry.instance import Instance
from surgikey.media import read_image
from surgikey.models.folder import read_model_folder
from surgikey.pose.calibration_file import CALIBRATION, read_calibration
from surgikey.pose.scoring import LEAST_VISIBLE, score_poses, summarise_poses
from surgikey.video import writing_video

LONG = 10


def triangulated(find, model, calibration):
    matrices = [optics.K @ mount[:3] for optics, mount in zip(calibration.optics, calibration.mounts, strict=True)]

    def solve(images, truth):
        left, right = map(find, images)
        if not (left and right):
            return {}
        points = cv2.triangulatePoints(*matrices, left[0].pixels.T, right[0].pixels.T)
        points, keypoints, instrument = (points[:3] / points[3]).T, model.classes[0], truth.instrument
        opened = instrument.opened(keypoints.points_mm, keypoints.parts, truth.hinge_deg)
        R = Rotation.align_vectors(points - points.mean(axis=0), opened - opened.mean(axis=0))[0].as_matrix()
        return {0: Instance(instrument, R, points.mean(axis=0) - R @ opened.mean(axis=0), truth.hinge_deg)}

    return solve


def live(title, start, sequences, model, cameras=2):
    scores, seconds, held, delays, flips, identities = [], [], [], [], 0, 0
    for sequence in sequences:
        solve, found = start(), []
        visible = [min(truth.visible[0] for truth in truths[:cameras]) for truths, _ in sequence]
        for (truths, images), share in zip(sequence, visible, strict=True):
            started = time.perf_counter()
            found.append(solve(images[:cameras], truths[0].instances[0]))
            seconds.append(time.perf_counter() - started)
            held.append(len(found) > 1 and bool(found[-1] and found[-2]))
            scores.append(score_poses(list(found[-1].values()), truths[0].instances, [share], model.classes))
        hidden = int(np.argmin(visible))
        back = next(n for n in range(hidden, len(found)) if visible[n] >= LEAST_VISIBLE)
        delays.append(next((n - back for n in range(hidden, len(found)) if found[n]), None))
        flips += sum(np.trace(a[0].R.T @ b[0].R) < 0 for a, b in pairwise(each for each in found if 0 in each))
        identities += len({number for each in found for number in each})
    figures, seconds = summarise_poses(scores), np.array(seconds)
    print(f"{title}: {1 / seconds[held].mean():.0f} fps while on it, {1 / seconds.mean():.0f} overall")
    print("  " + ", ".join(f"{key} {value:.3f}" for key, value in figures.items()))
    print(f"  frames to recover {delays}, half turns {flips}, identities {identities} in {len(sequences)} sequences")


def jitter(following, images):
    """Of the tip of an instrument that lies still, under a sensor's noise."""
    rng = np.random.default_rng(0)
    frames = [
        [(each + rng.normal(0, 2, each.shape)).clip(0, 255).astype(np.uint8) for each in images] for _ in range(60)
    ]
    for smooth in (False, True):
        solve = following(smooth=smooth)
        tips_mm = np.array([solve(frame, None)[0].tip_mm for frame in frames])[10:]
        step_mm = np.linalg.norm(np.diff(tips_mm, axis=0), axis=1).mean()
        print(f"still, smooth={smooth}: the tip moves {step_mm:.3f} mm a frame")


def files(model, folder, sequence):
    """The long video goes to and fro over the frames in which the instrument shows."""
    clear = [np.hstack(images) for truths, images in sequence[: len(sequence) // 2 - 5]]
    options = {"calibration": folder / CALIBRATION}
    with tempfile.TemporaryDirectory() as name:
        video, csv = Path(name, "long.mp4"), Path(name, "poses.csv")
        with writing_video(video) as write:
            for number, frame in enumerate((clear + clear[-2:0:-1]) * LONG):
                write(number / 30, frame)
        pair = folder / "images/000/left", folder / "images/000/right"
        for title, sources, more in (
            ("long side-by-side video", [video], {}),
            ("the same, drawn", [video], {"draw": Path(name, "drawn.mp4")}),
            ("short video, with the hiding", [folder / "000.mp4"], {}),
            ("two PNG folders, with the hiding", pair, {"sequence": True}),
            ("the same as unrelated pairs", pair, {}),
        ):
            result = api.pose(model, *sources, csv=csv, **options, **more)
            print(f"api.pose, {title}: {result.fps:.0f} fps, {result.instances} poses in {result.images} frames")
        started, command = time.perf_counter(), [sys.executable, "-m", "surgikey", "pose", model, video]
        subprocess.run([*command, "--calibration", folder / CALIBRATION, "--csv", csv], check=True, capture_output=True)
        print(f"surgikey pose, long video: {time.perf_counter() - started:.1f} s with start-up")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("sequences", type=Path)
    arguments = parser.parse_args()
    model, folder = read_model_folder(arguments.model), arguments.sequences
    truths, sequences = read_truth(folder, "sequences", [model.instrument(0)]), {}
    for pair in zip(truths, truths, strict=True):
        frame = pair, [read_image(folder / truth.image) for truth in pair]
        sequences.setdefault(Path(pair[0].image).parent, []).append(frame)
    sequences = list(sequences.values())

    def following(**options):
        track = api.load_pose(model.path, folder / CALIBRATION, **options)
        return lambda images, truth: {pose.instance: pose.placed for pose in track(*images)}

    live("two cameras", following, sequences, model)
    live("two cameras, smoothed", lambda: following(smooth=True), sequences, model)
    live("one camera", following, sequences, model, 1)
    live("one camera, smoothed", lambda: following(smooth=True), sequences, model, 1)
    jitter(following, sequences[0][0][1])
    peer = triangulated(api.load(model.path), model, read_calibration([folder / CALIBRATION]))
    live("keypoints and triangulation", lambda: peer, sequences, model)
    files(model.path, folder, sequences[0])


if __name__ == "__main__":
    main()
