import json
import shutil
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
import trimesh
import yaml
from scipy.spatial.transform import Rotation

from surgikey import api
from surgikey.dataset import yolo
from surgikey.dataset.labels import image_labels
from surgikey.dataset.truth import Truth
from surgikey.errors import InputError
from surgikey.geometry.camera import Camera
from surgikey.keypoints.keypoint_set import read_keypoints
from surgikey.keypoints.labelling import Label
from surgikey.media import write_image
from surgikey.scenes.sampling import feature_scene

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


def opened(points_mm, parts, hinge, hinge_deg):
    if not hinge:
        return np.array(points_mm)
    angles = np.radians(hinge_deg) * np.array([0.5, -0.5, 0])[parts]
    turns = Rotation.from_rotvec(np.outer(angles, hinge["axis"]))
    return turns.apply(np.array(points_mm) - hinge["point_mm"]) + hinge["point_mm"]


def truth_lines(dataset, split):
    return [json.loads(line) for line in (dataset / "truth" / f"{split}.jsonl").read_text().splitlines()]


def test_labels_and_masks_follow_from_the_true_poses(mixed):
    dataset, size, covered = mixed.dataset, np.array([160, 112]), 0
    entries = json.loads((dataset / "keypoints.json").read_text())["instruments"]
    meshes = [trimesh.load_mesh(dataset / name, process=False) for name in ("model.ply", "model-1.ply")]
    lines = truth_lines(dataset, "train")
    assert yaml.safe_load((dataset / "data.yaml").read_text())["names"] == {0: "scissors", 1: "tweezers"}
    assert {len(line["instances"]) for line in lines} >= {0, 1, 2}
    assert max(each["hinge_deg"] for line in lines for each in line["instances"]) > 15
    for line in lines:
        name = line["image"].removeprefix("images/").removesuffix(".png")
        labels = [np.array(row.split(), float) for row in (dataset / "labels" / f"{name}.txt").read_text().splitlines()]
        mask = cv2.imread(dataset / "masks" / f"{name}.png", cv2.IMREAD_UNCHANGED)
        assert set(mask.ravel()) == set(range(len(labels) + 1))
        for number, (instance, label) in enumerate(zip(line["instances"], labels, strict=True), 1):
            entry, mesh, twin = entries[instance["class"]], meshes[instance["class"]], instance["twin"]
            pose = cv2.Rodrigues(np.array(instance["R"]))[0], np.array(instance["t_mm"]), np.array(line["K"]), None
            swing = entry.get("hinge"), instance["hinge_deg"]
            parts = [entry["parts"], *entry["twin_parts"]][twin] if "hinge" in entry else None
            points_mm = opened([entry["points_mm"], *entry["twins_mm"]][twin], parts, *swing)
            expected, keypoints = cv2.projectPoints(points_mm, *pose)[0].reshape(-1, 2), label[5:].reshape(-1, 3)
            inside = ((expected >= -0.5) & (expected <= size - 0.5)).all(axis=1)
            assert label[0] == instance["class"] and ((keypoints[:, 2] > 0) == inside).all()
            assert keypoints[inside, :2] * size - 0.5 == pytest.approx(expected[inside], abs=1e-3)
            parts = mesh.metadata["_ply_raw"]["face"]["data"]["part"].repeat(3)
            outline = cv2.projectPoints(opened(mesh.triangles.reshape(-1, 3), parts, *swing), *pose)[0].reshape(-1, 2)
            low, high = np.clip([outline.min(axis=0), outline.max(axis=0)], -0.5, size - 0.5)
            assert label[1:5] * np.tile(size, 2) == pytest.approx(np.r_[(low + high) / 2 + 0.5, high - low], abs=1e-3)
            own = np.argwhere(mask == number)[:, ::-1]
            assert (own >= low).all() and (own <= high).all()
            covered += instance["visible"] < 0.9
    assert covered


def test_keypoints_under_something_are_hidden(scissors, dataset, tmp_path):
    scene, keypoints = feature_scene(scissors, 1, (640, 640), 0, 0), read_keypoints(dataset / "keypoints.json")
    truth = Truth("images/a.png", scene.camera, scene.instances, (0,), (1.0,))
    (clear,) = image_labels(tmp_path, truth, [scissors], keypoints)
    write_image(tmp_path / "masks/a.png", np.tile(np.arange(640) < 300, (640, 1)).astype(np.uint8))
    (half,) = image_labels(tmp_path, replace(truth, visible=(0.5,)), [scissors], keypoints)
    right = clear.pixels[:, 0] > 300
    assert (clear.visibility[right] == 2).any()
    assert half.visibility.tolist() == np.where(right, 1, clear.visibility).tolist()


def instances(dataset):
    return [each for line in truth_lines(dataset, "train") for each in line["instances"]]


def test_canonical_labels_go_by_the_face_that_is_up_and_plain_ones_do_not(dataset, smoke):
    pairs = {(each["twin"], np.array(each["R"])[:, 2] @ each["t_mm"] > 0) for each in instances(dataset)}
    assert pairs in ({(0, True), (1, False)}, {(0, False), (1, True)})
    plain = api.dataset("scissors", **smoke | {"set": smoke["set"] | {"dataset.symmetry": "ignore"}}).dataset
    assert {each["twin"] for each in instances(plain)} == {0}
    assert {each["twin"] for each in instances(dataset)} == {0, 1}


def test_a_keypoint_outside_the_frame_is_written_as_zeros(tmp_path):
    label = Label(0, np.array([[-0.5, -0.5], [99.5, 49.5]]), np.array([[-20, 5], [49.5, 24.5]]), np.array([0, 2]))
    yolo.write_labels(tmp_path, Truth("images/val/a.png", Camera.centred((100, 50), 40), (), (), ()), [label])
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
print([sum(item["keypoints"].shape[1:] == (15, 3) for item in each) for each in sets])
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8", check=True)
    assert output.stdout.splitlines()[-1] == str(list(COUNTS.values()))


def test_another_count_or_detector_renders_nothing_and_shares_the_images(dataset, smoke):
    before = set((smoke["out"] / "renders").iterdir())
    other = api.dataset("scissors", nkp=7, detector="orb", **smoke).dataset
    assert set((smoke["out"] / "renders").iterdir()) == before
    assert (other / "images/train/000003.png").samefile(dataset / "images/train/000003.png")
    assert np.loadtxt(other / "labels/train/000003.txt").shape[-1] == 5 + 3 * 7


def test_keypoints_from_a_later_release_are_refused(tmp_path):
    (tmp_path / "keypoints.json").write_text('{"format": 2}')
    with pytest.raises(InputError, match="upgrade"):
        read_keypoints(tmp_path / "keypoints.json")
