"""An image as the networks are shown it."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from surgikey.media import as_bgr, size_of, without_bars
from surgikey.models.crops import binned


class Picture:
    """What lies between an image's black bars."""

    def __init__(self, image: np.ndarray) -> None:
        self.image, self.corner = without_bars(as_bgr(image))
        self.size = size_of(self.image)
        self._known: dict[Hashable, Any] = {}

    def binned(self, factor: int) -> np.ndarray:
        return self.once(factor, lambda: binned(self.image, factor))

    def once[T](self, key: Hashable, work: Callable[[], T]) -> T:
        """Keypoints and poses in one picture share their work."""
        if key not in self._known:
            self._known[key] = work()
        return self._known[key]
