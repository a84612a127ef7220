"""Start BlenderProc 2.8.0 on the `bpy` wheel. Import this before anything of BlenderProc's.

Its own launcher would download Blender 4.2 and run pip, and its `init()` fails on the wheel at the interface language.
"""

import os
import tempfile

import bpy

os.environ["OUTSIDE_OF_THE_INTERNAL_BLENDER_PYTHON_ENVIRONMENT_BUT_IN_RUN_SCRIPT"] = "1"
# BlenderProc imports GitPython, which otherwise fails on a machine without git.
os.environ["GIT_PYTHON_REFRESH"] = "quiet"

from blenderproc.python.camera import CameraUtility as camera
from blenderproc.python.renderer import RendererUtility as renderer
from blenderproc.python.types import MeshObjectUtility as objects
from blenderproc.python.types.LightUtility import Light
from blenderproc.python.utility.Initializer import _Initializer, clean_up
from blenderproc.python.utility.SetupUtility import SetupUtility

__all__ = ["Light", "camera", "objects", "renderer", "start"]


def start(backend: str, gpu_index: int | None) -> None:
    """An empty scene with BlenderProc's default settings, on the given Cycles backend."""
    SetupUtility.setup_utility_paths(tempfile.gettempdir())
    clean_up(clean_up_camera=True)
    bpy.context.scene.render.engine = "CYCLES"
    renderer.set_render_devices(backend == "CPU", backend, gpu_index)
    # BlenderProc lets the processor join in beside the GPU, and then the pixels depend on how they share the work.
    for device in bpy.context.preferences.addons["cycles"].preferences.devices:
        device.use = device.use and device.type != "CPU"
    # Its denoiser is a node in Blender 4's compositor, which Blender 5 has replaced. Cycles has the same one built in.
    renderer.set_denoiser = lambda _: None
    _Initializer.set_default_parameters()
