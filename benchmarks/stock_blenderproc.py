"""Render one pickled shot with BlenderProc's own defaults and render call, and save pixels and seconds.

Cycles' built-in denoiser stands in for BlenderProc's, which Blender 5 cannot run. This runs under Blender's Python.
"""

import pickle
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from surgikey.blender_scripts import cycles, startup, studio
from surgikey.blender_scripts.studio import OPENCV_TO_BLENDER_CAMERA


def main(request: Path, answer: Path) -> None:
    shot = pickle.loads(request.read_bytes())
    startup.start("CPU", None)
    stage = studio.Studio()
    stage.arrange(shot)
    stage.set_lens(shot.layers[0].K, shot.layers[0].size)
    startup.camera.add_camera_pose(shot.camera_to_ground @ OPENCV_TO_BLENDER_CAMERA)
    # Linear output, so that it can be compared with the reference; it costs no time.
    startup.renderer.set_output_format("OPEN_EXR", 32)
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        startup.renderer.render(folder, return_data=False)
        seconds = time.perf_counter() - started
        np.savez(answer, pixels=cycles.read_exr(str(next(Path(folder).glob("*.exr")))), seconds=seconds)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
