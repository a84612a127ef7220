"""What the entries of calibration files mean, under the many names that they go by."""

from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

import cv2
import numpy as np

from surgikey.config import MM_PER_UNIT, unit_symbol
from surgikey.errors import InputError
from surgikey.geometry.instance import rigid
from surgikey.geometry.rig import Rig
from surgikey.geometry.view import turn
from surgikey.pose.calibration import Calibration, Optics
from surgikey.pose.entries import Entry, read_entries

CALIBRATION = "calibration.yaml"
BASELINE_MM = (1, 3000)
UNITS_RULE = "T is read in millimetres, and ROS camera_info in metres"
NAMES = {
    "matrix": ("k", "m", "cameramatrix", "cm", "mtx", "intrinsics", "intrinsicmatrix"),
    "distortion": (
        *("d", "dist", "distcoeffs", "distcoeff", "distcoefs", "distortion"),
        *("distortioncoefficients", "distortioncoeffs"),
    ),
    "model": ("distortionmodel", "fisheyemodel"),
    "width": ("imagewidth", "width"),
    "height": ("imageheight", "height"),
    "size": ("imagesize", "size", "resolution"),
    "rectification": ("rectificationmatrix", "r"),
    "projection": ("projectionmatrix", "p"),
    "rotation": ("r", "rotation", "rotationmatrix"),
    "translation": ("t", "translation", "translationvector"),
    "units": ("units", "unit"),
}
SPELT_OUT = {
    "matrix": "camera_matrix",
    "distortion": "distortion_coefficients",
    "model": "distortion_model",
    "width": "image_width",
    "height": "image_height",
    "units": "units",
}
NEARLY = 0.8
SIDE_NAMES = (("left", "l", "leftcamera", "leftcam"), ("right", "r", "rightcamera", "rightcam"))
FISHEYE = {"fisheye": True, "equidistant": True, "1": True, "0": False, "": False}
FISHEYE |= dict.fromkeys(("plumb_bob", "rational_polynomial", "radtan"), False)
Entries = dict[str, Entry]


def read_calibration(paths: Sequence[Path]) -> Calibration:
    """From one file, or several that each hold a part: a camera each, or the cameras and how they stand."""
    source, files = " and ".join(map(str, paths)) or "the calibration", [read_entries(path) for path in paths]
    shared = {key: entry for entries in files for key, entry in entries.items()}
    cameras = _named_cameras(shared) or [_own(entries) for entries in files if "matrix" in _own(entries)]
    _check_spelling(shared, {kind for each in (*cameras, _own(shared)) for kind in each})
    if not 1 <= len(cameras) <= 2:
        raise InputError(
            f"{source}: expected one or two camera matrices, as K or camera_matrix, or as K1 and K2 (M1 and M2); "
            f"found {len(cameras)}"
        )
    general, mounts = _own(shared), [np.eye(4)]
    if len(cameras) == 2:
        if "translation" in general and "rotation" in general:
            t_mm = general["translation"].numbers(3) * _mm_per_unit(general.get("units"))
            mounts.append(rigid(_rotation(general["rotation"]), t_mm))
        elif all("projection" in each and "rectification" in each for each in cameras):
            # ROS marks the right camera by its shift, so the files' order does not matter.
            cameras.sort(key=lambda each: np.abs(_rectified(each)[:3, 3]).sum())
            left, right = map(_rectified, cameras)
            mounts.append(right @ np.linalg.inv(left))
        else:
            raise InputError(f"{source} has two cameras, but not R and T, which say how they stand; add their file")
        _check_baseline(source, float(np.linalg.norm(mounts[1][:3, 3])))
    sizes = {kind: general[kind] for kind in ("width", "height", "size", "model") if kind in general}
    return Calibration(source, tuple(_optics(sizes | each) for each in cameras), np.array(mounts))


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


def _own(entries: Entries, sides: Sequence[str] = ("",)) -> Entries:
    """By what they are, the entries whose names begin or end with one of `sides`."""
    return {
        kind: entries[key]
        for kind, names in NAMES.items()
        for name in names
        for side in sides
        for key in (name + side, side + name)
        if key in entries
    }


