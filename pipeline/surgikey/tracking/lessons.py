"""The labelled frames that a detector learns from."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import cv2
import numpy as np

from surgikey.errors import InputError
from surgikey.footage import Footage
from surgikey.media import rescaled
from surgikey.progress import Progress
from surgikey.tracking.labels import Labels
from surgikey.tracking.layout import Layout
from surgikey.tracking.pyramid import Pyramid
from surgikey.tracking.tool import Tool

MOST_STILLS = 1200
"""More labelled frames than this are thinned evenly: neighbours are alike, and all are held in memory."""
MOST_TOOL_PX = 48
MOST_SPAN_PX = 800
"""Frames are shrunk to these, since no detector looks closer."""
USUAL_SHARE = 1 / 13
"""A tool's size over the frame's, where the labels do not show it."""
SHARES = (0.01, 0.5)
MOST_OUTSIDE = 0.1


@dataclass(frozen=True, eq=False)
class Still:
    frame: Pyramid
    tools: list[Tool]
    """All that are in view. A heading's angle is 0 where the labels do not show it."""
    size: float
    """Of a tool in this video."""


@dataclass(frozen=True, eq=False)
class Lessons:
    layout: Layout
    videos: list[list[Still]]

    @property
    def stills(self) -> list[Still]:
        return [still for video in self.videos for still in video]

    @property
    def size_share(self) -> float:
        """The usual size of a tool over that of its frame."""
        shown = [video[0] for video in self.videos if any(still.tools for still in video)]
        return float(np.median([still.size / still.frame.span for still in shown]))


def gather(sources: Sequence[tuple[Footage, Labels]], tool_px: float | None, progress: Progress) -> Lessons:
    """All the labels have the same points, in frames counted from 0."""
    names = sources[0][1].names
    tools = [np.concatenate(list(labels.frames.values())) for _, labels in sources]
    centres = [Pyramid(next(footage.frames(progress.note)).read()).centre for footage, _ in sources]
    layout = Layout.of(names, np.concatenate(tools), np.repeat(centres, list(map(len, tools))))
    stride = max(1, sum(len(labels.frames) for _, labels in sources) / MOST_STILLS)
    videos = [
        _stills(footage, labels.of_points(layout.names), layout, tool_px, stride, progress)
        for footage, labels in sources
    ]
    if not any(still.tools for video in videos for still in video):
        raise InputError(f"no frame of {sources[0][1].path} has '{layout.names[0]}' labelled on each of its tools")
    return Lessons(layout, list(filter(None, videos)))


def _stills(
    footage: Footage, labels: Labels, layout: Layout, tool_px: float | None, stride: float, progress: Progress
) -> list[Still]:
    shown = labels.shown()
    # A tool without its anchor cannot be learned from, and must not pass for background.
    usable = [number for number, tools in shown.items() if np.isfinite(tools[:, 0]).all()]
    wanted = {usable[int(index)] for index in np.arange(0, len(usable), stride)}
    every, last, stills, outside = np.concatenate(list(shown.values())), max(labels.frames), [], []
    usual = np.exp(1j * np.angle(np.nansum(layout.directions(every))))
    size = tool_px or layout.jaw_px(every)
    with progress.task(f"Reading {footage.path.name}", last + 1) as advance:
        for frame in islice(footage.frames(progress.note), last + 1):
            advance()
            if frame.number in wanted:
                whole, tools = Pyramid(frame.read()), shown[frame.number]
                outside += [not whole.holds(place) for place in tools[:, 0]]
                directions = np.where(np.isfinite(own := layout.directions(tools)), own, usual)
                share = np.clip(size / whole.span if size else USUAL_SHARE, *SHARES)
                stills.append(_shrunk(whole, tools, directions, share * whole.span))
    if frame.number < last:
        raise InputError(
            f"{labels.path} labels frame {last}, but {footage.path} has frames 0 to {frame.number}; "
            "see --frames and --first-frame"
        )
    if sum(outside) > MOST_OUTSIDE * len(outside):
        raise InputError(
            f"{labels.path}: {sum(outside)} of {len(outside)} tools lie outside "
            f"the {whole.size[0]} x {whole.size[1]} frames of {footage.path}"
        )
    return stills


def _shrunk(frame: Pyramid, tools: np.ndarray, directions: np.ndarray, size: float) -> Still:
    factor = min(1, max(MOST_TOOL_PX / size / 2, min(MOST_TOOL_PX / size, MOST_SPAN_PX / frame.span)))
    if factor < 1:
        frame = Pyramid(cv2.resize(frame.image, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA))
        tools = rescaled(tools.real, factor) + 1j * rescaled(tools.imag, factor)
    return Still(frame, [Tool(*each) for each in zip(tools, factor * size * directions, strict=True)], factor * size)
