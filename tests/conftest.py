import os
from pathlib import Path

import pytest
from hypothesis import settings

from surgikey import api
from surgikey.geometry.description import load_instrument

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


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
def learned(smoke):
    """The evaluation of a tiny model that really finds the scissors."""
    sizes = {"dataset": {"size": [192, 160], "train": 100, "val": 8, "test": 12}, "scene.kind": "fixed"}
    return api.evaluate(
        "scissors", nkp=8, **smoke | {"set": sizes | {"train": {"epochs": 50, "size": 96, "batch": 16}}}
    )


@pytest.fixture(scope="session")
def outside_data():
    if "SURGIKEY_TEST_DATA" not in os.environ:
        pytest.skip("SURGIKEY_TEST_DATA is not set")
    return Path(os.environ["SURGIKEY_TEST_DATA"])
