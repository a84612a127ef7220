"""Blender's own virtual environment, inside ours: its wheel is built for one older Python alone."""

import os
import re
import subprocess
import sys
from pathlib import Path

import surgikey.blender_scripts
from surgikey.errors import RenderError
from surgikey.progress import Progress

PYTHON_VERSION = "3.13"
HOME = Path(sys.prefix, "surgikey-blender")
SCRIPTS = Path(surgikey.blender_scripts.__path__[0])
LOCK = "requirements.lock"
"""In SCRIPTS. A copy in HOME says that these versions are wholly installed."""


def blender_version() -> str:
    return re.findall(r"^bpy==(\S+)", _pinned(), re.MULTILINE)[0]


def check_installed() -> None:
    if not _installed():
        raise RenderError("rendering needs Blender: run `surgikey setup` to install it")


def blender_command(module: str, *arguments: str | Path) -> list[str | Path]:
    """The command line that runs a module under Blender's Python, with surgikey's modules at hand."""
    check_installed()
    return [_python(), "-P", SCRIPTS / "launch.py", surgikey.__path__[0], module, *arguments]


def install(python: str | Path | None, progress: Progress) -> Path:
    """`python` is the interpreter to build on; by default uv finds one, or else downloads one."""
    if _installed():
        return HOME
    progress.note(f"Installing Blender {blender_version()} into {HOME} (1.6 GB)")
    pyenv = Path(os.environ.get("PYENV_ROOT", "~/.pyenv")).expanduser().glob(f"versions/{PYTHON_VERSION}*/bin")
    _run(
        ["uv", "venv", "--quiet", "--clear", "--no-project", "--python", python or PYTHON_VERSION, HOME],
        f"Blender's wheel needs Python {PYTHON_VERSION}. Install it; `surgikey setup --python PATH` names it",
        PATH=os.pathsep.join([*map(str, pyenv), *os.get_exec_path()]),
    )
    # pip, unlike uv, follows the user's pip settings, such as a mirror.
    _run(
        ["pip", "--python", _python(), "install", "--quiet", "--no-deps", "--requirement", SCRIPTS / LOCK],
        f"pip could not install Blender's packages. They need Python {PYTHON_VERSION}, the network and 3 GB of disk",
    )
    (HOME / LOCK).write_text(_pinned())
    return HOME


def _run(command: list[str | Path], trouble: str, **variables: str) -> None:
    if subprocess.run([sys.executable, "-P", "-m", *command], env=os.environ | variables, stdout=2).returncode:
        raise RenderError(trouble)


def _installed() -> bool:
    return _python().exists() and (HOME / LOCK).exists() and (HOME / LOCK).read_text() == _pinned()


def _pinned() -> str:
    return (SCRIPTS / LOCK).read_text()


def _python() -> Path:
    return HOME / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
