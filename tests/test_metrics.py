import numpy as np
import pytest

from surgikey.metrics import nearer_errors, paired, point_errors, summarise

TRUE = np.array([[52.5, 28.5], [49.5, 34.5], [-9, 0]])


def test_a_miss_is_charged_from_the_centre_and_points_outside_are_left_out():
    missed = point_errors(None, TRUE, (100, 50))
    found = point_errors(TRUE + np.array([0, 1]), TRUE, (100, 50))
    assert missed[:2].tolist() == [5, 10]
    summary = summarise(np.array([missed, found]))
    assert (summary.mean_px, summary.median_px, summary.per_keypoint_px) == (4.25, 3, [3, 5.5, None])
    assert summary.std_px == pytest.approx(np.std([5, 10, 1, 1]))


def test_one_labelling_is_chosen_for_the_whole_instance():
    labellings = np.array([[[10, 10], [20, 10], [30, 10]], [[10, 30], [20, 30], [30, 30]]])
    found = np.array([[10, 30], [20, 29], [30, 10]])
    assert nearer_errors(found, labellings, (100, 50)).tolist() == [0, 1, 20]


def test_finds_are_paired_by_place_and_spare_guesses_are_not_heard():
    left, right, far = (np.full((4, 2), place) for place in (10.0, 80.0, 45.0))
    true = [left[None], right[None]]
    assert paired([right + 1, left + 1], true, (100, 100)) == [1, 0]
    assert paired([right], true, (100, 100)) == [None, 0]
    assert paired([far, right, left], true, (100, 100)) == [0, 1]
    assert paired([left], [], (100, 100)) == []
