"""Videos and their labels in; a self-contained tracker out."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from surgikey.config import Settings
from surgikey.devices import Device
from surgikey.errors import InputError, choices_hint
from surgikey.files import file_hash
from surgikey.footage import Footage
from surgikey.progress import Progress
from surgikey.results import TrackerResult
from surgikey.store import Store
from surgikey.tracking.detectors import METHODS
from surgikey.tracking.label_files import counted_labels
from surgikey.tracking.labels import Labels
from surgikey.tracking.lessons import gather
from surgikey.tracking.tracker import MOST_TOOLS, Card
from surgikey.typed import as_name

VERSION = 1
Source = tuple[Footage, Labels]


def labelled_footage(video: Path, labels: Path, frames: range, first: int | None, progress: Progress) -> Source:
    footage = Footage.open(video, sequence=True)
    return footage, counted_labels(labels, first, () if footage.is_video else footage.files, progress).within(frames)


def tracker(
    sources: list[Source],
    method: str,
    points: Sequence[str],
    settings: Settings,
    store: Store,
    device: Device,
    progress: Progress,
) -> TrackerResult:
    if (method := as_name(method)) not in METHODS:
        raise InputError(f"unknown method '{method}'. {choices_hint(method, METHODS)}")
    kind, names = METHODS[method], _shared_points([labels for _, labels in sources], points)
    if kind.anchor_only and len(points) > 1:
        raise InputError(f"point: the {method} method follows one point")
    sources = _merged([(footage, labels.of_points(names)) for footage, labels in sources])
    most = max(len(tools) for _, labels in sources for tools in labels.frames.values())
    if most > MOST_TOOLS:
        raise InputError(f"a frame has {most} labelled tools; the limit is {MOST_TOOLS}")

    def build(folder: Path) -> None:
        lessons = gather(sources, settings.tracker.tool_px, progress)
        kind.train(lessons, settings, folder, device, progress)
        followed = list(lessons.layout.names[:1]) if kind.anchor_only else names
        Card(method=method, points=followed, layout=lessons.layout, tools=most, size_share=lessons.size_share).write(
            folder
        )

    inputs = {"version": VERSION, "method": method, "points": names, "sources": list(map(_fingerprint, sources))}
    inputs |= {"seed": settings.seed, "effort": kind.effort(settings), "tool_px": settings.tracker.tool_px}
    folder = store.make(store.step("trackers", f"{sources[0][0].path.stem[:36]}-{method}", inputs, build))
    return TrackerResult(folder, method, Card.read(folder).points, most, sum(len(each.frames) for _, each in sources))


def _shared_points(files: list[Labels], asked: Sequence[str]) -> list[str]:
    """Files may lack some points. Those that share none are more likely to be spelt differently."""
    showing = [labels for labels in files if any(map(len, labels.frames.values()))]
    if not showing:
        raise InputError(f"{files[0].path} labels no tool to learn from")
    fullest = max(showing, key=lambda labels: len(labels.names))
    for labels in showing:
        if strange := [name for name in labels.names if not (asked or fullest.has(name))]:
            raise InputError(
                f"{labels.path} has the point '{strange[0]}', which {fullest.path} lacks. "
                "Name the points alike, or choose some with --point"
            )
    return fullest.checked(asked) if asked else fullest.names


def _merged(sources: list[Source]) -> list[Source]:
    """A video that is named twice has the tools of both files."""
    merged: dict[Path, Source] = {}
    for footage, labels in sources:
        video = footage.path.resolve()
        earlier = merged[video][1].frames if video in merged else {}
        frames = earlier | labels.frames
        for number in earlier.keys() & labels.frames.keys():
            known, tools = earlier[number], labels.frames[number]
            new = [tool for tool in tools if not any(np.array_equal(tool, each, equal_nan=True) for each in known)]
            frames[number] = np.vstack([known, *new])
        merged[video] = footage, replace(labels, frames=dict(sorted(frames.items())))
    return list(merged.values())


def _fingerprint(source: Source) -> list:
    footage, labels = source
    files = [file for number, file in enumerate(footage.files) if footage.is_video or number in labels.frames]
    places = {number: [tools.real.tolist(), tools.imag.tolist()] for number, tools in labels.frames.items()}
    return [list(map(file_hash, files)), places]
