"""The loop of Sznitman et al. (2012), for any detector: align, score the window, vote, accept; scan when lost."""

from dataclasses import dataclass, replace

from surgikey.tracking.alignment import align
from surgikey.tracking.pyramid import Pyramid
from surgikey.tracking.tool import Detector, Tool
from surgikey.tracking.voting import APART, fuse, peaks

TEMPLATE = 1.5
"""Its width in tool sizes: the paper's 50 px."""
SPARE_PEAKS = 2
WORTH_A_LOOK = 0.25
"""The share of the starting score that a scan's peak needs."""
TURN_RATE = 0.25
"""The share of a change in heading and size that is believed at once."""


@dataclass(frozen=True, eq=False)
class Sighting:
    tool: Tool
    frame: Pyramid
    """The next template is cut from it."""


class ToolMethod:
    """For `Follower`."""

    def __init__(self, detector: Detector, most: int) -> None:
        self._detector, self._most = detector, most

    def follow(self, frame: Pyramid, last: Sighting, before: Sighting | None) -> Sighting | None:
        tool = last.tool
        shift = align(last.frame, frame, tool.anchor, TEMPLATE * tool.size) - tool.anchor
        found = self._look(frame, replace(tool, points=tool.points + shift))
        if not found or found.score < self._detector.keep:
            return None
        return Sighting(replace(found, heading=tool.heading * (found.heading / tool.heading) ** TURN_RATE), frame)

    def scan(self, frame: Pyramid, known: list[Sighting], thorough: bool) -> list[Sighting]:
        detector, taken = self._detector, [each.tool for each in known]
        looked = []
        for peak in peaks(detector.everywhere(frame, thorough), taken, self._most - len(known) + SPARE_PEAKS):
            tool: Tool | None = peak
            for _ in range(detector.looks):
                tool = self._look(frame, tool) if tool and tool.score >= WORTH_A_LOOK * detector.start else None
            if tool and tool.score >= detector.start:
                looked.append(tool)
        for tool in sorted(looked, key=lambda each: -each.score):
            if all(abs(tool.anchor - other.anchor) > APART * other.size for other in taken):
                taken.append(tool)
        return [Sighting(tool, frame) for tool in taken[len(known) :]]

    def resumed(self, frame: Pyramid, found: Sighting, last: Sighting) -> Sighting:
        return found

    def gap(self, first: Sighting, second: Sighting) -> float:
        """A tool is taken to be ten sizes long, so two within a third of a size are the same."""
        return abs(first.tool.anchor - second.tool.anchor) / (10 * second.tool.size)

    def merit(self, sighting: Sighting) -> float:
        return sighting.tool.score / self._detector.start

    def _look(self, frame: Pyramid, expected: Tool) -> Tool | None:
        found = fuse(self._detector.window(frame, expected), expected, self._detector.agreeing)
        return found if found and frame.holds(found.anchor) else None
