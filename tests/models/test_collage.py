import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from surgikey.geometry.camera import Lens
from surgikey.models.crops import CropFrame, mapped
from surgikey.models.shape import Shape
from surgikey.models.training.cameras import restyled
from surgikey.models.training.collage import Collage, placed
from surgikey.models.training.sketches import draw_sketch
from surgikey.progress import Progress
from surgikey.scenes.brief import Brief

seeds = st.integers(0, 10**6)


@pytest.fixture(scope="module")
def shape(scissors):
    return Shape.of(scissors, CropFrame(320, 192, 300), Lens(1, 1))


@pytest.fixture(scope="module")
def collage(scissors):
    return Collage.of(Brief((scissors,), "varied", (64, 64)), 50, Progress())


@given(seeds)
def test_landmarks_stay_on_a_sketch_that_is_out_of_shape(scissors, shape, seed):
    sketch = draw_sketch(scissors, np.random.default_rng(seed))
    x, y = np.rint(sketch.project(sketch.instance.place(shape.landmarks_mm, shape.parts))).astype(int).T
    away_px = cv2.distanceTransform((sketch.maps[..., 2] == 0).astype(np.uint8), cv2.DIST_L2, 3)[y, x]
    assert np.median(away_px) == 0 and np.sort(away_px)[-3] <= 2


@given(seeds)
def test_a_sketch_is_pasted_where_its_labels_go(collage, seed):
    rng, sketch, image = np.random.default_rng(seed), collage.instruments[0][0], np.zeros((200, 200, 3), np.uint8)
    placement = placed(sketch, np.array([100, 100]), 120, rng)
    for _ in range(12):
        collage.paste(image, sketch, placement, rng)
    expected = mapped(placement, np.argwhere(sketch.maps[..., 2] > 128)[:, ::-1])
    lit = np.argwhere(image.max(axis=2) > 0)[:, ::-1]
    assert np.r_[lit.min(axis=0), lit.max(axis=0)] == pytest.approx(
        np.r_[expected.min(axis=0), expected.max(axis=0)], abs=3
    )


@given(seeds)
def test_no_camera_moves_or_erases_the_picture(seed):
    image = np.full((48, 48, 3), 60, np.uint8)
    image[16:32, 16:32] = 170
    seen = restyled(image, np.random.default_rng(seed), harsh=True).mean(axis=2)
    low, high = np.median(seen), np.median(seen[18:30, 18:30])
    assert high > low + 20
    assert np.argwhere(seen > (low + high) / 2).mean(axis=0) == pytest.approx([23.5, 23.5], abs=0.6)
