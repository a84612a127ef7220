import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from surgikey.contents import RECORD
from surgikey.errors import InputError
from surgikey.store import Store


def make(root, label, inputs, build):
    store = Store(root)
    return store.make(store.step("stage", label, inputs, build))


def test_a_folder_is_built_once_even_when_two_ask_together(tmp_path):
    built = []

    def build(folder):
        built.append(folder)
        (folder / "n").touch()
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
    assert sorted(path.name for path in folder.iterdir()) == [RECORD, "half", "rest"]


def test_what_a_step_needs_is_made_first_and_only_while_the_step_is_missing(tmp_path):
    store = Store(tmp_path)
    first = store.step("first", "a", {}, lambda folder: (folder / "n").write_text("1"))
    second = store.step("second", "a", {"first": first}, lambda folder: shutil.copy(first.folder / "n", folder))
    assert not any(tmp_path.iterdir())
    assert (store.make(second) / "n").read_text() == "1"
    shutil.rmtree(first.folder)
    assert store.make(second).is_dir() and not first.folder.exists()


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


def two_files(folder):
    (folder / "best.pt").write_text("weights")
    (folder / "model.json").write_text("card")


def never(folder):
    raise AssertionError("built again")


@pytest.mark.parametrize("damage", ["", "WEIGHTS", "weights and more", None])
def test_a_changed_or_lost_file_is_made_again_and_no_file_of_the_users_is_lost(tmp_path, damage):
    folder = make(tmp_path, "a", {}, two_files)
    (folder / "notes.txt").write_text("mine")
    assert make(tmp_path, "a", {}, never) == folder
    (folder / "best.pt").unlink() if damage is None else (folder / "best.pt").write_text(damage)
    assert make(tmp_path, "a", {}, two_files) == folder
    assert [(folder / name).read_text() for name in ("best.pt", "notes.txt")] == ["weights", "mine"]
    assert [path.read_text() for path in tmp_path.glob("*/*.changed-1/[!.]*")] == [damage] * (damage is not None)


def test_what_a_new_build_does_not_reproduce_is_kept_whole(tmp_path):
    (make(tmp_path, "a", {}, two_files) / "model.json").unlink()
    make(tmp_path, "a", {}, lambda folder: (folder / "best.pt").write_text("other weights"))
    assert [path.read_text() for path in tmp_path.glob("*/*.changed-1/best.pt")] == ["weights"]


def test_a_copied_store_is_reused_and_read_only_once(tmp_path):
    make(tmp_path / "a", "a", {}, two_files)
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    (record,) = tmp_path.glob(f"b/*/*/{RECORD}")
    os.utime(record, (1, 1))
    assert make(tmp_path / "b", "a", {}, never) == record.parent and record.stat().st_mtime > 1


def test_a_folder_of_an_earlier_release_is_reused_and_watched_from_then_on(tmp_path):
    folder = make(tmp_path, "a", {}, two_files)
    (folder / RECORD).unlink()
    make(tmp_path, "a", {}, never)
    (folder / "best.pt").write_text("")
    assert (make(tmp_path, "a", {}, two_files) / "best.pt").read_text() == "weights"


@pytest.mark.parametrize("spoil", [lambda path: path.unlink(), lambda path: path.write_text("{")])
def test_a_folder_whose_record_is_spoiled_with_all_else_does_not_pass_for_whole(tmp_path, spoil):
    for path in make(tmp_path, "a", {}, two_files).iterdir():
        spoil(path)
    assert (make(tmp_path, "a", {}, two_files) / "best.pt").read_text() == "weights"


def test_work_that_cannot_fit_on_the_disk_is_refused_before_it_starts(tmp_path):
    store = Store(tmp_path)
    needs = {"small": store.step("first", "a", {}, never), "huge": store.step("first", "b", {}, never, 10**18)}
    with pytest.raises(OSError, match="MB are needed"):
        store.make(store.step("second", "a", needs, never))
