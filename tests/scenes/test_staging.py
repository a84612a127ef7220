import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from surgikey import api
from surgikey.config import CameraSettings
from surgikey.errors import InputError
from surgikey.geometry.description import load_instrument
from surgikey.geometry.visibility import visible_share
from surgikey.scenes.brief import Brief
from surgikey.scenes.props import other_tools
from surgikey.scenes.sampling import dataset_scene


@pytest.fixture(scope="module")
def pair(scissors):
    return scissors, load_instrument("tweezers")


@given(st.tuples(st.integers(32, 4096), st.integers(32, 4096)), st.integers(0, 2**31 - 1), st.integers(0, 10**6))
def test_every_instance_is_above_the_ground_and_can_be_made_out(pair, size, seed, index):
    scene = dataset_scene(Brief(pair, "varied", size, seed), "train", index)
    for number, instance in enumerate(scene.instances):
        hull = instance.hull_mm()
        assert (np.c_[hull, np.ones(len(hull))] @ np.linalg.inv(scene.ground_to_camera)[2]).min() > 0
        assert hull[:, 2].min() > 0 and visible_share(scene.camera, scene.bodies, number) >= 0.4
        assert 0 <= instance.hinge_deg <= (35 if instance.instrument is pair[0] else 0)


def test_scenes_vary_in_every_way(pair):
    scenes = [dataset_scene(Brief(pair, "varied", (640, 480)), "train", index) for index in range(120)]
    sightings = [(scene.camera, each) for scene in scenes for each in scene.instances]
    assert {scene.look.ground.kind for scene in scenes} == {"drape", "paper", "tray", "tissue", "bench"}
    assert {prop.material for scene in scenes for prop in scene.props} == {"steel", "glove", "gauze"}
    assert {len(scene.instances) for scene in scenes} == {0, 1, 2, 3}
    assert 0.4 < np.mean([each.instrument is pair[0] for _, each in sightings]) < 0.6
    assert (
        0.05 < np.mean([not camera.contains(camera.project(each.hull_mm())).all() for camera, each in sightings]) < 0.6
    )
    lengths_px = [np.linalg.norm(np.diff(camera.project(each.ends_mm()), axis=0)) for camera, each in sightings]
    assert min(lengths_px) < 170 and max(lengths_px) > 420
    angles = [each.hinge_deg for _, each in sightings if each.instrument is pair[0]]
    assert np.histogram(angles, 5, (0, 35))[0].min() > 2


@pytest.mark.parametrize("kind", ["fixed", "varied"])
def test_the_users_camera_and_distance_are_kept(scissors, kind):
    camera = CameraSettings(intrinsics=(900, 901, 330, 232), distance_mm=(400, 500))
    for index in range(10):
        scene = dataset_scene(Brief((scissors,), kind, (640, 480), camera=camera), "train", index)
        assert scene.camera.K.tolist() == [[900, 0, 330], [0, 901, 232], [0, 0, 1]]
        depth_mm = scene.ground_to_camera[2, 3] if kind == "varied" else scene.instances[0].ends_mm()[:, 2].mean()
        assert 400 <= depth_mm <= 500


def test_an_instrument_is_never_its_own_distractor(pair):
    for classes in (pair[:1], pair[1:], pair):
        counts = {len(tool.faces) for tool in other_tools(classes, 145)}
        assert [len(each.faces) in counts for each in pair] == [each not in classes for each in pair]


@pytest.mark.parametrize(
    ("instruments", "changes", "cause"),
    [
        (["scissors"], {"camera.intrinsics": [1400, 1400, 960, 540]}, "dataset.size"),
        (["scissors"], {"camera.intrinsics": [8, 8, 64, 64]}, "in pixels"),
        (["scissors"], {"camera.distance_mm": 0.4}, "millimetres"),
        (["scissors"], {"scene.backgrounds": "nowhere"}, "nowhere does not exist"),
        (["scissors"], {"scene.hdris": __file__}, r"\.hdr"),
        (["scissors", "Scissors"], {}, "two instruments are called"),
        (["scissors", "tweezers", "retractor"], {}, "3 or more"),
    ],
)
def test_a_mistake_is_named_before_anything_is_made(tmp_path, instruments, changes, cause):
    with pytest.raises(InputError, match=cause):
        api.dataset(*instruments, config="smoke", set=changes, out=tmp_path)
    assert not any(tmp_path.iterdir())
