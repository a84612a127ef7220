import json

import cv2
import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

from surgikey import api
from surgikey.errors import InputError
from surgikey.geometry.description_file import BUNDLED
from surgikey.geometry.surface import sample_surface
from surgikey.keypoints.baselines import at_random, evenly_spread
from surgikey.keypoints.detectors import shi_tomasi

NAMED = {"tip": [0.5, 45, 0], "left ring": [-14, -78, 0], "right ring": [14, -78, 0], "7": [0, 0, 2]}


@pytest.fixture(scope="module")
def surface(scissors):
    return sample_surface(scissors)


@given(st.integers(4, 100))
def test_evenly_spread_points_leave_no_gap_wider_than_their_spacing(surface, count):
    points_mm = evenly_spread(surface, count, "a", np.eye(3)).points_mm
    assert KDTree(points_mm).query(surface.points_mm)[0].max() <= pdist(points_mm).min() + 1e-9


def test_random_points_follow_the_seed(surface):
    first, again, other = (at_random(surface, 9, "a", np.eye(3), seed).points_mm for seed in (0, 0, 1))
    assert np.array_equal(first, again) and not np.array_equal(first, other) and pdist(first).min() > 0


def test_shi_tomasi_finds_the_corners_under_the_mask():
    grey, mask = np.zeros((80, 80), np.uint8), np.zeros((80, 80), np.uint8)
    cv2.rectangle(grey, (20, 25), (60, 55), 255, cv2.FILLED)
    mask[:, :40] = 255
    assert np.array(sorted(shi_tomasi(grey, mask).tolist())) == pytest.approx(np.array([[20, 25], [20, 55]]), abs=1)


@pytest.mark.parametrize("detector", ["fps", "random"])
def test_a_baseline_renders_nothing(detector, tmp_path):
    result = api.keypoints("scissors", nkp=9, detector=detector, out=tmp_path, device="cpu")
    entry = json.loads(result.keypoints.read_text())["instruments"][0]
    assert np.shape(entry["twins_mm"]) == (1, 9, 3) and result.featureless == []
    assert not (tmp_path / "renders").exists()


def describe(folder, named):
    description = yaml.safe_load(BUNDLED["scissors"].read_text())
    description |= {"mesh": str(BUNDLED["scissors"].with_suffix(".obj")), "keypoints": named}
    (folder / "scissors.yaml").write_text(yaml.safe_dump(description, sort_keys=False))
    return folder / "scissors.yaml"


def test_named_points_keep_their_places_order_and_names(tmp_path, smoke):
    folder = api.dataset(describe(tmp_path, NAMED), detector="manual", **smoke).dataset
    entry = json.loads((folder / "keypoints.json").read_text())["instruments"][0]
    assert dict(zip(entry["point_names"], entry["points_mm"], strict=True)) == NAMED
    assert yaml.safe_load((folder / "data.yaml").read_text())["kpt_names"] == {0: list(NAMED)}
    assert entry["parts"][1] != entry["parts"][2] == entry["twin_parts"][0][1]
    assert entry["twins_mm"][0][1] == pytest.approx(NAMED["right ring"], abs=0.6)
    moved = api.keypoints(describe(tmp_path, NAMED | {"7": [0, 1, 2]}), detector="manual", **smoke).keypoints
    assert json.loads(moved.read_text())["instruments"][0]["points_mm"][3] == [0, 1, 2]


def test_named_points_are_in_the_files_own_unit(tmp_path, scissors):
    scissors.mesh.copy().apply_scale(0.1).export(tmp_path / "a.ply")
    named = {name: [value / 10 for value in point] for name, point in NAMED.items()}
    (tmp_path / "a.yaml").write_text(str({"mesh": "a.ply", "units": "cm", "keypoints": named}))
    path = api.keypoints(tmp_path / "a.yaml", detector="manual", out=tmp_path, device="cpu").keypoints
    points_mm = json.loads(path.read_text())["instruments"][0]["points_mm"]
    assert np.allclose(points_mm, list(NAMED.values()))


def test_a_point_far_from_the_mesh_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"keypoints\.tip is 486 mm from the mesh"):
        api.keypoints(describe(tmp_path, NAMED | {"tip": [0, 540, 0]}), detector="manual", out=tmp_path)
