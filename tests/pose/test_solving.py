from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from surgikey.geometry.camera import Camera
from surgikey.geometry.description import load_instrument
from surgikey.geometry.description_file import BUNDLED
from surgikey.geometry.fit import Clues
from surgikey.geometry.instance import Instance
from surgikey.geometry.rig import Rig
from surgikey.keypoints.keypoint_set import read_keypoints
from surgikey.models.picture import Picture
from surgikey.models.prediction import Detection
from surgikey.pose.fit import PoseFit, fit_pose, step_between, stepped
from surgikey.pose.keypoint_solver import KeypointSolver
from surgikey.pose.scoring import score_poses, summarise_poses
from surgikey.pose.shot import Shot
from surgikey.pose.smoothing import Smoother
from surgikey.pose.twins import look_alikes

RIG = Rig.converging(Camera.centred((640, 640), 35), 80, 400)
SHOT = Shot(RIG, (Picture(np.full((640, 640), 99, np.uint8)),) * 2)
seeds = st.integers(0, 10_000)


@pytest.fixture(scope="module")
def keypoints(dataset):
    return read_keypoints(dataset / "keypoints.json")[0]


def any_pose(instrument, rng):
    R = cv2.Rodrigues(rng.uniform(-1, 1, 3) * [0.5, 0.5, 3])[0] @ instrument.axes
    return Instance(instrument, R, rng.uniform(-40, 40, 3) + np.array([0, 0, 400]), rng.uniform(0, 35))


def seen(instance, labelling, camera):
    """By OpenCV's projection."""
    mount, points_mm = RIG.mounts[camera], instance.place(labelling.points_mm, labelling.parts)
    return cv2.projectPoints(points_mm, mount[:3, :3], mount[:3, 3], RIG.cameras[camera].K, None)[0][:, 0]


def evidence(instance, keypoints, spoil):
    points, count = (keypoints.points_mm.repeat(2, axis=0), keypoints.parts.repeat(2)), len(keypoints.parts)
    places = [spoil(camera, seen(instance, keypoints, camera)).ravel() for camera in (0, 1)]
    directions, sigmas = np.tile(np.eye(2), (count, 1)), np.full(2 * count, 0.1)
    return [(SHOT.eye(camera), Clues(*points, directions, places[camera], sigmas)) for camera in (0, 1)]


@given(seeds)
def test_pose_and_hinge_are_recovered_despite_wrong_points_and_a_calibration_that_is_a_pixel_off(
    scissors, keypoints, seed
):
    rng = np.random.default_rng(seed)
    truth = any_pose(scissors, rng)

    def spoil(camera, pixels):
        pixels[rng.choice(len(pixels), 2)] += rng.uniform(20, 60, 2)
        return pixels + np.array([0, camera])

    start = stepped(truth, rng.uniform(-1, 1, 7) * [0.1, 0.1, 0.1, 5, 5, 20, 8])
    found = fit_pose(start, evidence(truth, keypoints, spoil), 15).instance
    assert np.linalg.norm(found.tip_mm - truth.tip_mm) < 0.15
    assert np.allclose(found.R, truth.R, atol=4e-3) and found.hinge_deg == pytest.approx(truth.hinge_deg, abs=0.05)


def test_the_tip_s_sigma_is_the_scatter_that_noise_gives_it(scissors, keypoints):
    rng = np.random.default_rng(0)
    truth = any_pose(scissors, rng)
    fits = [fit_pose(truth, evidence(truth, keypoints, lambda _, px: rng.normal(px, 0.1)), 4) for _ in range(100)]
    scatter_mm = np.sqrt(np.mean([((each.instance.tip_mm - truth.tip_mm) ** 2).sum() for each in fits]))
    assert np.mean([each.tip_sigma_mm for each in fits]) == pytest.approx(scatter_mm, rel=0.25)


@given(seeds)
def test_keypoints_alone_match_two_instruments_between_views_that_label_different_twins(scissors, keypoints, seed):
    rng = np.random.default_rng(seed)
    true, scores = [any_pose(scissors, rng) for _ in range(2)], np.ones(len(keypoints.parts))
    left, right = (
        [Detection("scissors", 1, seen(each, keypoints.labellings[rng.integers(2)], camera), scores) for each in true]
        for camera in (0, 1)
    )
    solver = KeypointSolver(0, scissors, keypoints)
    found = [each.fit.instance for each in solver.solve(SHOT, [left, right[::-1]])]
    figures = summarise_poses([score_poses(found, true, [1, 1], [keypoints])])
    assert figures["posed"] == 1 and figures["tip_error_p95_mm"] < 1
    assert solver.solve(SHOT, [left[:1], [replace(right[0], pixels=right[0].pixels + np.array([0, 60]))]]) == []


def test_errors_are_up_to_symmetry_and_misses_and_wrong_poses_are_counted(scissors, keypoints):
    truth = Instance(scissors, np.eye(3), np.array([0, 0, 400.0]), 10)
    others = [replace(truth, t_mm=truth.t_mm + shift) for shift in (200, 400, 600)]
    turned = stepped(look_alikes(truth, keypoints)[1], np.array([0, np.radians(2), 0, 3, 0, 0, -1]))
    far_off = replace(others[0], t_mm=others[0].t_mm + np.array([0, 0, 20]))
    score = score_poses([far_off, turned], [truth, *others], [1, 1, 0.9, 0.5], [keypoints])
    assert list(vars(score.answers[0].error).values()) == pytest.approx([3, 2, 1], abs=0.2)
    figures = summarise_poses([score])
    assert (figures["posed"], figures["wrong_poses"]) == pytest.approx((1 / 3, 1 / 2))
    assert score.answers[2].charged_mm == pytest.approx(0.05 * scissors.length_mm)


@pytest.mark.parametrize("name", ["scissors", "tweezers", "artery_clamp"])
def test_a_bare_mesh_s_tip_is_the_one_that_its_description_gives(name):
    bare = load_instrument(BUNDLED[name].with_suffix(".obj"), "mm")
    assert bare.tip_mm is None
    assert bare.pointer_mm == pytest.approx(load_instrument(name).tip_mm, abs=0.6)


def test_smoothing_calms_noise_without_lagging_behind_steady_motion_or_a_jump(scissors):
    rng, sigmas = np.random.default_rng(0), np.array([1e-3, 1e-3, 1e-3, 0.03, 0.03, 0.1, 0.02])
    truth = any_pose(scissors, rng)
    smooth, raw, calm = Smoother(truth), [], []
    for frame in range(200):
        truth = stepped(truth, np.array([0, 0, 0.01, 0.5 + 30 * (frame == 100), 0, 0, 0]))
        measured = stepped(truth, rng.normal(0, sigmas))
        raw.append(step_between(truth, measured) / sigmas)
        calm.append(step_between(truth, smooth(PoseFit(measured, np.diag(sigmas**2), None, None))) / sigmas)
    assert np.std(calm) < 0.75 * np.std(raw)
    assert np.abs(calm).max() < 5
