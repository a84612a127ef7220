import json
import subprocess
import sys
from dataclasses import asdict

import pytest

from surgikey import api
from surgikey.config import load_settings
from surgikey.progress import Progress
from surgikey.recall import Question
from surgikey.results import Export
from surgikey.store import Store


def test_a_command_that_is_repeated_gives_the_same_answer_without_reading_the_mesh(mixed, mixed_options):
    options = mixed_options | {"out": str(mixed_options["out"]), "format": "coco,bop"}
    script = f"""
import dataclasses, json, sys
from surgikey import api
result = api.dataset("scissors", "tweezers", **{options})
print(json.dumps([dataclasses.asdict(result), "trimesh" in sys.modules], default=str))
"""
    expected = json.loads(json.dumps([asdict(mixed), False], default=str))
    assert json.loads(subprocess.check_output([sys.executable, "-c", script])) == expected
    assert api.dataset("scissors", "tweezers", **options) == mixed


@pytest.mark.parametrize("changed", [None, "a.yaml", "a.stl", "photos/a.png", "photos/new.png", "result", "record"])
def test_an_answer_is_forgotten_when_anything_that_it_came_from_changes(tmp_path, changed):
    def question():
        settings = load_settings(overrides={"scene.backgrounds": tmp_path / "photos"})
        return Question.of(Export, [tmp_path / "a.yaml"], settings, {}, store.root)

    store, text = Store(tmp_path / "runs"), "mesh: a.stl\n"
    (tmp_path / "photos").mkdir()
    for name in ("a.yaml", "a.stl", "photos/a.png"):
        (tmp_path / name).write_text(text)
    folder = store.make(store.step("exports", "a", {}, lambda folder: (folder / "result").write_text(text)))
    question().remember(Export(folder), [], [folder])
    if changed == "record":
        (folder / "result").unlink()
        again = Store(store.root)
        again.make(again.step("exports", "a", {}, lambda folder: (folder / "result").write_text("other weights")))
    elif changed:
        ((folder if changed == "result" else tmp_path) / changed).write_text(f"{text}\n")
    assert question().recall(Progress()) == (None if changed else Export(folder))
