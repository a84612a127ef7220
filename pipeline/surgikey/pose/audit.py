"""Check a stereo calibration against the first images that show an instrument, and name what is wrong with it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from surgikey.config import MM_PER_UNIT
from surgikey.errors import InputError
from surgikey.geometry.instance import rigid
from surgikey.pose.calibration_file import BASELINE_MM, UNITS_RULE
from surgikey.pose.shot import Shot, Solution

MOST_TRIALS = 10
CLEAR_LEAD = 0.1
"""In a solution's cost."""
SWAPPED = "the cameras are swapped: give the first camera's images first; R and T lead from its frame to the second's"


class Audit:
    def __init__(self, source: str) -> None:
        self._source, self._doubts = source, 0
        self.passed = False

    def allows(self, shot: Shot, found: list[Solution], solve: Callable[[Shot], list[Solution]]) -> bool:
        """Whether no usual mistake explains the images better than `found`. One that clearly does is an error.

        A pose is not enough: swapped images show a flat instrument mirrored in depth, which can fit nearly as well.
        """
        if not found and self._doubts >= MOST_TRIALS:
            return False
        cost, lead = min((each.cost for each in found), default=np.inf), np.inf
        for mended, cause in islice(_mendings(shot), 1 if found else None):
            for rival in solve(mended):
                lead = min(lead, rival.cost - cost)
                if rival.sure and rival.cost - cost < -CLEAR_LEAD:
                    raise InputError(f"{self._source}: {cause}")
        self.passed |= bool(found) and lead > CLEAR_LEAD
        allowed = bool(found) and lead >= 0
        self._doubts += not allowed
        return allowed

    @property
    def suspicion(self) -> str | None:
        if self.passed or not self._doubts:
            return None
        return (
            f"Both cameras saw an instrument, but no pose clearly fitted both. Check that {self._source} is of these "
            "cameras as they stand now, that they are in step and not swapped, and that the mesh is that instrument's"
        )


def _mendings(shot: Shot) -> Iterator[tuple[Shot, str]]:
    """Only the first mistake can leave a pose that fits."""
    if shot.exchanged:
        yield shot.exchanged(), SWAPPED
    yield replace(shot, rig=replace(shot.rig, mounts=np.linalg.inv(shot.rig.mounts))), SWAPPED
    rig, (same, mount) = shot.rig, shot.rig.mounts
    factors = {factor: f"Add 'units: {unit}' to it" for unit, factor in MM_PER_UNIT.items() if factor > 1}
    for factor, advice in (factors | dict.fromkeys((0.1, 0.001), UNITS_RULE)).items():
        if BASELINE_MM[0] <= (baseline_mm := factor * rig.baseline_mm) <= BASELINE_MM[1]:
            yield (
                replace(shot, rig=replace(rig, mounts=np.array([same, rigid(mount[:3, :3], factor * mount[:3, 3])]))),
                f"the baseline is in the wrong unit: it reads as {rig.baseline_mm:.4g} mm, but the images fit "
                f"{baseline_mm:.4g} mm. {advice}",
            )
