import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from surgikey.config import load_settings
from surgikey.geometry.visibility import visible_share
from surgikey.scenes.brief import Brief
from surgikey.scenes.sampling import dataset_scene, feature_scene

sizes = st.tuples(st.integers(32, 4096), st.integers(32, 4096))


@given(sizes, st.integers(0, 2**31 - 1), st.integers(0, 10**6))
def test_a_fixed_scenes_instrument_is_whole_in_the_frame_above_the_ground_and_within_limits(
    scissors, size, seed, index
):
    scene = dataset_scene(Brief((scissors,), "fixed", size, seed), "train", index)
    (instance,) = scene.instances
    vertices = scissors.vertices_mm @ instance.R.T + instance.t_mm
    assert scene.camera.contains(scene.camera.project(vertices)).all()
    assert abs(instance.R[2, 2]) >= np.cos(np.radians(45.5))
    depth_mm = (instance.R @ scissors.centre_mm + instance.t_mm)[2]
    assert 0.5 <= scene.camera.K[0, 0] * scissors.length_mm / depth_mm / min(size) <= 0.75
    heights = np.c_[vertices, np.ones(len(vertices))] @ np.linalg.inv(scene.ground_to_camera)[2]
    assert 0 < heights.min() < 0.002


def test_both_faces_and_all_headings_come_up(scissors):
    turns = np.array(
        [dataset_scene(Brief((scissors,), "fixed", (640, 640)), "train", i).instances[0].R for i in range(200)]
    )
    assert 0.4 < np.mean(turns[:, 2, 2] > 0) < 0.6
    assert np.histogram(np.arctan2(turns[:, 1, 1], turns[:, 0, 1]), 8, (-np.pi, np.pi))[0].min() > 10


def test_a_fixed_scene_changes_only_the_pose_and_splits_share_none(scissors):
    keys = [(seed, split, index) for seed in (0, 1) for split in ("train", "val", "test") for index in range(5)]
    fixed, varied = (
        [dataset_scene(Brief((scissors,), kind, (64, 64), seed), *rest) for seed, *rest in keys]
        for kind in ("fixed", "varied")
    )
    assert len({(scene.look, scene.camera.K.tobytes()) for scene in fixed}) == 1
    assert len({scene.look for scene in varied}) == len(keys)
    assert len({scene.instances[0].R.tobytes() for scene in fixed}) == len(keys)


def test_feature_views_repeat_ten_poses_of_both_faces_under_each_configuration(scissors):
    scenes = [feature_scene(scissors, 10, (640, 640), 0, index) for index in range(20)]
    turns = np.array([scene.instances[0].R for scene in scenes])
    assert turns[:10] == pytest.approx(turns[10:])
    assert len({turn.tobytes() for turn in turns}) == 10
    assert np.sum(turns[:10, 2, 2] > 0) == 5
    assert len({scene.look for scene in scenes[:10]}) == 1 and scenes[0].look != scenes[10].look


@given(st.integers(0, 1000), st.sampled_from(["fixed", "varied"]), st.sampled_from([None, [150, 1500]]))
def test_a_stereo_dataset_has_one_lens_and_both_cameras_see_each_instrument(scissors, index, kind, distance_mm):
    settings = load_settings(
        "default", {"dataset.stereo": "yes", "scene.kind": kind, "camera.distance_mm": distance_mm}
    )
    brief = Brief.of((scissors,), settings)
    assert brief.rig.baseline_mm == pytest.approx(brief.working_distance_mm / 5)
    for scene in dataset_scene(brief, "test", index).seen_by(brief.rig):
        assert np.allclose(scene.camera.K, brief.rig.cameras[0].K)
        least = 1 if kind == "fixed" and not distance_mm else 0.3
        assert all(visible_share(scene.camera, scene.bodies, n) >= least for n in range(len(scene.instances)))
