import os

import pytest

from surgikey.errors import InputError
from surgikey.files import writing
from surgikey.table import write_csv


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(ZeroDivisionError), writing(tmp_path / "a") as draft:
        draft.write_text("new")
        raise ZeroDivisionError
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_killed_runs_draft_is_cleared_away_and_a_running_ones_is_not(tmp_path):
    dead, alive = (tmp_path / f".a[1].csv.{pid}.1.draft" for pid in (2**22 + 1, os.getppid()))
    dead.touch()
    alive.write_text("theirs")
    write_csv(tmp_path / "a[1].csv", ["x"], [[1]])
    assert not dead.exists() and alive.read_text() == "theirs" and (tmp_path / "a[1].csv").read_text() == "x\n1\n"


def test_a_link_and_a_pipe_are_written_through_and_not_replaced(tmp_path):
    (tmp_path / "link").symlink_to("real")
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    for name in ("link", "pipe"):
        write_csv(tmp_path / name, ["x"], [])
    assert os.read(reader, 99) == (tmp_path / "real").read_bytes() == b"x\r\n"
    os.close(reader)


def test_a_place_that_cannot_be_written_is_named_before_any_row_is_made(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="file is not a folder"):
        write_csv(tmp_path / "file/sub/a.csv", ["x"], (1 / 0 for _ in "a"))
