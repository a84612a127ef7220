import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from surgikey.render.windows import cover


@given(arrays(bool, st.tuples(st.integers(1, 20), st.integers(1, 20))), st.integers(0, 50))
def test_windows_hold_every_pixel_once(occupied, call_cost):
    times = np.zeros(occupied.shape, int)
    for left, top, right, bottom in cover(occupied, call_cost):
        times[top:bottom, left:right] += 1
    assert times.max() <= 1 and times[occupied].all()


def test_a_diagonal_is_cut_only_while_that_pays():
    assert cover(np.eye(100, dtype=bool), 6000) == [(0, 0, 100, 100)]
    assert cover(np.eye(100, dtype=bool), 2000) == [(0, 0, 50, 50), (50, 50, 100, 100)]
