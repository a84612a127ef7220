import json
import subprocess
import sys

import pytest

from surgikey.cli.commands import main


@pytest.fixture
def surgikey(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def call(line):
        monkeypatch.setattr(sys, "argv", ["surgikey", *line.split()])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *capsys.readouterr()

    return call


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("dataset sissors", "Did you mean 'scissors'?"),
        ("dataset gone.stl", "gone.stl does not exist"),
        ("dataset gone.yaml", "gone.yaml does not exist"),
        ("dataset tool.fbx", ".stl"),
        ("dataset scissors --nkp 3", "nkp must be a whole number from 4 to 100"),
        ("dataset scissors --nkp 101", "nkp"),
        ("dataset scissors --nkp many", "--nkp"),
        ("dataset scissors --detector surf", "sift, orb"),
        ("dataset scissors --config quik", "'quick'"),
        ("dataset scissors --set dataset.sise=5", "'dataset.size'"),
        ("dataset scissors --set seed", "key=value"),
        ("dataset scissors --workers 0", "workers"),
        ("dataset scissors --device tpu", "tpu"),
        ("train scissors --set train.weights=gone.pt", "gone.pt does not exist"),
        ("dataset scissors --detector manual", "scissors has 0"),
        ("dataset scissors --config paper_sweep", "neither a file nor a preset"),
        ("sweep default", "not a sweep file"),
        ("sweep gone.yaml", "gone.yaml' does not exist"),
        ("sweep paper_sweep --set sede=1", "'seed'"),
        ("sweep paper_sweep --workers 0", "workers"),
        ("sweep paper_sweep --scheduler nonsense://", "--scheduler"),
        ("predict . a.png --csv a.csv", "not a model folder"),
        ("export . --format tflite", "tflite"),
    ],
)
def test_a_mistake_is_named_before_any_work(surgikey, tmp_path, line, words):
    status, out, err = surgikey(line)
    assert (status, out) == (2, "") and words in err
    assert not any(tmp_path.iterdir())


def test_inspect_prints_one_json_object(surgikey):
    status, out, _ = surgikey("inspect artery-clamp --json")
    result = json.loads(out)
    assert status == 0 and result["length_mm"] == pytest.approx(140, abs=0.5)
    assert result["triangles"] > 1000 and result["hinge"]["range_deg"] == [0, 30]


def test_help_and_the_api_import_no_heavy_library():
    script = (
        "import sys, surgikey.cli.commands, surgikey.api; print({'torch', 'bpy', 'ultralytics'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
