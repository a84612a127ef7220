"""Paint shaded, soft-edged strokes: a tool's parts, its shadow, a vessel."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True, fastmath=True)
def paint(
    image: np.ndarray, ink: np.ndarray, path: np.ndarray, radii: np.ndarray, blur: float, gains: np.ndarray
) -> None:
    """Within `radii` of the complex `path`, the float `image` becomes `ink` times `gains` (along, across, 3).

    With the image itself for ink, the stroke is see-through.
    """
    height, width = image.shape[:2]
    reach, last = radii.max() + blur + 1, len(path) - 1
    spans = path[1:] - path[:-1]
    inverse = spans.conjugate() / (np.abs(spans) ** 2 + 1e-9)
    for y in range(max(0, int(path.imag.min() - reach)), min(height, int(path.imag.max() + reach) + 1)):
        for x in range(max(0, int(path.real.min() - reach)), min(width, int(path.real.max() + reach) + 1)):
            least = reach * reach
            piece, share, side = -1, 0.0, 0.0
            for each in range(last):
                offset = complex(x, y) - path[each]
                local = offset * inverse[each]
                within = min(max(local.real, 0.0), 1.0)
                away = offset - within * spans[each]
                squared = away.real**2 + away.imag**2
                if squared < least:
                    least = squared
                    piece, share, side = each, within, local.imag
            if piece < 0:
                continue
            distance, radius = np.sqrt(least), radii[piece] + share * (radii[piece + 1] - radii[piece])
            cover = min(max((radius - distance) / (2 * blur) + 0.5, 0.0), 1.0)
            cover = cover * cover * (3 - 2 * cover) * min(1.0, 1.3 * radius / blur)
            row = (piece + share) / last * (gains.shape[0] - 1.001)
            column = (1 + np.copysign(min(distance / radius, 1.0), side)) / 2 * (gains.shape[1] - 1.001)
            i, j = int(row), int(column)
            for c in range(3):
                near = gains[i, j, c] + (column - j) * (gains[i, j + 1, c] - gains[i, j, c])
                far = gains[i + 1, j, c] + (column - j) * (gains[i + 1, j + 1, c] - gains[i + 1, j, c])
                image[y, x, c] += cover * (ink[y, x, c] * (near + (row - i) * (far - near)) - image[y, x, c])


def tint(image: np.ndarray, path: np.ndarray, radii: np.ndarray, blur: float, gain: float | np.ndarray) -> None:
    """Darken or brighten what lies under a stroke."""
    paint(image, image, path, radii, blur, np.full((2, 2, 3), gain, np.float32))
