import json
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
import trimesh

from surgikey import api
from surgikey.dataset import yolo
from surgikey.dataset.truth import Truth
from surgikey.errors import InputError
from surgikey.geometry.camera import Camera
from surgikey.keypoints.keypoint_set import read_keypoints
from surgikey.keypoints.labelling import Label

COUNTS = {"train": 8, "val": 2, "test": 2}


def test_every_keypoint_and_twin_lies_on_the_surface(dataset):
    triangles = trimesh.load_mesh(dataset / "model.ply").triangles
    (entry,) = json.loads((dataset / "keypoints.json").read_text())["instruments"]
    assert len(entry["points_mm"]) == len(entry["parts"]) == 15
    # The scissors are modelled about the y axis.
    assert np.array(entry["twins_mm"]) == pytest.approx(np.array([entry["points_mm"]]) * [-1, 1, -1], abs=0.7)
    for point in entry["points_mm"] + entry["twins_mm"][0]:
        nearest = trimesh.triangles.closest_point(triangles, np.tile(point, (len(triangles), 1)))
        assert np.nanmin(np.linalg.norm(nearest - point, axis=1)) < 1e-3


@pytest.mark.parametrize("split", COUNTS)
def test_labels_and_masks_follow_from_the_true_poses(dataset, split):
    (entry,) = json.loads((dataset / "keypoints.json").read_text())["instruments"]
    labellings_mm = np.array([entry["points_mm"], *entry["twins_mm"]])
    vertices = np.array(trimesh.load_mesh(dataset / "model.ply").vertices)
    lines = [json.loads(line) for line in (dataset / "truth" / f"{split}.jsonl").read_text().splitlines()]
    assert len(lines) == COUNTS[split]
    for line in lines:
        (instance,) = line["instances"]
        pose = cv2.Rodrigues(np.array(instance["R"]))[0], np.array(instance["t_mm"]), np.array(line["K"]), None
        name = line["image"].removeprefix("images/").removesuffix(".png")
        label = np.loadtxt(dataset / "labels" / f"{name}.txt")
        mask = cv2.imread(dataset / "masks" / f"{name}.png", cv2.IMREAD_UNCHANGED)
        assert cv2.imread(dataset / line["image"]).shape == (112, 160, 3) and mask.shape == (112, 160)
        keypoints = label[5:].reshape(15, 3)
        expected = cv2.projectPoints(labellings_mm[instance["twin"]], *pose)[0].reshape(-1, 2)
        assert keypoints[:, :2] * [160, 112] - 0.5 == pytest.approx(expected, abs=1e-3)
        assert set(keypoints[:, 2]) <= {1, 2} and set(mask.ravel()) == {0, 1}
        outline = cv2.projectPoints(vertices, *pose)[0].reshape(-1, 2)
        low, high = outline.min(axis=0), outline.max(axis=0)
        assert label[1:5] * [160, 112, 160, 112] == pytest.approx(np.r_[(low + high) / 2 + 0.5, high - low], abs=1e-3)
        covered = np.argwhere(mask)[:, ::-1]
        assert (covered >= low).all() and (covered <= high).all()


def instances(dataset):
    return [json.loads(line)["instances"][0] for line in (dataset / "truth/train.jsonl").read_text().splitlines()]


def test_canonical_labels_go_by_the_face_that_is_up_and_plain_ones_do_not(dataset, smoke):
    pairs = {(each["twin"], np.array(each["R"])[:, 2] @ each["t_mm"] > 0) for each in instances(dataset)}
    assert pairs in ({(0, True), (1, False)}, {(0, False), (1, True)})
    plain = api.dataset("scissors", **smoke | {"set": smoke["set"] | {"dataset.symmetry": "ignore"}}).dataset
    assert {each["twin"] for each in instances(plain)} == {0}
    assert {each["twin"] for each in instances(dataset)} == {0, 1}


def test_a_keypoint_outside_the_frame_is_written_as_zeros(tmp_path):
    label = Label(0, np.array([[-0.5, -0.5], [99.5, 49.5]]), np.array([[-20, 5], [49.5, 24.5]]), np.array([0, 2]))
    yolo.write_labels(tmp_path, Truth("images/val/a.png", Camera.centred((100, 50), 40), (), ()), [label])
    assert np.loadtxt(tmp_path / "labels/val/a.txt").tolist() == [0, 0.5, 0.5, 1, 1, 0, 0, 0, 0.5, 0.5, 2]


def test_stock_ultralytics_loads_every_image_of_a_moved_copy(dataset, tmp_path):
    moved = shutil.copytree(dataset, tmp_path / "moved é")
    script = f"""
import os, pathlib
os.environ.update(YOLO_OFFLINE="1", YOLO_CONFIG_DIR={str(tmp_path)!r})
from ultralytics.data import YOLODataset
from ultralytics.data.utils import check_det_dataset
pathlib.Path({str(tmp_path)!r}, "Ultralytics", "Arial.ttf").touch()
data = check_det_dataset({str(moved / "data.yaml")!r})
sets = [YOLODataset(data[split], data=data, task="pose", augment=False) for split in ("train", "val", "test")]
print([sum(item["keypoints"].shape == (1, 15, 3) for item in each) for each in sets])
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8", check=True)
    assert output.stdout.splitlines()[-1] == str(list(COUNTS.values()))


def test_another_count_or_detector_renders_nothing_and_shares_the_images(dataset, smoke):
    before = set((smoke["out"] / "renders").iterdir())
    other = api.dataset("scissors", nkp=7, detector="orb", **smoke).dataset
    assert set((smoke["out"] / "renders").iterdir()) == before
    assert (other / "images/train/000003.png").samefile(dataset / "images/train/000003.png")
    assert np.loadtxt(other / "labels/train/000003.txt").shape == (5 + 3 * 7,)


def test_keypoints_from_a_later_release_are_refused(tmp_path):
    (tmp_path / "keypoints.json").write_text('{"format": 2}')
    with pytest.raises(InputError, match="upgrade"):
        read_keypoints(tmp_path / "keypoints.json")
