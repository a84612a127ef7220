"""Compare answers with labels. A labelled point without an answer is a miss."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from surgikey.tracking.labels import Labels

THRESHOLDS_PX = (5, 10, 15, 20, 25, 30, 35, 40)
CORRECT_PX = 20
"""For runs of correct frames, as in the paper."""
UNRELATED_PX = 1e6


@dataclass(frozen=True, eq=False)
class Errors:
    px: np.ndarray
    """(labelled tools, points): infinite for a miss, and NaN where there is no label."""
    frames: np.ndarray
    """Of each labelled tool."""
    false_finds: float
    """Answers beyond the number of tools, per labelled frame."""

    def runs(self) -> np.ndarray:
        """The lengths of the unbroken runs of labelled frames in which every point is correct."""
        wrong = self.frames[(self.px > CORRECT_PX).any(axis=1)]
        correct = ~np.isin(np.unique(self.frames), wrong)
        changes = np.flatnonzero(np.diff(np.r_[False, correct, False]))
        return changes[1::2] - changes[::2]


def compare(tracks: Labels, labels: Labels) -> Errors:
    """Both have the same points. In each frame an answer serves one labelled tool, whatever their numbers."""
    labelled, answered, nothing = labels.shown(), tracks.shown(), np.empty((0, len(labels.names)), complex)
    alike = defaultdict(list)
    for frame, tools in labelled.items():
        alike[len(tools), len(answered.get(frame, nothing))].append(frame)
    rows, frames, extra = [], [], 0
    for (count, answers), numbers in alike.items():
        found = np.array([answered.get(frame, nothing) for frame in numbers])
        rows.append(_paired(np.array([labelled[frame] for frame in numbers]), found))
        frames.append(np.repeat(numbers, count))
        extra += max(answers - count, 0) * len(numbers)
    order = np.argsort(np.concatenate(frames), kind="stable")
    return Errors(np.concatenate(rows)[order], np.concatenate(frames)[order], extra / len(labelled))


def _paired(tools: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """Errors (frames x tools, points), from labels and answers (frames, tools or answers, points)."""
    gaps = np.nan_to_num(abs(tools[:, :, None] - answers[:, None]), nan=np.inf)
    costs = np.where(np.isfinite(tools)[:, :, None], gaps.clip(max=UNRELATED_PX), 0).sum(axis=3)
    served, by = np.array(list(map(linear_sum_assignment, costs))).swapaxes(0, 1)
    found, frames = np.full(tools.shape, np.inf), np.arange(len(tools))[:, None]
    found[frames, served] = gaps[frames, served, by]
    return np.concatenate(np.where(np.isfinite(tools), found, np.nan))


def figures(errors_px: np.ndarray) -> dict:
    """Those of `TrackScore` that each point has too. They are None where there is nothing to average."""
    labelled = errors_px[~np.isnan(errors_px)]
    answered = labelled[np.isfinite(labelled)]
    return {
        "within_px": {str(most): float(np.mean(labelled <= most)) for most in THRESHOLDS_PX if len(labelled)},
        "mean_px": float(answered.mean()) if len(answered) else None,
        "median_px": float(np.median(answered)) if len(answered) else None,
        "missed": 1 - len(answered) / len(labelled) if len(labelled) else None,
        "labelled": len(labelled),
    }
