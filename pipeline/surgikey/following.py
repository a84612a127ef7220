"""The loop that follows things through a video, finds them again when they are lost, and keeps their identities."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.optimize import linear_sum_assignment

NEWCOMER_EVERY = 20
RECOVER_EVERY = 3
"""Frames between scans: while all is followed, and while something is missing."""
FRESH_LOSS = 2
"""For this many frames after a loss, each frame is scanned; the first thoroughly."""
MISSED_FOR = 90
"""Something that is gone for longer is only looked for with the newcomers."""
SAME_GAP = 0.03
NEAR_GAP = 1.0
GAP_PER_FRAME = 0.2
"""A find takes a lost thing's identity if it is near, or has had the time to move that far."""
CLEARLY_BETTER = 0.4


class Method[Frame, State](Protocol):
    """How one kind of thing is found and followed."""

    def follow(self, frame: Frame, last: State, before: State | None) -> State | None:
        """Where it is now, or None if it is lost. `last` and `before` are of the two frames before."""

    def scan(self, frame: Frame, known: list[State], thorough: bool) -> list[State]:
        """Whatever else is in the frame."""

    def resumed(self, frame: Frame, found: State, last: State) -> State:
        """`found`, in whichever of its look-alike forms goes on from `last`."""

    def gap(self, first: State, second: State) -> float:
        """How far apart they are, in their own lengths. Infinite if they cannot be the same thing."""


@dataclass(frozen=True)
class Roster[State]:
    """For things whose number is known. Identities stay under `places`, and frames are scanned until all are sure."""

    places: int
    merit: Callable[[State], float]
    """A thing is sure from 1 up."""


@dataclass
class _Track[State]:
    last: State
    before: State | None = None
    missed: int = 0


class Follower[Frame, State]:
    """Call it on each frame in turn. It gives what is seen, by identities that count from 0."""

    def __init__(self, method: Method[Frame, State], roster: Roster[State] | None = None) -> None:
        self._method, self._roster = method, roster
        self._tracks: list[_Track[State]] = []
        self._frames = self._unscanned = 0

    def __call__(self, frame: Frame) -> dict[int, State]:
        seen: dict[int, State] = {}
        for identity, track in enumerate(self._tracks):
            state = None if track.missed else self._method.follow(frame, track.last, track.before)
            if state is not None and all(self._method.gap(state, other) > SAME_GAP for other in seen.values()):
                track.last, track.before, seen[identity] = state, track.last, state
            else:
                track.missed += 1
        missed = min((track.missed for track in self._tracks if track.missed), default=np.inf)
        thorough = not self._frames or missed == 1
        self._frames, self._unscanned = self._frames + 1, self._unscanned + 1
        pause = NEWCOMER_EVERY if seen and missed > MISSED_FOR else 1 if missed <= FRESH_LOSS else RECOVER_EVERY
        if self._roster and sum(self._roster.merit(each) >= 1 for each in seen.values()) < self._roster.places:
            pause, thorough = 1, thorough or self._frames % NEWCOMER_EVERY == 0
        if thorough or self._unscanned >= pause:
            self._unscanned = 0
            found = self._method.scan(frame, list(seen.values()), thorough)
            admitted = self._admit(frame, self._placed(found, seen, self._roster) if self._roster else found)
            seen |= admitted
        return dict(sorted(seen.items()))

    def _placed(self, found: list[State], seen: dict[int, State], roster: Roster[State]) -> list[State]:
        """The finds for which there is room. One that is clearly better takes the place of something in `seen`."""
        placed: list[State] = []
        for state in sorted(found, key=roster.merit, reverse=True):
            if len(seen) + len(placed) == roster.places:
                weakest = min(seen, key=lambda identity: roster.merit(seen[identity]), default=None)
                if weakest is None or roster.merit(state) < roster.merit(seen[weakest]) + CLEARLY_BETTER:
                    break
                self._tracks[weakest].missed = 1
                del seen[weakest]
            placed.append(state)
        return placed

    def _admit(self, frame: Frame, found: list[State]) -> dict[int, State]:
        lost = [(identity, track) for identity, track in enumerate(self._tracks) if track.missed]
        gaps = np.reshape(
            [self._method.gap(s, track.last) for s in found for _, track in lost], (len(found), len(lost))
        )
        possible = gaps <= [NEAR_GAP + GAP_PER_FRAME * track.missed for _, track in lost]
        if self._roster and len(self._tracks) + len(found) > self._roster.places:
            possible[:] = True
        pairs = zip(*linear_sum_assignment(np.where(possible, gaps, gaps[possible].sum() + 1)), strict=True)
        heirs = {number: lost[column] for number, column in pairs if possible[number, column]}
        admitted = {}
        for number, state in enumerate(found):
            if number in heirs:
                identity, track = heirs[number]
                self._tracks[identity] = _Track(self._method.resumed(frame, state, track.last))
            else:
                identity = len(self._tracks)
                self._tracks.append(_Track(state))
            admitted[identity] = self._tracks[identity].last
        return admitted
