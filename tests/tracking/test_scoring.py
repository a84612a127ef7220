import pytest

from surgikey import api
from surgikey.errors import InputError

HEADER = "frame,tool,point,x,y\n"


@pytest.fixture
def score(tmp_path):
    def of(tracks, labels, **options):
        for name, rows in (("tracks", tracks), ("labels", labels)):
            (tmp_path / name).write_text(HEADER + rows.replace(" ", "\n"))
        return api.tracker_score(tmp_path / "tracks", tmp_path / "labels", **options)

    return of


def test_a_lost_or_unlisted_frame_is_a_miss_and_an_unlabelled_one_does_not_count(score):
    result = score("0,0,a,3,4 1,0,a,, 2,0,a,0,18 3,0,a,0,1 9,0,a,99,99", " ".join(f"{n},0,a,0,0" for n in range(5)))
    assert (result.within_px["5"], result.within_px["15"], result.within_px["20"]) == (0.4, 0.4, 0.6)
    assert (result.mean_px, result.median_px, result.missed, result.mean_run) == (8, 5, 0.4, 1.5)


def test_tools_are_matched_by_place_and_one_answer_serves_one_label(score):
    result = score("0,0,a,101,0 0,1,a,1,0 1,0,a,1,0", "0,0,a,0,0 0,1,a,100,0 1,0,a,0,0 1,1,a,4,0")
    assert (result.mean_px, result.missed, result.false_finds) == (1, 0.25, 0)


def test_an_answer_where_no_tool_is_in_view_is_a_false_find(score):
    result = score("0,0,a,1,1 1,0,a,,", "0,0,a,, 1,0,a,,")
    assert (result.false_finds, result.labelled, result.mean_px, result.within_px) == (0.5, 0, None, {})


def test_points_are_matched_by_name(score):
    tracks, labels = "0,0,B,0,2 0,0,a,0,6", "0,0,a,0,0 0,0,b,0,0 0,0,c,0,0"
    assert score(tracks, labels).mean_px == 4 and score(tracks, labels, points="b").mean_px == 2
    with pytest.raises(InputError, match="no point 'c'"):
        score(tracks, labels, points="c")
    with pytest.raises(InputError, match="none is in both"):
        score(tracks, "0,0,c,0,0")
