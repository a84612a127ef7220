import re
import runpy
from pathlib import Path

import pytest

from surgikey.config import PRESETS, Settings, load_settings
from surgikey.errors import InputError
from surgikey.yaml_file import dotted_keys


def test_presets_have_the_published_counts():
    assert set(PRESETS) == {"default", "demo", "paper", "quick", "smoke"}
    assert load_settings("default") == Settings()
    paper = load_settings("paper")
    assert (paper.features.poses, paper.features.scenes, paper.scene.kind) == (10, 100, "fixed")
    assert (paper.dataset.train, paper.dataset.val, paper.dataset.test) == (1000, 100, 100)


def test_an_override_changes_one_setting_and_keeps_its_neighbours():
    dataset = load_settings("smoke", {"dataset.size": [64, 48]}).dataset
    assert (dataset.size, dataset.train) == ((64, 48), 8)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "dataset:\r\n  train: 70\r\nscene:\r\n",
        "\r---\rDATASET:\r\r  Train: 7e1\rScene: {KIND: Varied}",
        "dataset.train: 070",
        "dataset: {train: '70,0', size: 640x640}",
    ],
)
def test_files_read_alike_however_they_are_saved(tmp_path, text, encoding):
    (tmp_path / "a.yaml").write_bytes(text.encode(encoding))
    assert load_settings(tmp_path / "a.yaml") == load_settings(overrides={"dataset.train": 70})


def test_numbers_and_paths_are_read_as_they_are_typed_in_other_places(tmp_path):
    text = "camera:\n  intrinsics: [700,5; 7,005e2; 320; 1e-3]\n  baseline_mm: 62,5\nscene: {hdris: My\\2026-01-05}"
    (tmp_path / "a.yaml").write_text(text)
    settings = load_settings(tmp_path / "a.yaml")
    assert (settings.camera.intrinsics, settings.camera.baseline_mm) == ((700.5, 700.5, 320, 0.001), 62.5)
    assert settings.scene.hdris == tmp_path / "My/2026-01-05"


def test_weights_in_a_file_are_found_beside_it(tmp_path):
    (tmp_path / "a.yaml").write_text("train: {weights: start.pt}")
    assert load_settings(tmp_path / "a.yaml").train.weights == tmp_path / "start.pt"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dataset: {trian: 5}", "'dataset.trian'.*'dataset.train'"),
        ("datset.train: 5", "'dataset.train'"),
        ("seed: 1\nseed: 2", "line 2.*twice"),
        ("dataset: {size: 5}", "dataset.size.*32"),
        ("dataset: {train: yes}", "dataset.train"),
        ("scene: {kind: shiny}", "scene.kind.*'fixed'"),
        ("dataset.train: 5\ndataset: {Train: 6}", "'dataset.train' is given twice"),
        ("dataset:\n  train: 1,000", "dataset.train.*thousands"),
        ("dataset:\n  train: 1.000", "1 or 1000"),
        ("camera:\n  distance_mm: 80,95", "one number or two"),
        ("camera: {intrinsics: [700,5, 700,5, 320, 240]}", "decimal point"),
        ("dataset:\n\ttrain: 5", "line 2.*tabs"),
        ("a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "100,000 values"),
        ("#" * 1_000_001, "1,000,000 bytes"),
        ("- a", "key: value"),
        ("seed: [", "line 1"),
        ("seed: !!python/object/apply:os.getpid []", "line 1"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_names_the_file_and_the_cause(tmp_path, text, message):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(InputError, match=f"a.yaml.*{message}"):
        load_settings(tmp_path / "a.yaml")


def test_the_manual_has_the_settings_as_the_code_has_them():
    root = Path(__file__).parents[1]
    page = runpy.run_path(root / "scripts/settings_page.py")["page"]()
    assert (root / "docs/settings.md").read_text("utf-8") == page, "run `make docs`"
    assert re.findall(r"^\| `(\S+)` \|.*\|.*\|.*\|$", page, re.MULTILINE) == dotted_keys(Settings)
