"""A trained tracker: its folder, and the object that is called on each frame."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import Field, model_validator

from surgikey.errors import InputError
from surgikey.files import versioned, write_json
from surgikey.following import Follower, Roster
from surgikey.media import as_bgr
from surgikey.tracking.detectors import METHODS
from surgikey.tracking.layout import Layout
from surgikey.tracking.method import ToolMethod
from surgikey.tracking.pyramid import Pyramid
from surgikey.yaml_file import Record, validate

FORMAT = 1
CARD = "tracker.json"
MOST_TOOLS = 16


class Card(Record):
    format: int = FORMAT
    method: str
    points: list[str]
    """As they are reported."""
    layout: Layout
    tools: int = Field(ge=1, le=MOST_TOOLS)
    size_share: float = Field(ge=0.001, le=2)

    @model_validator(mode="after")
    def _fits_together(self) -> Card:
        numbers = list(range(len(self.layout.names)))
        if (
            self.method not in METHODS
            or sorted(self.layout.mirrored) != numbers
            or {*self.points} - {*self.layout.names}
        ):
            raise ValueError("its method, points and layout do not fit together")
        return self

    def write(self, folder: Path) -> None:
        write_json(folder / CARD, self.model_dump())

    @classmethod
    def read(cls, folder: Path) -> Card:
        if not (folder / CARD).is_file():
            raise InputError(
                f"{folder} is not a tracker's folder: `surgikey tracker train` makes one, with {CARD} in it"
            )
        with versioned(folder / CARD, FORMAT) as data:
            return validate(cls, data, str(folder / CARD))


@dataclass(frozen=True, eq=False)
class TrackedTool:
    tool: int
    """Its identity, from 0."""
    pixels: np.ndarray
    """(points, 2), in the order of `Tracker.points`."""
    score: float


class Tracker:
    """Call it on each frame of one video in turn. It gives the tools in view."""

    def __init__(self, folder: Path, tools: int | None = None) -> None:
        card = Card.read(folder)
        self.points, self.tools = card.points, card.tools if tools is None else tools
        if not 1 <= self.tools <= MOST_TOOLS:
            raise InputError(f"tools: {tools} is not from 1 to {MOST_TOOLS}")
        method = ToolMethod(METHODS[card.method].load(folder, card.layout, card.size_share), self.tools)
        self._follow = Follower(method, Roster(self.tools, method.merit))
        self._order = [card.layout.names.index(name) for name in card.points]

    def __call__(self, image: np.ndarray) -> list[TrackedTool]:
        # The next template is cut from this frame, and a camera may write the next frame over it.
        seen = self._follow(Pyramid(as_bgr(image).copy()))
        places = {identity: (each.tool.points[self._order], each.tool.score) for identity, each in seen.items()}
        return [TrackedTool(identity, np.c_[z.real, z.imag], score) for identity, (z, score) in places.items()]
