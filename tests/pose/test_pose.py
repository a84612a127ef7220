import csv
import json
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from surgikey import api
from surgikey.errors import InputError
from surgikey.media import read_image
from surgikey.video import read_video

TIP_MM = [0, 54, 0]
# A pixel of these small images is 1.6 mm across, and 8 mm deep.
NEAR_MM = 4


def truths(folder, split):
    return [json.loads(line) for line in (folder / f"truth/{split}.jsonl").read_text().splitlines()]


def true_tip(truth):
    (instance,) = truth["instances"]
    return np.array(instance["R"]) @ TIP_MM + instance["t_mm"]


def rows_of(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def numbers(row, *keys):
    return np.array([float(row[key]) for key in keys])


def tip_of(row):
    return numbers(row, "tip_x_mm", "tip_y_mm", "tip_z_mm")


def stored(folder):
    storage = cv2.FileStorage(str(folder / "calibration.yaml"), cv2.FILE_STORAGE_READ)
    return {key: storage.getNode(key).mat() for key in ("K1", "D1", "K2", "D2", "R", "T")}


def calibration(path, entries):
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    for key, value in entries.items():
        storage.write(key, value)
    storage.release()
    return path


@pytest.fixture(scope="module")
def pairs(stereo):
    images = [read_image(stereo.dataset / each["image"]) for each in truths(stereo.dataset, "test")]
    return list(zip(images[::2], images[1::2], map(true_tip, truths(stereo.dataset, "test")[::2]), strict=True))


def test_opencv_triangulates_a_pair_s_labels_to_the_true_keypoints(stereo):
    c, (left, right, *_) = stored(stereo.dataset), truths(stereo.dataset, "test")
    assert (left["image"], right["image"]) == ("images/test/000000_left.png", "images/test/000000_right.png")
    labels = [np.loadtxt(stereo.dataset / f"labels/test/000000_{side}.txt")[5:] for side in ("left", "right")]
    pixels = [(each.reshape(-1, 3)[:, :2] * [192, 160] - 0.5).T for each in labels]
    found = cv2.triangulatePoints(c["K1"] @ np.eye(3, 4), c["K2"] @ np.c_[c["R"], c["T"]], *pixels)
    entry, instance = (
        json.loads((stereo.dataset / "keypoints.json").read_text())["instruments"][0],
        left["instances"][0],
    )
    points_mm = [entry["points_mm"], *entry["twins_mm"]][instance["twin"]]
    assert np.allclose((found[:3] / found[3]).T, points_mm @ np.transpose(instance["R"]) + instance["t_mm"], atol=0.02)


def test_the_command_finds_the_true_poses_in_a_folder_of_pairs(learned, stereo, tmp_path):
    folder = stereo.dataset
    command = ["pose", learned.model, folder / "images/test", "--calibration", folder / "calibration.yaml", "--json"]
    outputs = ["--csv", tmp_path / "p.csv", "--draw", tmp_path / "drawn"]
    done = subprocess.run([sys.executable, "-m", "surgikey", *command, *outputs], capture_output=True, check=True)
    rows, by_image = rows_of(tmp_path / "p.csv"), {str(folder / each["image"]): each for each in truths(folder, "test")}
    assert json.loads(done.stdout)["images"] == 8 and len(rows) >= 6
    assert ",".join(rows[0]) == (
        "source,frame,instance,instrument,tx_mm,ty_mm,tz_mm,qx,qy,qz,qw,hinge_deg,tip_x_mm,tip_y_mm,tip_z_mm,error_px"
    )
    for row in rows:
        truth, R = by_image[row["source"]], Rotation.from_quat(numbers(row, "qx", "qy", "qz", "qw")).as_matrix()
        assert np.linalg.norm(tip_of(row) - true_tip(truth)) < NEAR_MM
        assert R @ TIP_MM + numbers(row, "tx_mm", "ty_mm", "tz_mm") == pytest.approx(tip_of(row), abs=1e-3)
        assert R[:, 1] @ np.array(truth["instances"][0]["R"])[:, 1] > np.cos(np.radians(3))
    assert read_image(tmp_path / "drawn/000000_left.png").shape == (160, 384, 3)


def test_lens_distortion_is_undone(learned, stereo, pairs, tmp_path):
    c, bend = stored(stereo.dataset), np.array([[-0.6, 0.3, 0, 0, 0]])
    grid = np.indices((192, 160), np.float32).T.reshape(1, -1, 2)
    places = cv2.undistortPoints(grid, c["K1"], bend, None, None, c["K1"]).reshape(160, 192, 2)
    solve = api.load_pose(learned.model, calibration(tmp_path / "c.xml", c | {"D1": bend, "D2": bend}), sequence=False)
    errors_mm = [
        np.linalg.norm(pose.tip_mm - tip_mm)
        for *images, tip_mm in pairs
        # Such a lens sees more of the ground.
        for pose in solve(
            *(cv2.remap(each, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE) for each in images)
        )
    ]
    assert len(errors_mm) >= 7 and np.median(errors_mm) < NEAR_MM / 2


def test_one_camera_gives_a_pose_and_views_of_different_moments_give_none(learned, stereo, pairs):
    solve = api.load_pose(learned.model, stereo.dataset / "calibration.yaml", sequence=False)
    errors_mm = [np.linalg.norm(pose.tip_mm - tip_mm) for left, _, tip_mm in pairs for pose in solve(left)]
    assert len(errors_mm) >= 4 and np.median(errors_mm) < 2 * NEAR_MM
    assert [solve(pairs[n][0], pairs[n + 1][1]) for n in range(4)] == [[]] * 4
    assert "no pose clearly fitted both" in solve.audit.suspicion


def test_bare_ground_in_one_camera_bears_no_pose_out(learned, stereo, pairs):
    ground = np.median([right for _, right, _ in pairs], axis=0).astype(np.uint8)
    solve = api.load_pose(learned.model, stereo.dataset / "calibration.yaml", sequence=False)
    assert [solve(left, ground) for left, _, _ in pairs] == [[]] * len(pairs)


@pytest.mark.parametrize(("order", "scale", "cause"), [(-1, 1, "swapped"), (1, 0.1, "wrong unit.*units: cm")])
def test_swapped_cameras_and_a_baseline_in_centimetres_are_named(learned, stereo, pairs, tmp_path, order, scale, cause):
    c = stored(stereo.dataset)
    solve = api.load_pose(learned.model, calibration(tmp_path / "c.yaml", c | {"T": scale * c["T"]}), sequence=False)
    with pytest.raises(InputError, match=cause):
        for *images, _ in pairs:
            assert solve(*images[::order]) == []


@pytest.mark.parametrize("form", ["video", "folders"])
def test_an_instrument_is_followed_lost_under_gauze_and_found_again_as_it_was(learned, stereo, tmp_path, form):
    folder, drawn = stereo.sequences, tmp_path / "drawn.mp4"
    sources = [folder / "000.mp4"] if form == "video" else [folder / "images/000/left", folder / "images/000/right"]
    options = {"calibration": folder / "calibration.yaml", "sequence": True, "smooth": form == "video"}
    api.pose(learned.model, *sources, csv=tmp_path / "p.csv", draw=drawn, **options)
    rows, true = {int(row["frame"]): row for row in rows_of(tmp_path / "p.csv")}, truths(folder, "sequences")[::2]
    hidden = [n for n, each in enumerate(true) if each["instances"][0]["visible"] == 0]
    assert hidden and rows.keys().isdisjoint(hidden) and rows.keys() >= {*range(2, 10), 39}
    assert {row["instance"] for row in rows.values()} == {"0"}
    assert np.median([np.linalg.norm(tip_of(row) - true_tip(true[n])) for n, row in rows.items()]) < NEAR_MM
    faces = Rotation.from_quat([numbers(row, "qx", "qy", "qz", "qw") for row in rows.values()]).apply([0, 0, 1])
    assert len(set(np.sign(faces[:, 2]))) == 1
    assert len(list(read_video(drawn, pytest.fail))) == 40


def test_keypoints_are_followed_through_a_sequence(learned, stereo, tmp_path):
    found = []
    for sequence in (False, True):
        api.predict(learned.model, stereo.sequences / "images/000/left", csv=tmp_path / "k.csv", sequence=sequence)
        found.append(rows_of(tmp_path / "k.csv")[:80])
    assert [int(row["frame"]) for row in found[1]] == np.arange(10).repeat(8).tolist()
    assert np.median([np.abs(numbers(a, "x", "y") - numbers(b, "x", "y")) for a, b in zip(*found, strict=True)]) < 0.3


def test_mistakes_in_the_footage_are_refused_before_anything_is_written(learned, stereo, tmp_path):
    left, copy = stereo.sequences / "images/000/left", shutil.copy(stereo.dataset / "calibration.yaml", tmp_path)
    one = calibration(tmp_path / "one.yaml", {key: stored(stereo.dataset)[key] for key in ("K1", "D1")})
    for sources, changes, cause in (
        ((left, left), {}, "both cameras"),
        ((left, stereo.dataset / "images/test"), {}, "as many of each"),
        ((left, left.with_name("right")), {"calibration": one}, "calibrates one camera"),
        ((left,), {"smooth": True}, "--sequence"),
        ((left,), {"csv": copy}, "overwritten"),
    ):
        with pytest.raises(InputError, match=cause):
            api.pose(learned.model, *sources, **{"calibration": copy, "csv": tmp_path / "p.csv"} | changes)
    assert not (tmp_path / "p.csv").exists()


def test_evaluation_scores_the_poses_that_a_user_gets(learned, tmp_path):
    true = truths(learned.dataset, "test")
    file = calibration(tmp_path / "c.yaml", {"K": np.array(true[0]["K"]), "D": np.zeros((1, 5))})
    solve = api.load_pose(learned.model, file, sequence=False)
    found = [(pose, each) for each in true for pose in solve(read_image(learned.dataset / each["image"]))]
    errors_mm = [np.linalg.norm(pose.tip_mm - true_tip(each)) for pose, each in found]
    assert learned.tip_error_mm == pytest.approx(np.median(errors_mm), abs=0.05)
    assert list(learned.pose_by_cameras) == ["one"]
