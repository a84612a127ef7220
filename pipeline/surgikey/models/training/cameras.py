"""What other cameras would make of the same scene. Red and blue may swap, so RGB arrays work as BGR ones do."""

import cv2
import numpy as np

_NOISE = np.random.default_rng(0).normal(128, 32, 1 << 20).clip(0, 255).astype(np.uint8)
_LEVELS = np.linspace(0, 1, 256)[:, None, None]
UNTOUCHED = 0.15
"""The share of harsh changes that are mild ones after all."""
GREY_SENSORS = 0.4
FIXED_GREY = 0.2
FIXED_COARSE_COLOUR = 0.3


def retaken(image: np.ndarray, rng: np.random.Generator, varied: bool, strips: bool = False) -> np.ndarray:
    """A render, `restyled` for its kind of scene.

    The fixed scene's ground has one colour. Networks would rely on that alone, which a grey camera does not give, and
    which JPEG and video keep at half the resolution.
    """
    if not varied:
        if (draw := rng.random()) < FIXED_GREY:
            return _grey(restyled(image, rng, False, strips))
        if draw < FIXED_GREY + FIXED_COARSE_COLOUR:
            image = _with_coarse_colour(image, strips)
    return restyled(image, rng, varied, strips)


def restyled(image: np.ndarray, rng: np.random.Generator, harsh: bool, strips: bool = False) -> np.ndarray:
    """Mild changes suit one fixed scene, and `harsh` ones any camera. Nothing mixes the rows of stacked `strips`."""
    harsh = harsh and rng.random() > UNTOUCHED
    if rng.random() < 0.5:
        image = cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
    if rng.random() < 0.25:
        image = cv2.GaussianBlur(image, (5, 1 if strips else 5), rng.uniform(0.4, 1.2))
    elif harsh and not strips and rng.random() < 0.2:
        image = cv2.filter2D(image, -1, _shaken(rng) if rng.random() < 0.5 else _sharpening(rng))
    exposure, balance, contrast = (0.35, 0.1, 0.35) if harsh else (0.15, 0.04, 0.15)
    gains = np.exp(rng.normal(0, exposure) + rng.normal(0, balance, 3))
    # Many industrial cameras apply no gamma, which deepens their shadows and burns their highlights.
    gamma = np.exp(rng.normal(0.15 * harsh, contrast))
    floor = harsh * 0.15 * rng.random() ** 2
    if harsh:
        # No camera would leave the whole picture white or black.
        level = (np.mean(cv2.mean(image[::8, ::8])[:3]) / 255 / 0.65 + 0.01) ** gamma * 0.65
        gains *= np.clip(gains.mean() * level, 0.05, 0.85 - floor) / (gains.mean() * level)
    curves = floor + gains * (_LEVELS / 0.65) ** gamma * 0.65
    image = cv2.LUT(image, np.rint(255 * curves).clip(0, 255).astype(np.uint8))
    if rng.random() < (0.6 if harsh else 0.3):
        noise = np.resize(_NOISE[rng.integers(len(_NOISE) // 2) :][: image.size], image.shape)
        strength = (12 * rng.random() ** 2 if harsh else rng.uniform(0, 6)) / 32
        image = cv2.addWeighted(image, 1, noise, strength, -127.5 * strength)
    if harsh and rng.random() < GREY_SENSORS:
        image = _grey(image)
    if harsh and not strips and rng.random() < 0.2:
        packed = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 90))])[1]
        image = np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR))
    return image


def _grey(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)


def _with_coarse_colour(image: np.ndarray, strips: bool) -> np.ndarray:
    parted = cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb)
    coarse = cv2.GaussianBlur(parted, (5, 1 if strips else 5), 1)
    coarse[..., 0] = parted[..., 0]
    return cv2.cvtColor(coarse, cv2.COLOR_YCrCb2BGR)


def _shaken(rng: np.random.Generator) -> np.ndarray:
    """The kernel of a motion blur about its middle."""
    kernel, (x, y) = np.zeros((7, 7), np.float32), rng.integers(1, 6, 2).tolist()
    cv2.line(kernel, (x, y), (6 - x, 6 - y), 1)
    kernel += kernel[::-1, ::-1]
    return kernel / kernel.sum()


def _sharpening(rng: np.random.Generator) -> np.ndarray:
    kernel = np.full((3, 3), -rng.uniform(0.03, 0.2), np.float32)
    kernel[1, 1] += 1 - kernel.sum()
    return kernel
