import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import torch

from surgikey import api
from surgikey.errors import InputError
from surgikey.progress import Progress


@pytest.fixture(scope="module", params=["precise", "paper"])
def options(request, smoke):
    return smoke | {"set": smoke["set"] | {"train.recipe": request.param}}


@pytest.fixture(scope="module")
def evaluation(dataset, options, offline, tmp_path_factory):
    home, flags = (
        tmp_path_factory.mktemp("home"),
        ["--config=smoke", "--device=cpu", f"--out={options['out']}", "--json"],
    )
    flags += [f"--set={key}={value}" for key, value in options["set"].items()]
    done = offline(["-m", "surgikey", "evaluate", "scissors", *flags], home)
    assert done.returncode == 0, done.stderr
    assert not any(home.iterdir())
    return json.loads(done.stdout)


def true_pixels(dataset):
    labels = [np.loadtxt(path, ndmin=2) for path in sorted((dataset / "labels/test").iterdir())]
    points = np.concatenate(labels)[:, 5:].reshape(-1, 3)
    return points[points[:, 2] > 0, :2] * [160, 112] - 0.5


def test_an_untrained_model_is_charged_for_every_miss(evaluation, dataset):
    errors = np.linalg.norm(true_pixels(dataset) - [79.5, 55.5], axis=-1)
    assert evaluation["detected"] == 0 and evaluation["dataset"] == str(dataset)
    assert evaluation["epe_plain_px"] == pytest.approx(errors.mean(), abs=1e-3)
    assert 0.9 * errors.mean() < evaluation["epe_px"] <= evaluation["epe_plain_px"]
    assert evaluation["epe_by_instrument"]["scissors"]["mean_px"] == pytest.approx(evaluation["epe_px"])


def test_several_instruments_make_one_model_that_exports_whole(mixed, mixed_options, tmp_path):
    result = api.evaluate("scissors", "tweezers", **mixed_options)
    assert list(result.epe_by_instrument) == ["scissors", "tweezers"] and result.dataset == mixed.dataset
    assert torch.load(result.model / "best.pt", weights_only=False)["model"].names == {0: "scissors", 1: "tweezers"}
    exported = api.export(result.model, out=tmp_path).exported
    assert {"refiner-1.onnx", "edges-1.onnx", "shape-1.npz", "model-1.ply"} < {path.name for path in exported.iterdir()}
    assert api.predict(exported, result.dataset / "images/test", csv=tmp_path / "a.csv").images == 2


class Killed(Exception):
    pass


class Steps(Progress):
    """Counts the steps of training, and stops the run before step `last`."""

    def __init__(self, last=None):
        self.count, self.last = 0, last

    @contextmanager
    def task(self, label, total, done=0):
        def advance():
            self.count += label.startswith("Training")
            if self.count == self.last:
                raise Killed

        yield advance


def test_training_resumes_after_a_kill(options, dataset, tmp_path):
    precise = options["set"]["train.recipe"] == "precise"
    longer = options | {"set": options["set"] | {"train.epochs": 10 if precise else 3}}
    copy = shutil.copytree(options["out"], tmp_path / "runs", ignore=shutil.ignore_patterns("models", "refinements"))
    whole, rest = Steps(), Steps()
    unbroken = api.train("scissors", **longer, progress=whole).model
    with pytest.raises(Killed):
        api.train("scissors", **longer | {"out": copy}, progress=Steps(last=whole.count - 1))
    resumed = api.train("scissors", **longer | {"out": copy}, progress=rest).model
    assert rest.count == (4 if precise else 2)
    assert sorted(path.name for path in resumed.iterdir()) == sorted(path.name for path in unbroken.iterdir())
    if precise:
        assert (resumed / "yolo.onnx").read_bytes() == (unbroken / "yolo.onnx").read_bytes()
    else:
        assert np.loadtxt(resumed / "training.csv", delimiter=",", skiprows=1)[:, 0].tolist() == [1, 2, 3]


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


def test_training_starts_from_the_given_weights(evaluation, options, tmp_path):
    checkpoint = torch.load(Path(evaluation["model"], "best.pt"), weights_only=False)
    checkpoint["model"].model[0].conv.weight.data.fill_(0.5)
    torch.save(checkpoint, tmp_path / "start.pt")
    trained = api.train(
        "scissors", nkp=5, **options | {"set": options["set"] | {"train.weights": tmp_path / "start.pt"}}
    )
    network = torch.load(trained.model / "best.pt", weights_only=False)["model"]
    assert network.kpt_shape == [5, 3]
    assert network.model[0].conv.weight.float().mean().item() == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("name", ["best.pt", "refinement.pt", "shape.npz"])
def test_a_models_files_cannot_run_code(learned, dataset, tmp_path, name):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    model = shutil.copytree(learned.model, tmp_path / "model")
    if name == "shape.npz":
        np.savez(model / name, **dict.fromkeys(np.load(learned.model / name), np.array([Trap()])))
    else:
        torch.save({"model": Trap()}, model / name)
    with pytest.raises(InputError, match=name):
        api.predict(model, dataset / "images/test", csv=tmp_path / "a.csv")
    assert not (tmp_path / "sprung").exists()
