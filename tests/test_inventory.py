import shutil

import pytest

from surgikey import api
from surgikey.contents import RECORD
from surgikey.errors import InputError
from surgikey.files import share
from surgikey.store import Store


@pytest.fixture
def out(tmp_path):
    """Renders of 1,000 bytes, a dataset that shares them and adds 20, and a model that was left unfinished."""

    def label(folder):
        share(renders.folder / "a.png", folder / "a.png")
        (folder / "a.txt").write_bytes(bytes(20))

    def fail(folder):
        (folder / ".resume/yolo.pt").write_bytes(bytes(300))
        raise KeyboardInterrupt

    store = Store(tmp_path)
    renders = store.step("renders", "a", {}, lambda folder: (folder / "a.png").write_bytes(bytes(1000)))
    store.make(store.step("datasets", "a", {"renders": renders}, label))
    with pytest.raises(KeyboardInterrupt):
        store.make(store.step("models", "a", {}, fail))
    return tmp_path


def stages(out):
    return [each.name.partition("/")[0] for each in api.list_stored(out=out).stored]


def test_sizes_count_a_shared_file_once(out):
    found = api.list_stored(out=out)
    rows = [(each.state, each.size_bytes, each.own_bytes) for each in found.stored]
    assert rows == [("finished", 1020, 20), ("unfinished", 300, 300), ("finished", 1000, 0)]
    assert found.total_bytes == 1320


def test_folders_are_chosen_by_stage_state_pattern_or_path(out):
    dataset, model, renders = api.list_stored(out=out).stored
    for words in (["renders/"], [renders.name], [renders.path], [out / "renders"], ["r*/a-*"]):
        assert api.remove(*words, out=out, dry_run=True).removed == [renders.name]
    assert api.remove("unfinished", out=out).removed == [model.name] and not model.path.exists()
    assert api.remove("renders", "datasets", out=out, dry_run=True).freed_bytes == 1020
    assert api.remove("renders", out=out).freed_bytes == 0 and stages(out) == ["datasets"]
    assert (dataset.path / "a.png").stat().st_size == 1000


@pytest.mark.parametrize("word", ["render", "..", "/", ""])
def test_a_word_that_names_nothing_stored_removes_nothing(out, word):
    with pytest.raises(InputError, match="nothing stored"):
        api.remove("datasets", word, out=out)
    assert stages(out) == ["datasets", "models", "renders"]


def test_nothing_is_deleted_that_surgikey_did_not_write(out, tmp_path_factory):
    dataset, model, _ = (each.path for each in api.list_stored(out=out).stored)
    elsewhere = tmp_path_factory.mktemp("elsewhere") / "best.pt"
    mine = [out / "notes", out / "models/best.pt", out / "trips/rome-0123456789ab/results.csv", out / "logs/mine.log"]
    mine += [dataset / "a.txt", dataset / "more/b.png", model / "notes", elsewhere]
    for path in mine:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("mine")
    (dataset / "link").symlink_to(elsewhere.parent)
    assert {dataset / "a.txt", model / "notes"} < set(api.remove("*", out=out).kept)
    assert all(path.read_text() == "mine" for path in mine) and not stages(out) and not (dataset / "a.png").exists()


def test_a_folder_that_is_being_made_is_not_removed(out):
    def build(folder):
        with pytest.raises(InputError, match="being made"):
            api.remove("*", out=out)

    store = Store(out)
    store.make(store.step("models", "a", {}, build))
    assert "renders" in stages(out)


def test_every_file_that_an_earlier_release_wrote_is_known_without_a_record(swept, mixed, stereo, tmp_path):
    shutil.copytree(swept.out, tmp_path / "old", ignore=shutil.ignore_patterns(RECORD, ".locks"))
    assert {"bop", "coco", "sequences", "models", "reports", "logs"} < set(stages(tmp_path / "old"))
    assert not api.remove("*", out=tmp_path / "old").kept
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and ".locks" not in path.parts]
