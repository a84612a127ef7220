import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from surgikey.geometry.description import load_instrument
from surgikey.geometry.repair import repaired
from surgikey.geometry.triangles import Triangles

FAULTS = ("flipped", "inverted", "holes", "doubled", "flat", "specks", "inner")


def spoiled(mesh, faults, rng, inside):
    vertices, faces = np.array(mesh.vertices), np.array(mesh.faces)
    if "holes" in faults:
        faces = faces[rng.random(len(faces)) > 0.01]
    extras = [trimesh.creation.icosphere(1, 0.3).apply_translation(inside)] * ("inner" in faults)
    for place in rng.choice([-1, 1], (5, 3)) * rng.uniform(100, 400, (5, 3)) if "specks" in faults else ():
        extras.append(trimesh.creation.box([0.5] * 3).apply_translation(place))
    for extra in extras:
        vertices, faces = np.r_[vertices, extra.vertices], np.r_[faces, extra.faces + len(vertices)]
    if "doubled" in faults:
        faces = np.r_[faces, faces[rng.random(len(faces)) < 0.1, ::-1]]
    if "flat" in faults:
        faces = np.r_[faces, rng.integers(len(vertices), size=(20, 2))[:, [0, 0, 1]]]
    turned = (rng.random(len(faces)) < 0.5 * ("flipped" in faults)) ^ ("inverted" in faults)
    return trimesh.Trimesh(vertices, np.where(turned[:, None], faces[:, ::-1], faces), process=False)


def mended(*meshes):
    whole = trimesh.util.concatenate(meshes)
    objects = np.repeat(np.arange(len(meshes)), [len(mesh.faces) for mesh in meshes])
    result, done = repaired(Triangles(np.array(whole.vertices), np.array(whole.faces), objects, list("abc")))
    return trimesh.Trimesh(result.vertices, result.faces, process=False), done


@given(st.sets(st.sampled_from(FAULTS)), st.integers(0, 2**31))
@settings(max_examples=20)
def test_a_spoiled_ring_is_mended_into_the_same_solid(faults, seed):
    ring = trimesh.creation.torus(60, 5, 48, 16)
    mesh, done = mended(spoiled(ring, faults, np.random.default_rng(seed), [60, 0, 0]))
    assert mesh.is_volume and mesh.body_count == 1 and bool(done) == bool(faults)
    assert (mesh.volume, mesh.area) == pytest.approx((ring.volume, ring.area), rel=1e-3)
    if "holes" not in faults:
        assert np.array_equal(mesh.triangles, ring.triangles)


def test_scissors_with_every_fault_far_from_the_origin_read_as_clean_ones(scissors, tmp_path):
    half = scissors.part_meshes[0]
    ring = half.vertices[half.vertices[:, 1] < half.vertices[:, 1].min() + 2].mean(axis=0)
    far = np.array([9000, -20000, 500])
    scissors.mesh.export(tmp_path / "clean.stl")
    spoiled(scissors.mesh, FAULTS, np.random.default_rng(0), ring).apply_translation(far).export(tmp_path / "a.stl")
    clean, dirty = (load_instrument(tmp_path / name) for name in ("clean.stl", "a.stl"))
    assert (len(clean.repairs), len(dirty.repairs)) == (0, 5)
    assert dirty.length_mm == pytest.approx(clean.length_mm, abs=0.01)
    assert dirty.pointer_mm - far == pytest.approx(clean.pointer_mm, abs=0.05)
    assert dirty.hinge.point_mm - far == pytest.approx(clean.hinge.point_mm, abs=0.3)
    assert dirty.mesh.volume == pytest.approx(clean.mesh.volume, rel=1e-3)


def test_a_screw_a_sheet_and_a_part_between_two_others_are_left_alone():
    blades = [trimesh.creation.box([100, 10, 2]).apply_translation([0, 0, z]) for z in (-1.01, 1.01)]
    pin = trimesh.creation.box([1, 1, 2])
    screw = trimesh.creation.cylinder(1, 1).apply_translation([20, 0, 2.8])
    sheet = trimesh.Trimesh([[50, 0, 0], [70, 0, 0], [70, 9, 0], [50, 9, 0]], [[0, 1, 2], [0, 2, 3]]).subdivide()
    whole = trimesh.util.concatenate([*blades, pin, screw, sheet.subdivide()])
    mesh, done = mended(whole)
    assert not done and np.array_equal(mesh.triangles, whole.triangles)


def test_patches_are_joined_and_a_doubled_object_is_left_out():
    box = trimesh.creation.box([100, 10, 2])
    top, rest = (box.submesh([faces], append=True) for faces in np.split(np.argsort(box.face_normals[:, 2]), [6]))
    mesh, _ = mended(top, rest, rest.copy())
    assert mesh.is_volume and len(mesh.faces) == 12
