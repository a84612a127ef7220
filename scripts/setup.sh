#!/bin/sh
# Make .venv from the pinned versions, and see that Blender starts in it. Run from the top of the checkout.
set -eu
export DEBIAN_FRONTEND=noninteractive

say() { echo "setup: $*" >&2; }
has() { command -v "$1" >/dev/null 2>&1; }
wanted=$(cat .python-version)
is_wanted() { "$1" -V 2>/dev/null | grep -qF "Python $wanted."; }

# Run a command as root if that needs no password.
as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else has sudo && sudo -n "$@"; fi
}

# Use the uv that is installed, or else fetch one into the checkout with any Python that has pip.
find_uv() {
    if has uv; then
        echo uv
    elif [ -x .venv-uv/bin/uv ] || python3 -m pip install --quiet --target .venv-uv uv==0.14.0 >&2; then
        echo .venv-uv/bin/uv
    else
        return 1
    fi
}

venv_from_a_python_here() {
    for python in "python$wanted" python3 python "${PYENV_ROOT:-${HOME:-}/.pyenv}/versions/$wanted"*/bin/python; do
        if is_wanted "$python" && "$python" -m venv --clear .venv >/dev/null 2>&1; then return; fi
    done
    return 1
}

make_venv() {
    venv_from_a_python_here && return
    # Debian and Ubuntu ship Python without venv and pip.
    if ! has uv && has apt-get && as_root apt-get update -qq && as_root apt-get install -y python3-venv python3-pip; then
        venv_from_a_python_here && return
    fi
    if uv=$(find_uv) && "$uv" venv --clear --seed --python "$wanted" .venv; then return; fi
    say "surgikey needs Python $wanted, and there is none here that can make a virtual environment."
    say "Install Python $wanted with its venv module, or install uv (https://docs.astral.sh/uv/), and run make again."
    exit 1
}

install_blender_libraries() {
    if has apt-get; then
        line="apt-get install -y libx11-6 libxrender1 libxxf86vm1 libxfixes3 libxi6 libxkbcommon0 libsm6 libgl1"
        as_root apt-get update -qq || true
    elif has dnf; then
        line="dnf install -y libX11 libXrender libXxf86vm libXfixes libXi libxkbcommon libSM libglvnd-glx"
    else
        say "Blender needs these system libraries: X11, Xrender, Xxf86vm, Xfixes, Xi, xkbcommon, SM and GL."
        return
    fi
    say "installing Blender's system libraries"
    # shellcheck disable=SC2086
    as_root $line && return
    say "Blender needs some system libraries. Run this, then make again:"
    echo "    sudo $line" >&2
    exit 1
}

if ! is_wanted .venv/bin/python || ! .venv/bin/python -m pip --version >/dev/null 2>&1; then make_venv; fi
say "installing the pinned packages into .venv (about 7 GB; the first time takes a few minutes)"
.venv/bin/python -m pip install --quiet --disable-pip-version-check --no-deps -r requirements.lock
PYTHONWARNINGS="ignore:Editable installation" \
    .venv/bin/python -m pip install --quiet --disable-pip-version-check --no-deps --no-build-isolation -e .
.venv/bin/surgikey setup >/dev/null
if ! .venv/surgikey-blender/bin/python -c 'import bpy' 2>/dev/null; then
    install_blender_libraries
    .venv/surgikey-blender/bin/python -c 'import bpy'
fi
say "ready"
