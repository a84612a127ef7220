"""One moment, as each camera of a rig saw it."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from surgikey.geometry.rig import Rig
from surgikey.media import size_of
from surgikey.models.crops import apart_either_way
from surgikey.models.picture import Picture
from surgikey.pose.fit import Eye, PoseFit


@dataclass(frozen=True, eq=False)
class Shot:
    rig: Rig
    pictures: tuple[Picture, ...]
    exchanged: Callable[[], Shot] | None = None
    """Gives the shot in which each camera has the other's image."""
    _eyes: dict[tuple[int, int], Eye] = field(default_factory=dict, init=False)

    @property
    def cameras(self) -> range:
        return range(len(self.pictures))

    def eye(self, number: int, factor: int = 1) -> Eye:
        if (number, factor) not in self._eyes:
            image, corner = self.pictures[number].binned(factor), self.pictures[number].corner
            camera = self.rig.cameras[number].within(corner, 1 / factor, size_of(image))
            self._eyes[number, factor] = Eye(camera, self.rig.mounts[number], image, factor)
        return self._eyes[number, factor]


@dataclass(frozen=True, eq=False)
class Solution:
    class_id: int
    fit: PoseFit
    error_px: float
    cost: float
    """The mean log of the misfits, by which rival explanations of the same images are compared."""
    sure: bool

    def gap(self, other: Solution) -> float:
        """Between the two long axes' ends, whichever way round, in lengths."""
        if self.class_id != other.class_id:
            return np.inf
        return apart_either_way(self.fit.instance.ends_mm(), other.fit.instance.ends_mm())
