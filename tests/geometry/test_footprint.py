from dataclasses import replace

import numpy as np
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from surgikey.geometry.camera import Camera
from surgikey.geometry.footprint import footprint
from surgikey.geometry.instance import Instance
from surgikey.geometry.rays import cast


@given(st.integers(0, 2**31), st.sampled_from(["scissors", "torn", "box"]), st.floats(0, 120))
def test_every_pixel_that_a_ray_finds_is_in_the_footprint(scissors, seed, kind, sideways_mm):
    rng = np.random.default_rng(seed)
    box = trimesh.creation.box([150, 60, 20])
    kept = rng.random(len(scissors.faces)) < 0.7
    instrument = {
        "scissors": scissors,
        "torn": replace(
            scissors, faces=rng.permuted(scissors.faces[kept], axis=1), face_parts=scissors.face_parts[kept]
        ),
        "box": replace(scissors, vertices_mm=box.vertices, faces=box.faces, face_parts=np.zeros(12, int), hinge=None),
    }[kind]
    camera = Camera.centred((200, 150), 40)
    instances = [
        Instance(instrument, Rotation.random(random_state=seed).as_matrix(), np.array([sideways_mm, 0, 350]), 20)
    ]
    hit = cast(instances, camera.rays(np.indices((150, 200))[::-1].reshape(2, -1).T)).instance.reshape(150, 200) >= 0
    near = footprint(camera, instances, 1)
    assert near[hit].all() and near.mean() < 0.6
