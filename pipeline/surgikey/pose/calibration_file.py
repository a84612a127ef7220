from pathlib import Path

import cv2
import numpy as np

from surgikey.geometry.rig import Rig

CALIBRATION = "calibration.yaml"


def write_calibration(path: Path, rig: Rig) -> None:
    """In OpenCV's own YAML, with `T` in millimetres."""
    entries: dict[str, object] = {"image_width": rig.cameras[0].width, "image_height": rig.cameras[0].height}
    for number, camera in enumerate(rig.cameras, 1):
        entries |= {f"K{number}": camera.K, f"D{number}": np.zeros((1, 5))}
    if len(rig.cameras) > 1:
        entries |= {"R": rig.mounts[1, :3, :3], "T": rig.mounts[1, :3, 3:]}
    storage = cv2.FileStorage(".yaml", cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    for key, value in entries.items():
        storage.write(key, value)
    path.write_text(storage.releaseAndGetString(), newline="\n")
