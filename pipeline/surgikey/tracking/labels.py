"""Where tools' points are in some of a video's frames: a user's labels, or a tracker's answers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np

from surgikey.errors import InputError, choices_hint

NOWHERE = complex(np.nan, np.nan)
EVERY_FRAME = range(2**62)


@dataclass(frozen=True, eq=False)
class Labels:
    path: Path
    names: list[str]
    frames: dict[int, np.ndarray]
    """Complex (tools, points), NaN for a point without a label. A frame with no tools is known to show none."""
    first: int = 0
    """The number that the file gives to a video's first frame."""
    images: dict[int, str] = field(default_factory=dict)
    """Where the frames stand for image files: the name of each, or "" if only its number is known."""

    def counted(self, first: int | None = None, files: Sequence[Path] = ()) -> Labels:
        """With frames counted from 0. Labels of image files go to those of `files` with their names or numbers."""
        numbers = {frame: frame - (self.first if first is None else first) for frame in self.frames}
        if self.images and first is None:
            by_name = {file.stem: position for position, file in enumerate(files)}
            by_number = {number_in(file.stem): position for position, file in enumerate(files)}
            found = {frame: by_name.get(name, by_number.get(frame, -1)) for frame, name in self.images.items()}
            numbers = found if min(found.values()) >= 0 else numbers
        if (earliest := min(numbers.values())) < 0:
            raise InputError(
                f"{self.path}: frame {min(self.frames)} is {-earliest} before the first; see --first-frame"
            )
        return Labels(self.path, self.names, {numbers[frame]: self.frames[frame] for frame in sorted(self.frames)})

    def within(self, frames: range) -> Labels:
        kept = {frame: tools for frame, tools in self.frames.items() if frame in frames}
        if not kept:
            span = f"{min(self.frames)} to {max(self.frames)}"
            raise InputError(f"frames: {self.path} has no labels in that range; it has frames {span}")
        return replace(self, frames=kept)

    def has(self, name: str) -> bool:
        return name.casefold() in map(str.casefold, self.names)

    def of_points(self, names: Sequence[str]) -> Labels:
        """Those points, in that order and in any letter case. One that the file lacks has no labels."""
        own = [name.casefold() for name in self.names]
        columns = [own.index(name.casefold()) if self.has(name) else -1 for name in names]
        every = np.concatenate(list(self.frames.values()))
        chosen = np.c_[every, np.full(len(every), NOWHERE)][:, columns]
        bounds = pairwise(accumulate(map(len, self.frames.values()), initial=0))
        frames = {frame: chosen[start:end] for frame, (start, end) in zip(self.frames, bounds, strict=True)}
        return replace(self, names=list(names), frames=frames)

    def shown(self) -> dict[int, np.ndarray]:
        """Its frames, without the tools that have no labelled point."""
        if np.isfinite(np.concatenate(list(self.frames.values()))).any(axis=1).all():
            return self.frames
        return {frame: tools[np.isfinite(tools).any(axis=1)] for frame, tools in self.frames.items()}

    def checked(self, names: Sequence[str]) -> list[str]:
        """The file's spelling of points that the user asks for."""
        for name in names:
            if not self.has(name):
                raise InputError(f"point: {self.path} has no point '{name}'. {choices_hint(name, self.names)}")
        return [own for own in self.names if own.casefold() in map(str.casefold, names)]


def number_in(stem: str) -> int | None:
    """The last number in an image's name."""
    found = re.search(r"(\d{1,18})\D*$", stem)
    return int(found[1]) if found else None


def frame_range(frames: str | range | None) -> range:
    """`FIRST:END`, as in a slice: END is left out, and either may be absent."""
    if frames is None:
        return EVERY_FRAME
    if isinstance(frames, str) and (match := re.fullmatch(r"\s*(\d*)\s*:\s*(\d*)\s*", frames)):
        frames = range(int(match[1] or 0), int(match[2] or EVERY_FRAME.stop))
    if not isinstance(frames, range) or not frames or frames.step != 1 or frames.start < 0:
        raise InputError(f"frames: '{frames}' is not a range such as 0:200, which ends before frame 200, or 200:")
    return frames
