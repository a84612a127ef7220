import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import matplotlib
import pytest
from hypothesis import settings

from surgikey import api
from surgikey.devices import limit_cores, threads
from surgikey.geometry.description import load_instrument
from surgikey.geometry.description_file import BUNDLED

# Any attempt at a name look-up or a connection is written down, even where the caller would swallow an exception.
WATCH = """
import os, sys
def watch(event, arguments):
    sending = event in ("socket.connect", "socket.sendto") and arguments[0].family.name != "AF_UNIX"
    if sending or event in ("socket.getaddrinfo", "socket.gethostbyname"):
        with open(os.path.join(os.path.dirname(__file__), "attempts"), "a") as file:
            print(event, arguments, file=file)
        raise OSError("no network")
sys.addaudithook(watch)
"""

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")
# Two trainings whose idle threads spin would starve each other.
os.environ["OMP_WAIT_POLICY"] = "PASSIVE"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Two halves of about equal length, to run side by side without making a slow fixture twice."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group("taught" if {"learned", "trackers"} & {*item.fixturenames} else "rest"))


@pytest.fixture(scope="session")
def scissors():
    return load_instrument("scissors")


@pytest.fixture(scope="session")
def smoke(tmp_path_factory):
    """Options for one small, non-square job that many tests share."""
    return {
        "config": "smoke",
        "set": {"dataset.size": [160, 112]},
        "out": tmp_path_factory.mktemp("runs"),
        "device": "cpu",
    }


@pytest.fixture(scope="session")
def dataset(smoke):
    return api.dataset("scissors", **smoke).dataset


@pytest.fixture(scope="session")
def mixed_options(smoke):
    return smoke | {"detector": "fps", "nkp": 9, "set": smoke["set"] | {"dataset.train": 24}}


@pytest.fixture(scope="session")
def mixed(mixed_options):
    """A dataset of two classes, in every format."""
    return api.dataset("scissors", "tweezers", format="COCO, bop", **mixed_options)


@pytest.fixture(scope="session")
def contents():
    return lambda folder: {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="session")
def swept(smoke, dataset, tmp_path_factory):
    """A small sweep with odd names, started twice at once. One instrument is unreadable and some runs cannot train."""
    folder = tmp_path_factory.mktemp("sweep")
    (folder / "junk.stl").write_text("not a mesh")
    (folder / "junk.pt").write_text("not a checkpoint")
    (folder / "=<b>é $x$.yaml").write_text(
        f"mesh: {BUNDLED['scissors'].with_suffix('.obj')}\nunits: mm\n"
        "keypoints: {'</script><i>tip': [0, 54, 0], screw: [0, 0, 2], a: [14, -78, 0], b: [-14, -78, 0]}",
        "utf-8",
    )
    (folder / "<i>study.yaml").write_text(
        "config: smoke\ninstruments: [scissors, '=<b>é $x$.yaml', junk.stl]\nnkp: [7]\ndetectors: [sift, fps, manual]\n"
        "set: {dataset.size: [160, 112]}\ngrid: {train.weights: [null, junk.pt]}",
        "utf-8",
    )
    file, out = folder / "<i>study.yaml", smoke["out"]
    command = [sys.executable, "-m", "surgikey", "sweep", file, f"--out={out}", "--device=cpu", "--json"]
    both = [subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) for _ in range(2)]
    outputs, statuses = [each.communicate() for each in both], [each.returncode for each in both]
    assert all(stdout for stdout, _ in outputs), outputs
    return SimpleNamespace(file=file, out=out, statuses=statuses, results=[json.loads(each) for each, _ in outputs])


@pytest.fixture(scope="session")
def one_core():
    """For long trainings, whose threads would mostly wait for each other beside the other half of the tests."""

    @contextmanager
    def limited():
        limit_cores(1)
        try:
            yield
        finally:
            limit_cores(None)
            threads.cache_clear()

    return limited


@pytest.fixture(scope="session")
def learned(smoke, one_core):
    """The evaluation of a tiny model that really finds the scissors."""
    sizes = {"dataset": {"size": [192, 160], "train": 100, "val": 8, "test": 12}, "scene.kind": "fixed"}
    with one_core():
        return api.evaluate(
            "scissors", nkp=8, **smoke | {"set": sizes | {"train": {"epochs": 50, "size": 96, "batch": 16}}}
        )


@pytest.fixture(scope="session")
def stereo(smoke):
    """Pairs and one sequence, of the scene that `learned` knows."""
    counts = {"train": 1, "val": 1, "test": 8, "sequences": 1, "frames": 40}
    changes = {"dataset": {"size": [192, 160], "stereo": True} | counts, "scene.kind": "fixed", "seed": 1}
    return api.dataset("scissors", **smoke | {"detector": "fps", "set": changes})


@pytest.fixture(scope="session")
def offline(tmp_path_factory):
    """Runs Python with a new home, and fails if it or its workers reach for the network. Nothing shows it is a test."""

    def run(arguments, home):
        (site := tmp_path_factory.mktemp("site")).joinpath("sitecustomize.py").write_text(WATCH)
        hints = ("PYTEST", "GITHUB", "YOLO", "XDG", "ORT_")
        env = {key: value for key, value in os.environ.items() if not key.startswith(hints)}
        env |= {"HOME": str(home), "ULTRALYTICS_API_KEY": "none", "MPLCONFIGDIR": matplotlib.get_cachedir()}
        done = subprocess.run(
            [sys.executable, *arguments], env=env | {"PYTHONPATH": str(site)}, cwd=home, capture_output=True, text=True
        )
        assert not (site / "attempts").exists(), (site / "attempts").read_text()
        return done

    return run


@pytest.fixture(scope="session")
def outside_data():
    if "SURGIKEY_TEST_DATA" not in os.environ:
        pytest.skip("SURGIKEY_TEST_DATA is not set")
    return Path(os.environ["SURGIKEY_TEST_DATA"])
