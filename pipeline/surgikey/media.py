"""Image files. In memory a colour image is 8-bit BGR, as in OpenCV and Ultralytics."""

from pathlib import Path

import cv2
import numpy as np

from surgikey.errors import InputError
from surgikey.store import writing

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp")


def read_image(path: Path, grey: bool = False) -> np.ndarray:
    data = np.fromfile(path, np.uint8)
    image = cv2.imdecode(data, cv2.IMREAD_GRAYSCALE if grey else cv2.IMREAD_COLOR) if len(data) else None
    if image is None:
        raise InputError(f"{path} cannot be read as an image")
    return image


def write_png(path: Path, image: np.ndarray) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with writing(path) as draft:
        draft.write_bytes(cv2.imencode(".png", image)[1].tobytes())


def list_images(source: Path) -> list[Path]:
    """An image file, or a folder's images in name order."""
    if source.is_file():
        return [source]
    if not source.is_dir():
        raise InputError(f"{source} does not exist")
    shown = (path for path in source.iterdir() if path.is_file() and not path.name.startswith("."))
    images = sorted(path for path in shown if path.suffix.lower() in IMAGE_SUFFIXES)
    if not images:
        raise InputError(f"{source} holds no images ({', '.join(IMAGE_SUFFIXES)})")
    return images
