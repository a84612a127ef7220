from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from surgikey.errors import InputError
from surgikey.tracking.label_files import read_labels

CLEAN = "frame,tool,point,x,y\n0,0,joint,10.5,20\n0,0,tip,30,40\n2,0,joint,11,21\n"
EXPECTED = {0: [[10.5 + 20j, 30 + 40j]], 2: [[11 + 21j, None]]}
DLC = "scorer,me,me,me,me\nbodyparts,joint,joint,tip,tip\ncoords,x,y,x,y\n"
DLC_ROWS = "labeled-data/a/img000.png,10.5,20,30,40\nlabeled-data/a/img001.png,,,,\nlabeled-data/a/img002.png,11,21,,\n"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("labels") / "labels.txt"

    def from_text(text):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_labels(path)

    return from_text


def plain(labels):
    return {n: [[None if np.isnan(z) else z for z in tool] for tool in tools] for n, tools in labels.frames.items()}


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , ").upper(),
        CLEAN.replace("10.5", '"10,5"').replace("2,0,joint", "2.0,0,Joint"),
        "sep=,\nLabels of Monday,,,,\n\n" + CLEAN.replace("40\n", "40\n,,,,\n\n") + "2,0,tip,NaN,NaN",
        "y,x,note,point,frame\n21,11,blurred,joint,2\n20,10.5,,joint,0\n40,3e1,,tip,0\n-1,-1,,tip,2",
        CLEAN.replace("\n2,", "\n2.000000e+00,").replace("\n0,", "\n0.000000,"),
        DLC + DLC_ROWS,
        (DLC + DLC_ROWS).replace("/", "\\").replace(",", ";").replace("10.5", "10,5"),
        DLC.replace("r,", "r,,,").replace("s,", "s,,,") + DLC_ROWS.replace("/", ","),
        "scorer,m,m,m,m,m,m\nbodyparts,joint,joint,joint,tip,tip,tip\ncoords,x,y,likelihood,x,y,likelihood\n"
        "0,10.5,20,0.9,30,40,1\n2,11,21,0.99,5,5,0.01",
    ],
)
def test_every_form_gives_the_same_labels(read, text):
    labels = read(text).counted()
    assert plain(labels) == EXPECTED and [name.lower() for name in labels.names] == ["joint", "tip"]


def test_deeplabcuts_individuals_are_tools(read):
    text = "scorer,m,m,m,m,m,m\nindividuals,a,a,b,b,single,single\nbodyparts,tip,tip,tip,tip,disc,disc\n"
    assert plain(read(text + "coords,x,y,x,y,x,y\nv/img7.png,1,2,3,4,5,6")) == {7: [[1 + 2j], [3 + 4j]]}


def test_rmit_text_has_row_before_column_and_starts_at_the_videos_first_frame(read):
    labels = read("000224 1 2 3 4 5 6 7 8 \r\n000225 -1 -1 -1 -1 -1 -1 -1 -1\r\n\r\n")
    assert labels.names == ["shaft", "joint", "tip_a", "tip_b"]
    assert plain(labels.counted()) == {0: [[2 + 1j, 4 + 3j, 6 + 5j, 8 + 7j]], 1: []}
    assert list(labels.counted(first=200).frames) == [24, 25]
    assert list(labels.counted(files=[Path(f"{n:06}.png") for n in range(221, 230)]).frames) == [3, 4]


def test_laparoscopic_rmit_text_has_one_point(read):
    labels = read("0 5 6 5 6 5 6 5 6\n1 0 0 0 0 0 0 0 0")
    assert labels.names == ["joint"] and plain(labels) == {0: [[6 + 5j]], 1: []}


def test_deeplabcuts_labels_go_to_the_images_that_they_name(read):
    files = [Path("img000.png"), Path("img002.png")]
    assert list(read(DLC + DLC_ROWS).counted(files=files).frames) == [0, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no labels that surgikey knows"),
        ("frame,tool,point,x,y\n", "no labels"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (CLEAN.replace("10.5", "10,5"), "line 2: more cells"),
        (CLEAN.replace("10.5", '"1,050"'), "line 2: .* thousands"),
        (CLEAN.replace("10.5", "inf"), "line 2: 'inf' is not a number"),
        (CLEAN.replace("30,40", "30,"), "line 3: .* only one of x and y"),
        (CLEAN.replace("\n2,", "\n1.000,"), "line 4: .* whole number"),
        (CLEAN.replace("\n2,", "\n0,"), "line 4: frame 0 has 'joint' twice"),
        (CLEAN.replace("tool", "x"), "'x' twice"),
        (CLEAN.replace("frame", "Frames"), "'frames'. Did you mean 'frame'"),
        (CLEAN.replace("tool", "tol"), "'tol'. Did you mean 'tool'"),
        (DLC + "labeled-data/a/first.png,1,2,3,4", "line 4: .* no frame number"),
        ("scorer,a,b\ncoords,x,y", "row of bodyparts"),
        ("1 1 2 3 4 5 6 7 8\n2 1 2 3", "line 2: 4 numbers"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_line(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@given(st.sampled_from([CLEAN, DLC + DLC_ROWS, "1 1 2 3 4 5 6 7 8\n2 1 2 3 4 5 6 7 8"]), st.data())
def test_a_mangled_file_is_read_or_refused_and_never_crashes(read, text, data):
    start, length = data.draw(st.integers(0, len(text))), data.draw(st.integers(0, 20))
    try:
        labels = read(text[:start] + data.draw(st.text(',;"\n 0.-x²\0', max_size=5)) + text[start + length :])
    except InputError as error:
        assert "labels.txt" in str(error)
    else:
        assert all(tools.shape[1] == len(labels.names) for tools in labels.frames.values())


@pytest.mark.parametrize("number", ["1191.25", "1191,25", "1,191.25", "1.191,25", "1\xa0191,25", "1'191.25"])
def test_numbers_as_spreadsheets_group_them_and_names_as_any_system_spells_them(read, number):
    assert plain(read(f"frame;point;x;y\n0;\xe9;{number};2\n1;e\u0301;1;2")) == {0: [[1191.25 + 2j]], 1: [[1 + 2j]]}
