import subprocess
import sys

import pytest

from surgikey import api
from surgikey.errors import RenderError
from surgikey.render import environment


def test_setup_names_the_blender_that_runs():
    installed = api.setup()
    script = "from importlib.metadata import version; print(version('bpy'), end='')"
    assert subprocess.check_output([installed.blender / "bin/python", "-c", script], text=True) == installed.version


@pytest.mark.parametrize("device", ["cpu", "auto"])
@pytest.mark.parametrize("lock", [None, "bpy==4.2.23\n"], ids=["half-installed", "outdated"])
def test_rendering_without_the_pinned_blender_says_what_to_run(tmp_path, lock, device):
    (home := tmp_path / "blender").joinpath("bin").mkdir(parents=True)
    (home / "bin/python").symlink_to(sys.executable)
    if lock:
        (home / environment.LOCK).write_text(lock)
    script = (
        "import pathlib, sys; from surgikey.render import environment; from surgikey.cli.commands import main;"
        "environment.HOME = pathlib.Path(sys.argv.pop()); main()"
    )
    options = ["--config=smoke", f"--device={device}", f"--out={tmp_path}", home]
    done = subprocess.run([sys.executable, "-c", script, "dataset", "scissors", *options], capture_output=True)
    assert done.returncode == 1 and b"run `surgikey setup`" in done.stderr and b"Traceback" not in done.stderr


def test_a_python_that_is_not_there_is_named_as_the_cause(tmp_path, monkeypatch):
    monkeypatch.setattr(environment, "HOME", tmp_path / "blender")
    with pytest.raises(RenderError, match=r"needs Python 3\.13"):
        api.setup(python=tmp_path / "python")
    with pytest.raises(RenderError, match="surgikey setup"):
        environment.check_installed()
