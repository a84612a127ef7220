"""Name the cause when both cameras see an instrument, but no pose explains both images."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from surgikey.config import MM_PER_UNIT
from surgikey.errors import InputError
from surgikey.geometry.rig import Rig, rigid
from surgikey.pose.calibration_file import BASELINE_MM, UNITS_RULE
from surgikey.pose.shot import Shot

MOST_TRIALS = 10


class Audit:
    """Watches a stereo calibration until a pose in both cameras has borne it out."""

    def __init__(self, source: str) -> None:
        self._source, self._disagreements = source, 0
        self.passed = False

    def disagreed(self, shot: Shot, solves: Callable[[Shot], bool]) -> None:
        """Try the usual mistakes, and refuse the calibration if mending one makes the mesh fit both images."""
        self._disagreements += 1
        if self._disagreements <= MOST_TRIALS:
            for mended, cause in _mendings(shot):
                if solves(mended):
                    raise InputError(f"{self._source}: {cause}")

    @property
    def suspicion(self) -> str | None:
        if self.passed or not self._disagreements:
            return None
        return (
            f"Both cameras saw an instrument, but no pose ever fitted both. Check that {self._source} is of these "
            "cameras as they stand now, that they are in step, and that the mesh is that instrument's"
        )


def _mendings(shot: Shot) -> Iterator[tuple[Shot, str]]:
    rig, (same, mount) = shot.rig, shot.rig.mounts
    swapped = (
        "the cameras are swapped: give the first camera's images first; R and T lead from its frame to the second's"
    )
    if shot.exchanged:
        yield shot.exchanged(), swapped
    yield replace(shot, rig=Rig(rig.cameras, np.array([same, np.linalg.inv(mount)]))), swapped
    factors = {factor: f"T is in {unit}; add 'units: {unit}'" for unit, factor in MM_PER_UNIT.items() if factor > 1}
    for factor, advice in (factors | dict.fromkeys((0.1, 0.001), UNITS_RULE)).items():
        if BASELINE_MM[0] <= (baseline_mm := factor * rig.baseline_mm) <= BASELINE_MM[1]:
            yield (
                replace(shot, rig=Rig(rig.cameras, np.array([same, rigid(mount[:3, :3], factor * mount[:3, 3])]))),
                f"the baseline is in the wrong unit: it reads as {rig.baseline_mm:.4g} mm, but the images fit "
                f"{baseline_mm:.4g} mm. {advice}",
            )
