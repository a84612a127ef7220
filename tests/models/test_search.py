import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from surgikey.models.coarse import Coarse
from surgikey.models.landmarks import Reading
from surgikey.models.picture import Picture
from surgikey.models.refinement import Sighting
from surgikey.models.search import Search

PICTURE = Picture(np.zeros((400, 400, 3), np.uint8))
ACROSS, DOWN, BELOW = [[50, 200], [350, 200]], [[200, 50], [200, 350]], [[50, 380], [350, 380]]


class Answers:
    """A refinement that sees straight tools at given places: (ends, vagueness, chance of absence)."""

    verifies = True

    def __init__(self, *things):
        self.things = things

    def first_guess(self, coarse, size):
        return coarse.pixels

    def sight(self, picture, ends_px):
        for ends, vagueness, absent in self.things:
            if np.array_equal(ends, ends_px):
                landmarks = np.linspace(*ends, 24)[None]
                reading = Reading(
                    ends_px, np.array([1 - absent]), 0, absent, landmarks, landmarks * 0, np.eye(2), vagueness
                )
                return Sighting(picture.image, 1, [reading])


def reported(*classes):
    search = Search([Answers(*things) for things in classes])
    places = [(n, np.array(ends, float)) for n, things in enumerate(classes) for ends, _, _ in things]
    search.consider(PICTURE, [Coarse(n, 0.8, np.sort(ends, axis=0), ends, np.ones(2)) for n, ends in places])
    return [(find.class_id, find.sighting.ends_px.tolist()) for find in search.reported]


@given(st.permutations([(ACROSS, 1.0, 0.01), (DOWN, 1.3, 0.01), ([[60, 205], [250, 205]], 1.6, 0.01)]))
def test_crossed_tools_are_two_and_a_part_of_one_is_no_third(things):
    assert reported(things) == [(0, ACROSS), (0, DOWN)]


@pytest.mark.parametrize(
    ("things", "expected"),
    [
        ([(ACROSS, 6.0, 0.001)], []),
        ([(ACROSS, 1.0, 0.4)], [ACROSS]),
        ([(ACROSS, 2.9, 0.01), (BELOW, 2.7, 0.01)], [BELOW]),
        ([(ACROSS, 2.7, 0.01), (BELOW, 1.0, 0.01)], [BELOW]),
    ],
)
def test_vague_landmarks_are_clutter_and_a_doubtful_find_stands_only_alone(things, expected):
    assert reported(things) == [(0, ends) for ends in expected]


def test_of_two_classes_in_one_place_the_better_verdict_wins():
    assert reported([(ACROSS, 1.0, 0.45)], [(ACROSS, 1.1, 0.001)]) == [(1, ACROSS)]