def _check_spelling(entries: Entries, found: set[str]) -> None:
    """Files hold much else, so a key is a mistake only if it is nearly the name of something that is lacking."""
    lacking = {name.replace("_", ""): name for kind, name in SPELT_OUT.items() if kind not in found}
    for key, entry in entries.items():
        if (near := get_close_matches(key, lacking, 1, NEARLY)) and abs(len(key) - len(near[0])) <= 1:
            raise InputError(f"{entry.where} is an unknown key. Did you mean '{lacking[near[0]]}'?")


def _named_cameras(entries: Entries) -> list[Entries]:
    def numbered(number: int) -> tuple[str, ...]:
        return tuple(f"{prefix}{number}" for prefix in ("", "cam", "camera"))

    first = 0 if "matrix" in _own(entries, numbered(0)) else 1
    cameras = [_own(entries, (*names, *numbered(first + number))) for number, names in enumerate(SIDE_NAMES)]
    return [each for each in cameras if "matrix" in each]


def _optics(camera: Entries) -> Optics:
    matrix, K = camera["matrix"], camera["matrix"].numbers(9).reshape(3, 3)
    if K[0, 0] <= 1 or K[1, 1] <= 1 or not np.allclose(K[[1, 2, 2, 2], [0, 0, 1, 2]], [0, 0, 0, 1]):
        raise InputError(f"{matrix.where} must be [fx 0 cx; 0 fy cy; 0 0 1] in pixels. Is it transposed, or empty?")
    if "distortion" not in camera:
        raise InputError(
            f"{matrix.where} has no distortion coefficients beside it (D, D1, D2 or distortion_coefficients); "
            "for images without distortion, give zeros"
        )
    model = str(camera["model"].value or "").strip().strip('"').lower() if "model" in camera else ""
    if model not in FISHEYE:
        raise InputError(f"{camera['model'].where}: '{model}' is not plumb_bob, rational_polynomial or equidistant")
    distortion = camera["distortion"].numbers(*(4,) if FISHEYE[model] else (0, 4, 5, 8, 12, 14))
    size = None
    if "width" in camera and "height" in camera:
        size = int(camera["width"].numbers(1)[0]), int(camera["height"].numbers(1)[0])
    elif "size" in camera:
        width, height = camera["size"].numbers(2)
        size = int(width), int(height)
    return Optics(K, distortion if len(distortion) else np.zeros(4), FISHEYE[model], size)


def _rotation(entry: Entry) -> np.ndarray:
    numbers = entry.numbers(9, 3)
    if len(numbers) == 3:
        return turn(numbers)
    left, stretches, right = np.linalg.svd(numbers.reshape(3, 3))
    if np.abs(stretches - 1).max() > 0.01 or np.linalg.det(left @ right) < 0:
        raise InputError(f"{entry.where} is not a rotation")
    return left @ right


def _rectified(camera: Entries) -> np.ndarray:
    """From the pair's rectified frame to this camera's. ROS gives the shift in metres."""
    P, R = camera["projection"].numbers(12).reshape(3, 4), _rotation(camera["rectification"])
    return rigid(R.T, R.T @ np.linalg.lstsq(P[:, :3], P[:, 3])[0] * MM_PER_UNIT["m"])


def _mm_per_unit(entry: Entry | None) -> float:
    unit = unit_symbol(str(entry.value).strip().strip('"')) if entry else "mm"
    if entry and unit not in MM_PER_UNIT:
        raise InputError(f"{entry.where} must be one of {', '.join(MM_PER_UNIT)}")
    return MM_PER_UNIT[unit]


def _check_baseline(source: str, baseline_mm: float) -> None:
    if not baseline_mm:
        raise InputError(f"{source}: the baseline is 0, so this is no stereo calibration. Is one camera given twice?")
    if not BASELINE_MM[0] <= baseline_mm <= BASELINE_MM[1]:
        raise InputError(
            f"{source}: the baseline is {baseline_mm:g} mm, so its unit must be wrong. "
            + ("If T is in metres, add 'units: m'" if baseline_mm < BASELINE_MM[0] else UNITS_RULE)
        )
