import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from surgikey.errors import InputError
from surgikey.geometry.description import load_instrument
from surgikey.geometry.description_file import BUNDLED
from surgikey.geometry.instrument import Instrument
from surgikey.meshes import model

HINGE = "hinge: {parts: [%s], point: [0, 0, 0], axis: [0, 0, %d], range_deg: [0, 35]}"


def bar(length):
    return trimesh.creation.box(np.array([1, 0.1, 0.02]) * length)


@pytest.mark.parametrize(
    ("name", "length_mm", "flat"),
    [
        ("tweezers", 145, False),
        ("scissors", 145, True),
        ("retractor", 160, False),
        ("artery_clamp", 140, True),
        ("towel_clamp", 110, True),
    ],
)
def test_bundled_instruments_are_closed_solids_of_true_size_made_by_their_code(name, length_mm, flat):
    instrument = load_instrument(name)
    assert instrument.length_mm == pytest.approx(length_mm, abs=1)
    assert instrument.is_flat == flat
    assert all(part.is_volume and part.body_count == 1 for part in instrument.part_meshes)
    volumes = [solid.volume() for solid in getattr(model, name)().values()]
    assert [part.volume for part in instrument.part_meshes] == pytest.approx(volumes, rel=1e-4)
    assert instrument.tip_mm[1] == pytest.approx(instrument.vertices_mm[:, 1].max(), abs=0.5)


@pytest.mark.parametrize("file_name", ["a.stl", "a.obj", "a.ply", "a.glb", "é b.STL", "B.OBJ"])
@pytest.mark.parametrize("length", [150, 0.15])
def test_each_format_reads_alike_in_millimetres_or_metres(tmp_path, file_name, length):
    mesh = bar(length).apply_transform(trimesh.transformations.euler_matrix(0.3, 1.1, 2.0))
    mesh.apply_translation([2 * length, 0, 0]).export(tmp_path / file_name)
    instrument = load_instrument(tmp_path / file_name)
    assert instrument.length_mm == pytest.approx(150, abs=0.01)
    assert instrument.centre_mm == pytest.approx([300, 0, 0], abs=0.01)
    assert len(instrument.vertices_mm) == 8


def test_text_files_saved_on_windows_read_the_same(tmp_path):
    for suffix, text in (("obj", bar(150).export(file_type="obj")), ("stl", bar(150).export(file_type="stl_ascii"))):
        lines = [line for line in text.splitlines() if line and not line.startswith("#")]
        (tmp_path / f"a.{suffix}").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
        assert load_instrument(tmp_path / f"a.{suffix}").mesh.volume == pytest.approx(150 * 15 * 3)


def test_glb_node_transforms_are_applied(tmp_path):
    scene = trimesh.Scene()
    scene.add_geometry(bar(1), transform=np.diag([0.04, 0.04, 0.04, 1]))
    scene.export(tmp_path / "a.glb")
    assert load_instrument(tmp_path / "a.glb").length_mm == pytest.approx(40, abs=0.01)


@pytest.mark.parametrize("length", [15, 6, 2, 1, 45, 5000])
def test_a_size_that_leaves_a_doubt_asks_for_units(tmp_path, length):
    bar(length).export(tmp_path / "a.stl")
    with pytest.raises(InputError, match="--set units="):
        load_instrument(tmp_path / "a.stl")


def test_units_come_from_the_setting_or_the_description(tmp_path):
    bar(6).export(tmp_path / "a.stl")
    (tmp_path / "a.yaml").write_text("mesh: a.stl\nunits: Inches\ntip: [3, 0, 0]")
    assert load_instrument(tmp_path / "a.stl", "cm").length_mm == pytest.approx(60)
    assert load_instrument(tmp_path / "a.yaml").tip_mm == pytest.approx([76.2, 0, 0])
    with pytest.raises(InputError, match="contradicts"):
        load_instrument(tmp_path / "a.yaml", "cm")
    with pytest.raises(InputError, match="6000 mm long"):
        load_instrument(tmp_path / "a.stl", "m")


