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
def outside_data():
    if "SURGIKEY_TEST_DATA" not in os.environ:
        pytest.skip("SURGIKEY_TEST_DATA is not set")
    return Path(os.environ["SURGIKEY_TEST_DATA"])
