"""Gather windows from the labelled frames, boost on them, add the false alarms, and boost again."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from surgikey.devices import usable_cores
from surgikey.footage import in_order
from surgikey.progress import Progress
from surgikey.tracking.boosted.adaboost import boost
from surgikey.tracking.boosted.detector import BORDER, RATIO, TOOL_PX, Boosted, Stumps
from surgikey.tracking.boosted.edges import edge_sums, slopes
from surgikey.tracking.boosted.features import random_features, values
from surgikey.tracking.lessons import Lessons, Still
from surgikey.tracking.tool import Tool
from surgikey.tracking.voting import peaks

FEATURES_PER_STUMP, MOST_FEATURES = 20, 8000
"""The pool from which each round draws. Every window's value of each is held in memory."""
POSITIVES_PER_STUMP = 10
NEGATIVES_PER_STUMP = 16
ANY_ANGLE = 0.3
MIRRORED = 0.3
EDGE_SHARE = 0.7
"""Of the pixels in the windows about tools."""
MISS = 0.6
"""A window whose centre is this many tool sizes off is a negative."""
HELD_OUT = 0.2
TRUE_POSITIVES = 0.8
EARLY_ROUNDS = (0.15, 0.4)
"""Of the stumps, in the detectors that find the false alarms."""
MINED_FRAMES = 300
ALARMS_PER_FRAME = 8
FLOOR_SLACK = 0.03
LEAST_THRESHOLD = 0.02


@dataclass(frozen=True, eq=False)
class _Window:
    still: Still
    centre: complex
    right: complex
    positive: bool
    mirrored: bool = False

    def picture(self) -> np.ndarray:
        down = self.right * (-1j if self.mirrored else 1j)
        corner = self.centre - (BORDER - 0.5) * (self.right + down)
        return self.still.frame.cut(corner, self.right, down, (2 * BORDER, 2 * BORDER))


def train_stumps(lessons: Lessons, rounds: int, rng: np.random.Generator, progress: Progress) -> Stumps:
    stills = lessons.stills
    tools = [(still, tool) for still in stills for tool in still.tools]
    order = np.resize(rng.permutation(len(tools)), POSITIVES_PER_STUMP * rounds)
    windows, inner = [_positive(*tools[each], rng) for each in order], slice(BORDER // 2, -BORDER // 2)
    strengths = [np.hypot(*slopes(each.picture()))[inner, inner] for each in windows[:MINED_FRAMES]]
    least_slope = float(np.quantile(strengths, 1 - EDGE_SHARE))
    drawn = (_negative(stills[each], rng) for each in rng.integers(len(stills), size=NEGATIVES_PER_STUMP * rounds))
    windows += [each for each in drawn if _is_miss(each.still, each.centre)]
    features = random_features(min(FEATURES_PER_STUMP * rounds, MOST_FEATURES), rng)

    def tabled(some: list[_Window]) -> np.ndarray:
        def column(window: _Window) -> np.ndarray:
            return values(edge_sums(window.picture(), least_slope), BORDER, BORDER, features)

        return np.array(list(in_order(column, some, usable_cores())), np.uint8).reshape(-1, len(features)).T

    def boosted(table: np.ndarray, positive: np.ndarray, count: int, advance: Callable[[], None]) -> Stumps:
        chosen, cuts, says = boost(np.ascontiguousarray(table), positive, count, rng, advance)
        says /= abs(says).sum()
        running = np.where(table[chosen][:, positive] > cuts[:, None], says[:, None], -says[:, None]).cumsum(axis=0)
        floors = np.minimum(running.min(axis=1), 0) - FLOOR_SLACK
        return Stumps(features[chosen], cuts, says, floors, least_slope, LEAST_THRESHOLD)

    table, counts = tabled(windows), [max(1, round(share * rounds)) for share in EARLY_ROUNDS]
    with progress.task("Boosting", sum(counts) + 2 * rounds) as advance:
        for count in counts:
            early = boosted(table, np.array([each.positive for each in windows]), count, advance)
            alarms = _false_alarms(early, [stills[each] for each in rng.permutation(len(stills))[:MINED_FRAMES]])
            table, windows = np.hstack([table, tabled(alarms)]), windows + alarms
        positive = np.array([each.positive for each in windows])
        # The threshold comes from a twin that has not seen the end of each video.
        held = {still for video in lessons.videos for still in video[len(video) - int(HELD_OUT * len(video)) :]}
        seen = np.array([each.still not in held for each in windows])
        seen |= not (seen & positive).any()
        twin = boosted(table[:, seen], positive[seen], rounds, advance)
        threshold = _threshold(twin, [each for each in tools if each[0] in held] or tools)
        return replace(boosted(table, positive, rounds, advance), threshold=threshold)


def _positive(still: Still, tool: Tool, rng: np.random.Generator) -> _Window:
    return _varied(still, tool.anchor + tool.size * complex(*rng.normal(0, 0.04, 2)), True, rng)


def _negative(still: Still, rng: np.random.Generator) -> _Window:
    """Most are near a tool: on its shaft, its shadow, or just off. Those sharpen the peak."""
    if still.tools and rng.random() < 0.8:
        away = still.size * (MISS + rng.exponential(1.2)) * np.exp(2j * np.pi * rng.random())
        return _varied(still, still.tools[rng.integers(len(still.tools))].anchor + away, False, rng)
    return _varied(still, complex(*rng.random(2) * still.frame.size), False, rng)


def _varied(still: Still, centre: complex, positive: bool, rng: np.random.Generator) -> _Window:
    """The scale spans three levels, so that the three that vote agree on the place."""
    angle = rng.uniform(0, 2 * np.pi) if rng.random() < ANY_ANGLE else rng.normal(0, 0.25)
    right = still.size / TOOL_PX * RATIO ** rng.uniform(-1.5, 1.5) * np.exp(1j * angle)
    return _Window(still, centre, right, positive, rng.random() < MIRRORED)


def _is_miss(still: Still, place: complex) -> bool:
    return all(abs(place - tool.anchor) >= MISS * tool.size for tool in still.tools)


def _false_alarms(stumps: Stumps, stills: list[Still]) -> list[_Window]:
    def alarms(still: Still) -> list[Tool]:
        votes = Boosted(stumps, still.size / still.frame.span).everywhere(still.frame, thorough=False)
        return peaks(votes, [replace(tool, heading=MISS * tool.size) for tool in still.tools], ALARMS_PER_FRAME)

    found = zip(stills, in_order(alarms, stills, usable_cores()), strict=True)
    return [_Window(still, tool.anchor, tool.size / TOOL_PX, False) for still, tools in found for tool in tools]


def _threshold(stumps: Stumps, tools: list[tuple[Still, Tool]]) -> float:
    def margin(still: Still, tool: Tool) -> float:
        votes = Boosted(stumps, still.size / still.frame.span).window(still.frame, tool)
        return votes.scores[abs(votes.points - tool.anchor) < MISS * tool.size].max(initial=0)

    return max(float(np.quantile([margin(*each) for each in tools], 1 - TRUE_POSITIVES)), LEAST_THRESHOLD)
