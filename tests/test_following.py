import numpy as np
import pytest

from surgikey.following import NEWCOMER_EVERY, Follower, Roster


class OnALine:
    """A frame is the places of what shows. A thing is followed if it is near where it was."""

    def __init__(self):
        self.scans = 0

    def follow(self, frame, last, before):
        return min((each for each in frame if abs(each - last) < 0.3), key=lambda each: abs(each - last), default=None)

    def scan(self, frame, known, thorough):
        self.scans += 1
        return [each for each in frame if each not in known]

    def resumed(self, frame, found, last):
        return found

    def gap(self, first, second):
        return abs(first - second) if (first < 0) == (second < 0) else np.inf


def followed(frames):
    method = OnALine()
    return list(map(Follower(method), frames)), method.scans


def test_what_is_followed_is_seldom_searched_for():
    seen, scans = followed([[0.1 * n] for n in range(100)])
    assert seen == [{0: 0.1 * n} for n in range(100)]
    assert scans == 100 // NEWCOMER_EVERY


@pytest.mark.parametrize("hidden", range(1, 9))
def test_hidden_things_are_back_within_three_frames_under_their_own_identities(hidden):
    seen, _ = followed([[1, 5]] * 4 + [[]] * hidden + [[5.5, 1.5]] * 3)
    assert seen[4 : 4 + hidden] == [{}] * hidden
    assert seen[-1] == {0: 1.5, 1: 5.5}


def test_a_newcomer_is_found_and_takes_no_identity_of_something_far_away_or_of_another_kind():
    assert followed([[1]] + [[1, 9]] * NEWCOMER_EVERY)[0][-1] == {0: 1, 1: 9}
    assert followed([[1], [9]])[0][-1] == {1: 9}
    assert followed([[0.4], [-0.4]])[0][-1] == {1: -0.4}


def test_two_tracks_never_follow_one_thing():
    assert followed([[1, 1.2], [1.1]])[0][-1] == {0: 1.1}


def test_a_roster_reuses_its_identities_and_fills_them_at_once():
    follow = Follower(OnALine(), Roster(2, lambda place: 1))
    assert list(map(follow, [[1], [1, 5], [1, 50, 70], [60]])) == [{0: 1}, {0: 1, 1: 5}, {0: 1, 1: 50}, {1: 60}]


def test_only_a_clearly_better_find_takes_the_place_of_a_doubtful_one():
    follow = Follower(OnALine(), Roster(1, {1: 0.7, 5: 1.0, 9: 1.5}.get))
    assert list(map(follow, [[1], [1, 5], [1, 9]])) == [{0: 1}, {0: 1}, {0: 9}]