@pytest.mark.parametrize("suffix", ["stl", "obj", "ply", "glb"])
@pytest.mark.parametrize("content", [b"", b"no mesh at all", bytes(range(256))])
def test_unreadable_meshes_are_named(tmp_path, suffix, content):
    (tmp_path / f"bad.{suffix}").write_bytes(content)
    with pytest.raises(InputError, match=f"bad.{suffix}"):
        load_instrument(tmp_path / f"bad.{suffix}")


@pytest.mark.parametrize("suffix", ["stl", "ply", "glb"])
def test_a_binary_file_cut_short_is_refused(tmp_path, scissors, suffix):
    whole = scissors.mesh.export(file_type=suffix)
    (tmp_path / f"cut.{suffix}").write_bytes(whole[: len(whole) * 9 // 10])
    with pytest.raises(InputError, match=f"cut.{suffix}"):
        load_instrument(tmp_path / f"cut.{suffix}")


@pytest.mark.parametrize("parts", ["Left, Right", "Right, Left"])
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("name", ["scissors", "artery_clamp"])
def test_a_positive_angle_opens_the_hinge_however_it_is_described(tmp_path, name, parts, sign):
    (tmp_path / "a.yaml").write_text(f"mesh: {BUNDLED[name].with_suffix('.obj')}\n" + HINGE % (parts, sign))
    instrument = load_instrument(tmp_path / "a.yaml")
    halves = np.array([0, 1])
    tips = instrument.opened(np.array([[0, 30, 0]] * 2), halves, 20)
    assert np.linalg.norm(tips[0] - tips[1]) == pytest.approx(2 * 30 * np.sin(np.radians(10)))
    rings = np.array([part.vertices[part.vertices[:, 1].argmin()] for part in instrument.part_meshes])
    assert np.ptp(instrument.opened(rings, halves, 5)[:, 0]) > np.ptp(rings[:, 0])


def test_a_hinge_part_that_is_not_in_the_mesh_is_named(tmp_path):
    (tmp_path / "a.yaml").write_text(f"mesh: {BUNDLED['scissors'].with_suffix('.obj')}\n" + HINGE % ("Left, Rihgt", 1))
    with pytest.raises(InputError, match=r"'Rihgt'.*'Right'"):
        load_instrument(tmp_path / "a.yaml")


@given(st.integers(0, 2**31))
def test_length_and_axes_follow_the_mesh_into_any_orientation(scissors, seed):
    rotation = Rotation.random(random_state=seed).as_matrix()
    turned = Instrument("a", scissors.vertices_mm @ rotation.T + 1e4, scissors.faces, scissors.face_parts)
    assert turned.length_mm == pytest.approx(scissors.length_mm)
    assert turned.axes[0] == pytest.approx(rotation[:, 1], abs=0.01)
    assert np.linalg.det(turned.axes) == pytest.approx(1)


@pytest.mark.parametrize(
    ("path", "length_mm"),
    [
        ("surgeonet/Chir.obj", 148.8),
        ("squint2/dressing_forceps.obj", 181),
        ("sofa_env/dissection_electrode.stl", 364.5),
    ],
)
def test_other_peoples_meshes_have_their_published_lengths(outside_data, path, length_mm):
    assert load_instrument(outside_data / "meshes" / path).length_mm == pytest.approx(length_mm, abs=0.1)


def test_a_description_reads_alike_as_it_is_typed_on_windows(tmp_path):
    (tmp_path / "My Meshes").mkdir()
    bar(150).export(tmp_path / "My Meshes/A.stl")
    text = "Mesh: My Meshes\\A.stl\r\n\r\nTIP: [74,5; 0; 1e-3]\r\nSymmetry: Half turn\r\n"
    text += "Keypoints:\r\n  Left Ring: 1; 2; 0,5"
    (tmp_path / "a.YML").write_bytes(text.encode("utf-8-sig"))
    found = load_instrument(tmp_path / "a.YML")
    assert found.tip_mm.tolist() == [74.5, 0, 0.001] and found.named_mm["Left Ring"].tolist() == [1, 2, 0.5]
