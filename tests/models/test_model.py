import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from surgikey import api
from surgikey.errors import InputError
from surgikey.models import prediction

# Any attempt at a name look-up or a connection ends the process, even where the caller would swallow an exception.
WATCHED = """
import os, sys
def watch(event, arguments):
    connecting = event == "socket.connect" and arguments[0].family.name != "AF_UNIX"
    if connecting or event in ("socket.getaddrinfo", "socket.gethostbyname"):
        print("network:", event, arguments, file=sys.stderr, flush=True)
        os._exit(70)
sys.addaudithook(watch)
from surgikey.cli.commands import main
main()
"""


@pytest.fixture(scope="module")
def evaluation(dataset, smoke, tmp_path_factory):
    """`evaluate` in a process that may not use the network, and that Ultralytics cannot tell is a test."""
    home = tmp_path_factory.mktemp("home")
    hints = ("PYTEST", "GITHUB", "YOLO", "XDG")
    env = {key: value for key, value in os.environ.items() if not key.startswith(hints)}
    env |= {"HOME": str(home), "ULTRALYTICS_API_KEY": "none"}
    options = ["--config=smoke", "--set=dataset.size=[160, 112]", "--device=cpu", f"--out={smoke['out']}", "--json"]
    command = [sys.executable, "-c", WATCHED, "evaluate", "scissors", *options]
    done = subprocess.run(command, env=env, cwd=home, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert not any(home.rglob("Ultralytics")) and not any(home.glob("runs"))
    return json.loads(done.stdout)


def true_pixels(dataset):
    labels = [np.loadtxt(path) for path in sorted((dataset / "labels/test").iterdir())]
    return np.array(labels)[:, 5:].reshape(-1, 15, 3)[..., :2] * [160, 112] - 0.5


def test_an_untrained_model_is_charged_for_every_miss(evaluation, dataset):
    errors = np.linalg.norm(true_pixels(dataset) - [79.5, 55.5], axis=-1)
    assert evaluation["detected"] == 0 and evaluation["dataset"] == str(dataset)
    assert evaluation["epe_px"] == pytest.approx(errors.mean(), abs=1e-3)
    assert evaluation["epe_per_keypoint_px"] == pytest.approx(errors.mean(axis=0), abs=1e-3)


def test_evaluate_scores_the_points_that_predict_writes(evaluation, dataset, smoke, tmp_path, monkeypatch):
    monkeypatch.setattr(prediction, "LEAST_SCORE", 1e-6)
    out = shutil.copytree(smoke["out"], tmp_path / "runs", ignore=shutil.ignore_patterns("scores"))
    scored = api.evaluate("scissors", **smoke | {"out": out})
    api.predict(scored.model, dataset / "images/test", csv=tmp_path / "points.csv")
    with (tmp_path / "points.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["instance"] == "0"]
    assert list(rows[0]) == ["source", "frame", "instance", "instrument", "point", "x", "y", "score"]
    found = np.array([[row["x"], row["y"]] for row in rows], float).reshape(2, 15, 2)
    assert scored.detected == 1
    assert scored.epe_px == pytest.approx(np.linalg.norm(found - true_pixels(dataset), axis=-1).mean(), abs=1e-3)


def test_training_leaves_the_dataset_as_it_was(evaluation, dataset):
    assert not any(dataset.rglob("*.cache"))


def test_the_checkpoint_loads_in_stock_ultralytics_and_holds_no_local_paths(evaluation, smoke, tmp_path):
    checkpoint = Path(evaluation["model"], "best.pt")
    script = "import sys; sys.modules['surgikey'] = None; import ultralytics as u"
    script += "; print(u.YOLO(sys.argv[1]).model.kpt_shape)"
    env = os.environ | {"YOLO_OFFLINE": "1", "YOLO_CONFIG_DIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", script, checkpoint], env=env, capture_output=True, check=True)
    assert done.stdout.splitlines()[-1] == b"[15, 3]"
    assert smoke["out"].name.encode() not in checkpoint.read_bytes()
    assert sys.prefix.encode() not in checkpoint.read_bytes()


def test_training_starts_from_the_given_weights(evaluation, smoke, tmp_path):
    checkpoint = torch.load(Path(evaluation["model"], "best.pt"), weights_only=False)
    checkpoint["model"].model[0].conv.weight.data.fill_(0.5)
    torch.save(checkpoint, tmp_path / "start.pt")
    trained = api.train("scissors", nkp=5, **smoke | {"set": smoke["set"] | {"train.weights": tmp_path / "start.pt"}})
    network = torch.load(trained.model / "best.pt", weights_only=False)["model"]
    assert network.kpt_shape == [5, 3]
    assert network.model[0].conv.weight.float().mean().item() == pytest.approx(0.5, abs=0.02)


def test_a_checkpoint_cannot_run_code(evaluation, dataset, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    model = shutil.copytree(evaluation["model"], tmp_path / "model")
    torch.save({"model": Trap()}, model / "best.pt")
    with pytest.raises(InputError, match=r"best\.pt"):
        api.predict(model, dataset / "images/test", csv=tmp_path / "a.csv")
    assert not (tmp_path / "sprung").exists()
