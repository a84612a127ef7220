import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from surgikey.errors import InputError
from surgikey.store import Store, writing


def test_a_folder_is_built_once_even_when_two_ask_together(tmp_path):
    built = []

    def build(folder):
        built.append(folder)
        time.sleep(0.1)

    with ThreadPoolExecutor(2) as threads:
        folders = set(threads.map(lambda _: Store(tmp_path).folder("stage", "a", {"n": 1}, build), range(2)))
    assert len(built) == len(folders) == 1
    assert Store(tmp_path).folder("stage", "a", {"n": 2}, build) not in folders


def test_a_failed_build_is_not_published_and_its_work_is_kept(tmp_path):
    def fail(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Store(tmp_path).folder("stage", "a", {}, fail)
    folder = Store(tmp_path).folder("stage", "a", {}, lambda folder: (folder / "rest").touch())
    assert sorted(path.name for path in folder.iterdir()) == ["half", "rest"]


def test_a_name_cannot_lead_out_of_the_store(tmp_path):
    assert Store(tmp_path).folder("stage", "../../a b", {}, lambda _: None).parent == tmp_path / "stage"


def test_an_unusable_output_folder_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="output folder"):
        Store(tmp_path / "file").folder("stage", "a", {}, lambda _: None)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(ZeroDivisionError), writing(tmp_path / "a") as draft:
        draft.write_text("new")
        raise ZeroDivisionError
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
