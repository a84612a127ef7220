from dataclasses import replace

import cv2
import numpy as np
import OpenEXR
import pytest
from hypothesis import given
from hypothesis import strategies as st

from surgikey.config import load_settings
from surgikey.errors import InputError
from surgikey.media import read_hdri
from surgikey.render.backdrop import paint_backdrop
from surgikey.render.sensor import develop
from surgikey.scenes.brief import Brief
from surgikey.scenes.staging import bare_scene


@given(st.tuples(st.integers(32, 300), st.integers(32, 300)), st.integers(0, 10**6))
def test_any_ground_is_finite_and_the_same_each_time(scissors, size, seed):
    scene = bare_scene(Brief((scissors,), "varied", size), np.random.default_rng(seed))
    albedo = paint_backdrop(scene).albedo
    assert albedo.shape == (*size[::-1], 3) and np.isfinite(albedo).all() and albedo.min() >= 0 and albedo.std() > 0
    assert np.array_equal(albedo, paint_backdrop(scene).albedo)


def test_the_users_photographs_become_grounds_in_their_own_colours(scissors, tmp_path):
    (tmp_path / "my photos").mkdir()
    photo = tmp_path / "my photos" / "a.PNG"
    cv2.imwrite(photo, np.full((50, 900, 3), (30, 120, 220), np.uint8))
    (tmp_path / "lab.yaml").write_text("scene: {backgrounds: my photos}\ndataset: {size: 64}")
    brief = Brief.of((scissors,), load_settings(tmp_path / "lab.yaml"))
    scenes = [bare_scene(brief, np.random.default_rng(seed)) for seed in range(40)]
    mine = [scene for scene in scenes if scene.look.ground.photo]
    assert 8 < len(mine) < 24 and np.abs(develop(paint_backdrop(mine[0]).albedo) - [30.0, 120, 220]).max() <= 1
    before = brief.fingerprint()
    assert before != replace(brief, backgrounds=()).fingerprint()
    photo.write_text("damaged")
    with pytest.raises(InputError, match=r"a\.PNG"):
        brief.fingerprint()


def test_both_kinds_of_hdri_give_the_same_light(tmp_path):
    light = np.random.default_rng(0).uniform(2, 8, (16, 32, 3)).astype(np.float32) * np.float32([1, 0.7, 0.5])
    cv2.imwrite(tmp_path / "a.hdr", light[..., ::-1])
    OpenEXR.File({}, {"RGB": light}).write(str(tmp_path / "a.exr"))
    for name in ("a.hdr", "a.exr"):
        assert read_hdri(tmp_path / name) == pytest.approx(light, abs=0.05)
    cv2.imwrite(tmp_path / "square.hdr", light[:, :16])
    with pytest.raises(InputError, match="equirectangular"):
        read_hdri(tmp_path / "square.hdr")


@pytest.mark.parametrize("seed", range(4))
def test_both_cameras_of_a_pair_see_the_same_ground(scissors, seed):
    brief = Brief((scissors,), "varied", (240, 240), stereo=True).with_one_lens()
    views = bare_scene(brief, np.random.default_rng(seed)).seen_by(brief.rig)
    places = np.c_[np.random.default_rng(0).uniform(-0.25, 0.25, (300, 2)), np.zeros(300), np.ones(300)]
    shades = []
    for scene in views:
        pixels = scene.camera.project(places @ scene.ground_to_camera[:3].T).astype(np.float32)[None]
        shades.append(
            cv2.remap(cv2.blur(paint_backdrop(scene).albedo, (3, 3)), pixels, None, cv2.INTER_LINEAR)[0, :, 1]
        )
    assert np.corrcoef(shades)[0, 1] > 0.95
