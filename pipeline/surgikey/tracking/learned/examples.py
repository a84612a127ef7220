"""The crops that the network learns from: labelled frames, varied, and drawn tools."""

import cv2
import numpy as np

from surgikey.models.spotting import CROP, TOOL_PX, Example, normalised
from surgikey.models.training.cameras import restyled
from surgikey.tracking.learned.forceps import draw_forceps, draw_rod, draw_shadow
from surgikey.tracking.learned.strokes import paint
from surgikey.tracking.learned.tissue import decoy, glare, membrane, recoloured, tissue
from surgikey.tracking.lessons import Lessons, Still
from surgikey.tracking.tool import Tool

MOST_TISSUES = 128
DRAWN = 0.6
"""The share of crops with a drawn tool, where the labels are of a joint and two tips."""
STRAIGHTENED = 0.6
"""The share that are as a followed tool is shown: along x, at about the usual size. The rest are as in a scan."""
ELSEWHERE, COVERED, AT_BORDER = 0.22, 0.3, 0.08
"""The shares that are aimed at no tool, that have patches beside a real one, and that a frame's border crosses."""
DARK = 35
Scene = tuple[np.ndarray, list[Tool]]
MIDDLE = (CROP - 1) / 2 * (1 + 1j)


class Examples:
    def __init__(self, lessons: Lessons, steps: int, rng: np.random.Generator) -> None:
        self._videos, self._layout = lessons.videos, lessons.layout
        self._tissues = [Still(tissue(rng), [], TOOL_PX) for _ in range(min(MOST_TISSUES, 4 + steps // 20))]
        self._tips = self._tips_from_left(lessons)

    def __call__(self, rng: np.random.Generator) -> Example:
        place, heading = self._placing(rng)
        video = self._videos[rng.integers(len(self._videos))]
        still = video[rng.integers(len(video))]
        if rng.random() < ELSEWHERE or not (still.tools or self._tips):
            image, tools = self._ground(still, rng, made_up=0.4)
            if not tools and rng.random() < 0.6:
                decoy(image, place, heading, rng)
        elif self._tips and (rng.random() < DRAWN or not still.tools):
            image, tools = self._drawn(still, place, heading, rng)
        else:
            image, tools = self._real(still, place, heading, rng)
        for clutter, share in ((glare, 0.2), (membrane, 0.3), (decoy, 0.15)):
            if rng.random() < share:
                ahead = complex(rng.normal(1.2, 0.25), rng.normal(0, 0.3 if clutter is membrane else 0.6))
                clutter(image, place + heading * ahead, heading * np.exp(1j * rng.normal(0, 0.4)), rng)
        if self._tips and rng.random() < 0.25:
            toward = heading * np.exp(1j * rng.uniform(1, 2 * np.pi - 1))
            draw_rod(image, place + heading * rng.random() - toward * rng.uniform(1, 2.5), toward, rng)
        shown = _filmed(image, place, abs(heading), rng)
        points = np.reshape([tool.points for tool in tools], (len(tools), len(self._layout.names)))
        return Example(normalised(shown), points, np.array([tool.heading for tool in tools], complex))

    def _placing(self, rng: np.random.Generator) -> tuple[complex, complex]:
        """Where in the crop the tool is to lie, and its heading there."""
        if rng.random() < STRAIGHTENED:
            spread, zoom, angle = 0.2, rng.normal(0, 0.24), rng.normal(0, 0.35 if self._layout.rear is None else 0.2)
        else:
            spread, zoom, angle = 0.36, rng.triangular(-0.8, 0, 1), rng.uniform(0, 2 * np.pi)
        place, heading = MIDDLE + complex(*rng.uniform(-spread, spread, 2)) * CROP, TOOL_PX * np.exp(zoom + 1j * angle)
        # Now and then the crop is of the shaft.
        return place + heading * rng.uniform(0, 4) * (rng.random() < 0.12), heading

    def _drawn(self, still: Still, place: complex, heading: complex, rng: np.random.Generator) -> Scene:
        image, tools = self._ground(still, rng, made_up=0.7)
        # A tool in the dark could not be seen, and would teach the network to guess.
        x, y = np.clip([place.real, place.imag], 0, CROP - 1).astype(int)
        while image[y, x].mean() < DARK:
            image, tools = self._ground(still, rng, made_up=1)
        if all(abs(tool.anchor - place) > 3 * TOOL_PX for tool in tools):
            points = np.full(len(self._layout.names), np.nan, complex)
            points[0], points[self._tips] = place, draw_forceps(image, place, heading, rng)
            tools.append(Tool(points, heading))
        return image, tools

    def _real(self, still: Still, place: complex, heading: complex, rng: np.random.Generator) -> Scene:
        tool = still.tools[rng.integers(len(still.tools))]
        image, tools = self._crop(still, tool.anchor, tool.heading / heading, place, rng)
        if self._tips and rng.random() < 0.3:
            draw_shadow(image, place, heading, rng)
        if rng.random() < 0.3:
            other = self._ground(still, rng, made_up=1)[0]
            image *= (other * (1 / (other.mean() + 1)) + 0.05) ** np.float32(rng.uniform(0.2, 0.8))
        # Parts are covered, so that neither the tissue beside the tool nor one mark on it is relied on.
        if rng.random() < COVERED:
            other, shown = self._ground(still, rng, made_up=0)
            if all(abs(each.anchor - MIDDLE) > 0.7 * CROP for each in shown):
                for _ in range(rng.integers(1, 4)):
                    radius, angle = rng.uniform(0.4, 1.5), rng.uniform(0, 2 * np.pi)
                    middle = place + heading * (radius + rng.uniform(0.3, 1.2)) * np.exp(1j * angle)
                    path, radii = np.array([middle, 2 * middle - place]), np.full(2, radius * abs(heading))
                    paint(image, other, path, radii, rng.uniform(1, 6), np.ones((2, 2, 3), np.float32))
        return image, tools

    def _ground(self, still: Still, rng: np.random.Generator, made_up: float) -> Scene:
        """Any part of a frame, and more often one near a tool, where the light is."""
        if rng.random() < made_up:
            still = self._tissues[rng.integers(len(self._tissues))]
            centre = still.frame.centre + complex(*rng.uniform(-70, 70, 2))
        elif still.tools and rng.random() < 0.6:
            away = still.size * rng.uniform(2, 5) * np.exp(1j * rng.uniform(0, 7))
            centre = still.tools[rng.integers(len(still.tools))].anchor + away
        else:
            centre = complex(*rng.random(2) * still.frame.size)
        step = still.size / TOOL_PX * np.exp(complex(rng.uniform(-0.9, 0.6), rng.uniform(0, 7)))
        return self._crop(still, centre, step, MIDDLE, rng)

    def _crop(self, still: Still, source: complex, step: complex, place: complex, rng: np.random.Generator) -> Scene:
        """`source` comes to lie at `place`, a little out of shape. Half of the crops are of the mirrored frame."""
        mirrored = rng.random() < 0.5
        strain = complex(*rng.normal(0, 0.06, 2))
        right, down = (step * (unit + strain * unit.conjugate()) for unit in (1 + 0j, 1j))
        nearest = min(still.tools, key=lambda tool: abs(tool.anchor - source), default=None)
        if mirrored:
            # About the tool's own axis, so that it heads as before.
            axis = np.exp(2j * np.angle(nearest.heading)) if nearest else 1
            right, down = axis * right.conjugate(), axis * down.conjugate()
        image = still.frame.cut(source - place.real * right - place.imag * down, right, down, (CROP, CROP))
        area = (right.conjugate() * down).imag

        def shown(offsets: np.ndarray) -> np.ndarray:
            return ((offsets.conjugate() * down).imag + 1j * (right.conjugate() * offsets).imag) / area

        order = list(self._layout.mirrored) if mirrored else slice(None)
        tools = [
            Tool(place + shown(tool.points[order] - source), complex(shown(np.array(tool.heading))))
            for tool in still.tools
        ]
        return image.astype(np.float32), tools

    @staticmethod
    def _tips_from_left(lessons: Lessons) -> list[int]:
        """No tool is drawn unless its labels are known to mean a joint with two tips ahead of it."""
        pair = lessons.layout.paired
        if len(pair) != 2:
            return []
        tools = [tool for still in lessons.stills for tool in still.tools]
        tips = np.array([(tool.points[pair] - tool.anchor) / tool.heading for tool in tools])
        ahead, aside = np.nanmedian(tips.real, axis=0), np.nanmedian(tips.imag, axis=0)
        return [pair[each] for each in aside.argsort()] if ahead.min() > 0.5 else []


def _filmed(image: np.ndarray, place: complex, size: float, rng: np.random.Generator) -> np.ndarray:
    shown = recoloured(image, rng)
    if rng.random() < 0.12:
        shown = cv2.GaussianBlur(shown, (0, 0), size * rng.uniform(0.04, 0.09))
    shown = restyled(shown, rng, harsh=rng.random() < 0.3)
    if rng.random() < AT_BORDER:
        outward = np.exp(1j * rng.uniform(0, 2 * np.pi))
        corners = place + outward * (size * rng.uniform(0.1, 1.5) + 3 * CROP * np.array([-1j, 1j, 1 + 1j, 1 - 1j]))
        cv2.fillConvexPoly(shown, np.c_[corners.real, corners.imag].astype(np.int32), (0, 0, 0), cv2.LINE_AA)
    return shown
