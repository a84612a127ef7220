import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from surgikey import api
from surgikey.geometry.description import load_instrument
from surgikey.geometry.description_file import BUNDLED


@pytest.mark.parametrize(
    ("name", "open_deg"), [("scissors", 0), ("scissors", 20), ("artery_clamp", 12), ("towel_clamp", 0)]
)
def test_the_hinge_of_an_stl_is_found_in_any_pose(tmp_path, name, open_deg):
    described, turn, shift = load_instrument(name), Rotation.random(random_state=len(name) + open_deg), [40, -7, 90]
    corners = described.opened(described.mesh.triangles.reshape(-1, 3), described.face_parts.repeat(3), open_deg)
    trimesh.Trimesh(turn.apply(corners.copy()) + shift, np.arange(len(corners)).reshape(-1, 3)).export(
        tmp_path / "a.stl"
    )
    found = api.inspect(tmp_path / "a.stl")
    assert found.hinge_proposed and found.hinge["point_mm"] == pytest.approx(shift, abs=1)
    assert abs(found.hinge["axis"] @ turn.apply([0, 0, 1])) > 0.999
    assert found.hinge["range_deg"] == pytest.approx([-open_deg, 30 - open_deg], abs=2)
    instrument = load_instrument(tmp_path / "a.stl")
    corners = instrument.mesh.triangles.reshape(-1, 3), instrument.face_parts.repeat(3)
    shut, wide = (np.ptp(instrument.opened(*corners, each) @ instrument.axes[1]) for each in instrument.hinge.range_deg)
    assert wide > shut + 15


def test_rigid_things_get_no_hinge(tmp_path):
    plates = [
        trimesh.creation.box([150, 20, 2]).apply_translation(shift) for shift in ([0, 0, 0], [0, 0, 2.1], [0, 22, 0])
    ]
    for name, pieces in {"stacked": plates[:2], "side by side": plates[::2]}.items():
        trimesh.util.concatenate(pieces).export(tmp_path / f"{name}.stl")
    meshes = [BUNDLED[name].with_suffix(".obj") for name in ("tweezers", "retractor")]
    assert [load_instrument(path).hinge for path in (*meshes, *tmp_path.iterdir())] == [None] * 4


@pytest.mark.parametrize("word", ["none", "null", "false"])
def test_a_description_can_deny_the_hinge(tmp_path, word):
    (tmp_path / "a.yaml").write_text(f"mesh: {BUNDLED['scissors'].with_suffix('.obj')}\nhinge: {word}")
    assert load_instrument(tmp_path / "a.yaml").hinge is None


@pytest.mark.parametrize("name", ["Chir", "KlemmeOverholt"])
def test_other_peoples_hinges_are_at_their_origin(outside_data, name):
    hinge = load_instrument(outside_data / f"meshes/surgeonet/{name}.obj").hinge
    assert hinge.point_mm == pytest.approx([0, 0, 0], abs=1) and abs(hinge.axis[1]) > 0.999
