"""The formats in which a dataset can also be written. Each module here is one, and has a function `write`.

It takes the dataset's folder, the folder to fill, the instruments, their keypoints, and what to call after each image.
"""

from collections.abc import Sequence
from pkgutil import iter_modules

from surgikey.errors import InputError, choices_hint

FORMATS = [module.name for module in iter_modules(__path__)]


def checked_formats(formats: str | Sequence[str]) -> list[str]:
    """Each entry may name several, as in "coco,bop". Every dataset is in YOLO's format already."""
    names = ",".join([formats] if isinstance(formats, str) else formats).lower().replace(",", " ").split()
    for name in names:
        if name not in (*FORMATS, "yolo"):
            raise InputError(f"unknown format '{name}'. {choices_hint(name, [*FORMATS, 'yolo'])}")
    return [name for name in FORMATS if name in names]
