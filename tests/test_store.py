import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from surgikey.errors import InputError
from surgikey.store import Store, writing


def make(root, label, inputs, build):
    store = Store(root)
    return store.make(store.step("stage", label, inputs, build))


def test_a_folder_is_built_once_even_when_two_ask_together(tmp_path):
    built = []

    def build(folder):
        built.append(folder)
        time.sleep(0.1)

    with ThreadPoolExecutor(2) as threads:
        folders = set(threads.map(lambda _: make(tmp_path, "a", {"n": 1}, build), range(2)))
    assert len(built) == len(folders) == 1
    assert make(tmp_path, "a", {"n": 2}, build) not in folders


def test_a_failed_build_is_not_published_and_its_work_is_kept(tmp_path):
    def fail(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        make(tmp_path, "a", {}, fail)
    folder = make(tmp_path, "a", {}, lambda folder: (folder / "rest").touch())
    assert sorted(path.name for path in folder.iterdir()) == ["half", "rest"]


def test_what_a_step_needs_is_made_first_and_only_while_the_step_is_missing(tmp_path):
    store = Store(tmp_path)
    first = store.step("first", "a", {}, lambda folder: (folder / "n").write_text("1"))
    second = store.step("second", "a", {"first": first}, lambda folder: shutil.copy(first.folder / "n", folder))
    assert not any(tmp_path.iterdir())
    assert (store.make(second) / "n").read_text() == "1"
    shutil.rmtree(first.folder)
    assert store.make(second).is_dir() and not first.done


def test_pieces_and_the_whole_never_work_at_once_or_after_publishing(tmp_path):
    store, done = Store(tmp_path), []

    def piece(name, folder):
        if not (folder / name).exists():
            time.sleep(0.05)
            folder.mkdir(exist_ok=True)
            (folder / name).touch()
            done.append(name)

    pieces = tuple(lambda folder, name=name: piece(name, folder) for name in "abcd")
    step = replace(store.step("stage", "a", {}, lambda folder: [each(folder) for each in pieces]), pieces=pieces)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda n: store.make(step) if n < 0 else store.make_piece(step, n), [0, 0, 2, -1, 1, 3, 3]))
    assert sorted(done) == list("abcd") and step.done and not step.partial.exists()


def test_a_name_cannot_lead_out_of_the_store(tmp_path):
    assert make(tmp_path, "../../a b", {}, lambda _: None).parent == tmp_path / "stage"


def test_an_unusable_output_folder_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="output folder"):
        make(tmp_path / "file", "a", {}, lambda _: None)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(ZeroDivisionError), writing(tmp_path / "a") as draft:
        draft.write_text("new")
        raise ZeroDivisionError
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
