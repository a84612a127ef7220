from dataclasses import replace

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from surgikey.config import CameraSettings
from surgikey.geometry.camera import Camera, Lens
from surgikey.geometry.fit import Clues, fit
from surgikey.geometry.instance import Instance
from surgikey.geometry.instrument import Instrument
from surgikey.geometry.outline import Creases
from surgikey.geometry.rays import cast
from surgikey.geometry.view import ViewTable
from surgikey.scenes.brief import Brief
from surgikey.scenes.sampling import dataset_scene

SIZE = (640, 480)
LENS = Lens(1.6, 0.0)
"""Trusted, and wrong for most of these scenes."""


@pytest.fixture(scope="module")
def landmarks(scissors):
    points_mm, faces = trimesh.sample.sample_surface(scissors.mesh, 40, seed=1)
    return points_mm, scissors.face_parts[faces]


@pytest.fixture(scope="module")
def table(scissors, landmarks):
    return ViewTable(scissors, *landmarks)


def sight(scissors, index, hinge_deg):
    lens = (*[700 + index % 900] * 2, *(np.array(SIZE) - 1) / 2)
    scene = dataset_scene(Brief((scissors,), "fixed", SIZE, camera=CameraSettings(intrinsics=lens)), "test", index)
    return scene.camera, replace(scene.instances[0], hinge_deg=hinge_deg)


def best_fit(table, landmarks, pixels):
    count = len(pixels)
    doubled = (each.repeat(2, axis=0) for each in landmarks)
    clues = Clues(*doubled, np.tile(np.eye(2), (count, 1)), pixels.ravel(), np.full(2 * count, 0.05))
    fits = [fit(view, clues, LENS, SIZE, 12) for _, view in table.guesses(pixels, np.ones(count), LENS, SIZE)]
    return min(fits, key=lambda each: np.median(np.abs(clues.misfits_px(each.view))))


@given(index=st.integers(0, 1000), hinge_deg=st.floats(0, 35))
def test_pose_and_hinge_are_recovered_without_the_lens_despite_wrong_points(
    scissors, landmarks, table, index, hinge_deg
):
    camera, instance = sight(scissors, index, hinge_deg)
    true = camera.project(instance.place(*landmarks))
    view = best_fit(table, landmarks, true + 15 * (np.arange(40) < 3)[:, None]).view
    assert view.project(*landmarks) == pytest.approx(true, abs=0.05)
    assert view.hinge_deg == pytest.approx(hinge_deg, abs=0.1)
    assert view.camera(SIZE).project(view.instance.place(*landmarks)) == pytest.approx(view.project(*landmarks))


def test_the_stated_uncertainty_is_the_scatter_of_repeated_fits(scissors, landmarks, table):
    camera, instance = sight(scissors, 3, 20)
    true, rng = camera.project(instance.place(*landmarks)), np.random.default_rng(0)
    fits = [best_fit(table, landmarks, true + rng.normal(0, 0.05, true.shape)) for _ in range(60)]
    scatter = np.linalg.norm(np.std([each.view.project(*landmarks) for each in fits], axis=0), axis=1)
    assert fits[0].sigmas_px(*landmarks) == pytest.approx(scatter, rel=0.3)


@pytest.mark.parametrize("flipped", [False, True])
def test_a_spheres_outline_is_its_known_circle_whatever_the_winding(flipped):
    ball = trimesh.creation.icosphere(4, 50)
    faces = np.array(ball.faces)
    faces[::2] = faces[::2, ::-1] if flipped else faces[::2]
    tool = Instrument("ball", np.array(ball.vertices), faces, np.zeros(len(faces), int))
    camera = Camera.centred(SIZE, 40)
    outline = Creases.of(tool).outline(camera, Instance(tool, np.eye(3), np.array([0, 0, 300.0])), 50)
    arms = outline.pixels - camera.K[:2, 2]
    radius = camera.K[0, 0] * 50 / np.sqrt(300**2 - 50**2)
    assert np.linalg.norm(arms, axis=1) == pytest.approx(np.full(50, radius), abs=0.4)
    assert np.median((outline.normals * arms).sum(axis=1)) / radius > 0.99


def test_an_open_hinges_outline_has_the_instrument_on_one_side_only(scissors):
    camera, instance = sight(scissors, 5, 30)
    outline = Creases.of(scissors).outline(camera, instance, 200)
    inside, outside = (
        cast([instance], camera.rays(outline.pixels + step * outline.normals)).instance == 0 for step in (-0.3, 0.3)
    )
    assert len(inside) > 150 and inside.mean() > 0.97 and outside.mean() < 0.05
