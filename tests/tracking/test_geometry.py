import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from surgikey.tracking.alignment import align
from surgikey.tracking.layout import Layout
from surgikey.tracking.pyramid import Pyramid
from surgikey.tracking.tool import Tool, Votes
from surgikey.tracking.voting import fuse, peaks

NOISE = np.random.default_rng(0).normal(size=(400, 400)).astype(np.float32)
TEXTURE = 128 + sum(30 * blur * cv2.GaussianBlur(NOISE, (0, 0), blur) for blur in (3, 9, 27))
SHAPE = {"shaft": -90, "joint": 0, "tip_a": 30 - 6j, "tip_b": 30 + 6j}


def frame(shift, light=0):
    moved = cv2.warpAffine(TEXTURE + light, np.array([[1, 0, shift.real], [0, 1, shift.imag]]), (400, 400))
    return Pyramid(cv2.cvtColor(cv2.convertScaleAbs(moved), cv2.COLOR_GRAY2BGR))


@given(st.complex_numbers(max_magnitude=25), st.integers(-20, 20))
def test_alignment_finds_a_shift_under_a_change_of_light(shift, light):
    assert abs(align(frame(0j), frame(shift, light), 200 + 200j, 50) - (200 + 200j + shift)) < 0.3


def test_alignment_stays_put_on_a_blank():
    blank = Pyramid(np.full((400, 400, 3), 90, np.uint8))
    assert align(blank, blank, 200 + 200j, 50) == 200 + 200j


@given(st.permutations(list(SHAPE)), st.floats(0, 7))
def test_the_layout_comes_from_the_places_whatever_their_order_and_angle(names, angle):
    jitter = np.random.default_rng(0).normal(0, 2, (30, 4, 2)) @ (1, 1j)
    tools = np.array([SHAPE[name] for name in names]) * np.exp(1j * angle) + jitter
    layout = Layout.of(names, tools, np.zeros(30))
    assert (layout.names[0], layout.names[layout.rear]) == ("joint", "shaft")
    assert {layout.names[each] for each in layout.paired} == {"tip_a", "tip_b"}
    ordered = tools[:, [names.index(name) for name in layout.names]]
    assert layout.directions(ordered).mean() == pytest.approx(np.exp(1j * angle), abs=0.03)
    assert layout.jaw_px(ordered) == pytest.approx(30.6, abs=1.5)


@pytest.mark.parametrize(
    ("places", "anchor"),
    [
        ({"a": -90, "b": 0}, "b"),
        ({"a": 30 - 7j, "b": 30 + 7j, "c": 0}, "c"),
        ({"a": 5}, "a"),
        ({"left tip": 20 - 22j, "hinge": 0, "right tip": 20 + 22j}, "hinge"),
    ],
)
def test_fewer_points_still_have_an_anchor(places, anchor):
    assert Layout.of(list(places), np.array([list(places.values())], complex), np.zeros(1)).names[0] == anchor


def votes(places, scores):
    return Votes(np.c_[scores], np.c_[places].astype(complex), np.ones((len(places), 1)), np.full(len(places), 10 + 0j))


def test_votes_are_weighted_by_score_and_by_nearness_to_the_aligned_position():
    fused = fuse(votes([0, 8], [0.5, 1.0]), Tool(np.zeros(1, complex), 10), np.inf)
    assert fused.anchor == pytest.approx(8 * np.exp(-0.5) / (0.5 + np.exp(-0.5)))
    assert fuse(votes([0, 8], [0.5, 1.0]), Tool(np.zeros(1, complex), 10), 0.5).anchor == 8


def test_a_tool_suppresses_the_votes_around_it():
    found = peaks(votes([0, 4, 50, 53, 90], [0.9, 0.8, 0.6, 0.7, 1.0]), [Tool(np.array([88 + 0j]), 10)], 5)
    assert [each.anchor for each in found] == [0, 53]


def test_a_point_on_the_shaft_is_not_taken_for_the_joint():
    layout = Layout.of(["shaft", "a", "b"], tools := np.array([[-90, 30 - 9j, 30 + 9j]]), np.zeros(1))
    assert layout.names[0] != "shaft" and layout.jaw_px(tools[:, [1, 0, 2]]) is None
