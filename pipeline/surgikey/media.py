"""Image files. In memory a colour image is 8-bit BGR, as in OpenCV and Ultralytics."""

import io
from contextlib import suppress
from pathlib import Path

import cv2
import imagesize
import numpy as np

from surgikey.errors import InputError
from surgikey.files import writing

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp")
HDRI_SUFFIXES = (".hdr", ".exr")
MOST_PIXELS = 250_000_000
PNG_END = b"IEND\xaeB`\x82"
SENSOR_BITS = (8, 10, 12)
"""Industrial cameras store these in 16 bits without stretching them."""
BLACK = 8
"""The brightest level of a black bar, after compression."""
BAR_PROBES = 33


def read_image(path: Path, grey: bool = False) -> np.ndarray:
    """Upright, and without any alpha."""
    image = _decoded(path, cv2.IMREAD_ANYDEPTH | (cv2.IMREAD_GRAYSCALE if grey else cv2.IMREAD_COLOR))
    if image.dtype not in (np.uint8, np.uint16):
        raise InputError(f"{path} has pixels of type {image.dtype}; save it with 8 or 16 bits")
    return _in_8_bits(image)


def is_whole_png(path: Path) -> bool:
    """A power cut can leave a file short that was written in full."""
    with suppress(OSError), path.open("rb") as file:
        file.seek(-len(PNG_END), io.SEEK_END)
        return file.read() == PNG_END
    return False


def check_pixels(source: Path, width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise InputError(f"{source} has {width:,} x {height:,} pixels; the limit is {MOST_PIXELS // 10**6} million")


def check_image(path: Path) -> None:
    """Refuse what `read_image` would, in a fraction of the time."""
    if path.suffix.lower() in (".jpg", ".jpeg"):
        _decoded(path, cv2.IMREAD_REDUCED_GRAYSCALE_8)
    else:
        read_image(path, grey=True)


def read_hdri(path: Path) -> np.ndarray:
    """An equirectangular panorama, as linear RGB."""
    if path.suffix.lower() == ".exr":
        import OpenEXR

        try:
            channels = OpenEXR.File(str(path), separate_channels=True).channels()
            light = np.dstack([channels[name].pixels for name in "RGB"])
        except Exception as error:  # its errors share no class
            raise InputError(f"{path} cannot be read as an RGB image") from error
    else:
        light = _decoded(path, cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)[..., ::-1]
    if not 1.9 < light.shape[1] / light.shape[0] < 2.1:
        raise InputError(f"{path} is not an equirectangular panorama, which is twice as wide as it is high")
    return np.nan_to_num(light.astype(np.float32), posinf=65504).clip(0)


def _decoded(path: Path, flags: int) -> np.ndarray:
    check_pixels(path, *imagesize.get(io.BytesIO(data := path.read_bytes())))
    with suppress(cv2.error):
        if (image := cv2.imdecode(np.frombuffer(data, np.uint8), flags)) is not None:
            return image
    raise InputError(f"{path} cannot be read as an image: it is damaged, cut short, or something else")


def _in_8_bits(image: np.ndarray) -> np.ndarray:
    if image.dtype == np.uint8:
        return image
    brightest = int(image.max())
    return (image >> next((bits for bits in SENSOR_BITS if brightest < 2**bits), 16) - 8).astype(np.uint8)


def as_bgr(image: np.ndarray) -> np.ndarray:
    """A caller's array as `read_image` would give it."""
    image = np.asarray(image)
    channels = 1 if image.ndim == 2 else image.shape[2] if image.ndim == 3 else 0
    if image.dtype not in (np.uint8, np.uint16) or channels not in (1, 3, 4) or not image.size:
        raise InputError(
            "an image must be a uint8 or uint16 array of shape (height, width) or (height, width, 1, 3 or 4), "
            f"not {image.dtype} of shape {image.shape}"
        )
    image = np.ascontiguousarray(_in_8_bits(image))
    return image if channels == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR if channels == 1 else cv2.COLOR_BGRA2BGR)


def size_of(image: np.ndarray) -> tuple[int, int]:
    return image.shape[1], image.shape[0]


def rescaled(pixels: np.ndarray, factor: float | np.ndarray) -> np.ndarray:
    """Pixels in an image that is `factor` times the size."""
    return (pixels + 0.5) * factor - 0.5


def without_bars(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The picture between a video's black bars, and its corner (x, y). A black background is no bar, and stays."""

    def lit_shares(lines: np.ndarray) -> np.ndarray:
        blue, green, red = lines[:, np.linspace(0, lines.shape[1] - 1, BAR_PROBES).astype(int)].T > BLACK
        return (blue | green | red).mean(axis=0)

    def span(lines: np.ndarray) -> slice:
        if lit_shares(lines[[0, -1]]).min() > 0.5:
            return slice(0, None)
        lit = lit_shares(lines)
        some, most = np.flatnonzero(lit), np.flatnonzero(lit > 0.5)
        if len(most) < len(lines) / 4:
            return slice(0, None)
        # A bar ends in a straight edge, which compression blurs over one block of 16 pixels.
        return slice(most[0] if most[0] - some[0] <= 16 else 0, most[-1] + 1 if some[-1] - most[-1] <= 16 else None)

    rows, columns = span(image), span(image.swapaxes(0, 1))
    return image[rows, columns], np.array([columns.start, rows.start])


def write_image(path: Path, image: np.ndarray) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with writing(path) as draft:
        draft.write_bytes(cv2.imencode(path.suffix, image)[1].tobytes())


def list_images(source: Path, suffixes: tuple[str, ...] = IMAGE_SUFFIXES) -> list[Path]:
    """An image file, or a folder's images in name order."""
    if source.is_file():
        return [source]
    if not source.is_dir():
        raise InputError(f"{source} does not exist")
    shown = (path for path in source.iterdir() if path.is_file() and not path.name.startswith("."))
    images = sorted(path for path in shown if path.suffix.lower() in suffixes)
    if not images:
        raise InputError(f"{source} holds no images ({', '.join(suffixes)})")
    return images
