from dataclasses import replace

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from surgikey import api
from surgikey.errors import InputError
from surgikey.geometry.description_file import BUNDLED
from surgikey.geometry.instrument import Instrument
from surgikey.geometry.symmetry import find_symmetry
from surgikey.keypoints.keypoint_set import Keypoints
from surgikey.keypoints.twins import with_symmetry


def box(extents, centre=(0, 0, 0)):
    return trimesh.creation.box(extents).apply_translation(centre)


def instrument(*meshes):
    mesh = trimesh.util.concatenate(meshes)
    return Instrument("made", np.array(mesh.vertices), np.array(mesh.faces), np.zeros(len(mesh.faces), int))


def marked(tool, points_mm):
    count = len(points_mm)
    plain = Keypoints("made", np.array(points_mm, float), np.zeros(count, int), np.ones(count))
    return with_symmetry(plain, tool, find_symmetry(tool))


BAR = box([150, 8, 4])
SHAPES = {
    "T": ([BAR, box([12, 60, 4], [-69, 0, 0])], [0]),
    "U": ([BAR, box([12, 40, 4], [-69, 20, 0]), box([12, 40, 4], [69, 20, 0])], [1]),
    "Z": ([BAR, box([12, 40, 4], [-69, 20, 0]), box([12, 40, 4], [69, -20, 0])], [2]),
    "L": ([BAR, box([12, 50, 4], [-69, 25, 0])], []),
    "strip": ([box([300, 6, 1])], [0, 1, 2]),
}


@pytest.mark.parametrize("name", SHAPES)
@settings(max_examples=3)
@given(seed=st.integers(0, 1000))
def test_half_turns_are_found_about_each_axis_in_any_pose(name, seed):
    meshes, expected = SHAPES[name]
    tool, turn = instrument(*meshes), Rotation.random(rng=seed).as_matrix()
    symmetry = find_symmetry(replace(tool, vertices_mm=tool.vertices_mm @ turn.T + [500, -40, seed]))
    assert symmetry.kind == ("half_turn" if expected else "none")
    directions = np.reshape([axis.direction for axis in symmetry.axes], (-1, 3))
    assert np.abs(directions @ turn) == pytest.approx(np.eye(3)[expected], abs=0.01)


def test_a_round_shaft_has_its_keypoints_on_the_axis_and_no_twins():
    shaft = trimesh.creation.cylinder(2.5, 300, sections=24).apply_translation([10, 20, 0])
    keypoints = marked(instrument(shaft, box([4, 1, 8], [13, 20, 150])), [[12.5, 20, -90], [10, 17.5, 40]])
    assert (keypoints.symmetry, keypoints.twins) == ("continuous", ())
    assert keypoints.points_mm == pytest.approx(np.array([[10, 20, -90], [10, 20, 40]]), abs=0.02)


def test_a_curved_tip_is_its_own_twin_and_does_not_tilt_the_axis():
    jaw = box([150, 3, 3]).subdivide_to_size(3)
    jaw.vertices[:, 2] += np.maximum(jaw.vertices[:, 0] - 50, 0) ** 2 / 62.5
    tool = instrument(jaw, box([30, 70, 3], [-60, 0, 0]))
    tip, handle = marked(tool, [[75, 0, 10], [-60, 30, 1.5]]).twins[0].points_mm
    assert tip == pytest.approx([75, 0, 10], abs=0.7)
    assert handle == pytest.approx([-60, -30, -1.5], abs=0.05)


def test_the_bundled_instruments():
    kinds = {name: api.inspect(name).symmetry for name in BUNDLED}
    assert kinds == dict.fromkeys(BUNDLED, "half_turn") | {"retractor": "none"}


@pytest.mark.parametrize(
    ("shape", "word", "kind", "axes"),
    [("T", "none", "none", 0), ("L", "Half turn", "half_turn", 1), ("T", "continuous", "continuous", 1)],
)
def test_a_description_overrides_what_is_found(tmp_path, shape, word, kind, axes):
    instrument(*SHAPES[shape][0]).mesh.export(tmp_path / "tool.stl")
    (tmp_path / "tool.yaml").write_text(f"mesh: tool.stl\nsymmetry: {word}\n")
    found = api.inspect(tmp_path / "tool.yaml")
    assert (found.symmetry, len(found.symmetry_axes)) == (kind, axes)


def test_an_unknown_symmetry_is_refused(tmp_path):
    (tmp_path / "tool.yaml").write_text("mesh: tool.stl\nsymmetry: mirror\n")
    with pytest.raises(InputError, match=r"symmetry.*half_turn"):
        api.inspect(tmp_path / "tool.yaml")


@pytest.mark.parametrize(
    ("mesh", "kind"),
    [
        ("surgeonet/Chir.obj", "half_turn"),
        ("surgeonet/KlemmeOverholt.obj", "half_turn"),
        ("surgeonet/Wundhaken.obj", "none"),
        ("sofa_env/dissection_electrode.stl", "continuous"),
    ],
)
def test_other_peoples_meshes(outside_data, mesh, kind):
    assert api.inspect(outside_data / "meshes" / mesh).symmetry == kind
