"""The Euclidean point error (EPE): how far, in pixels, each keypoint was found from where it is."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment


@dataclass(frozen=True)
class ErrorSummary:
    mean_px: float
    median_px: float
    std_px: float
    p95_px: float
    per_keypoint_px: list[float | None]
    """None for a keypoint that was never in the frame."""


def point_errors(found: np.ndarray | None, true: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Errors (..., keypoints) of one instance, NaN outside the frame. A miss is scored as every point at the centre."""
    centre = (np.array(size) - 1) / 2
    in_frame = (np.abs(true - centre) <= centre + 0.5).all(axis=-1)
    return np.where(in_frame, np.linalg.norm((centre if found is None else found) - true, axis=-1), np.nan)


def nearer_labelling(found: np.ndarray | None, labellings: np.ndarray, size: tuple[int, int]) -> int:
    """Which of the labellings (labellings, keypoints, 2) is nearest: one choice for the whole instance."""
    return int(np.ma.masked_invalid(point_errors(found, labellings, size)).mean(axis=1).argmin())


def nearer_errors(found: np.ndarray | None, labellings: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return point_errors(found, labellings[nearer_labelling(found, labellings, size)], size)


def paired(found: Sequence[np.ndarray], true: Sequence[np.ndarray], size: tuple[int, int]) -> list[int | None]:
    """Which find answers each true instance, given by its labellings.

    `found` is surest first. Only as many are heard as there are instances, so guessing widely gains nothing.
    """
    heard = found[: len(true)]
    costs = [[np.ma.masked_invalid(nearer_errors(each, one, size)).filled(0).sum() for each in heard] for one in true]
    pairs = dict(zip(*linear_sum_assignment(np.reshape(costs, (len(true), len(heard)))), strict=True))
    return [int(pairs[number]) if number in pairs else None for number in range(len(true))]


def summarise(errors_px: np.ndarray) -> ErrorSummary:
    """Pool errors (instances, keypoints), so that each keypoint in a frame counts once."""
    scored = np.isfinite(errors_px)
    pooled = errors_px[scored] if scored.any() else np.zeros(1)
    columns = [column[keep] for column, keep in zip(errors_px.T, scored.T, strict=True)]
    return ErrorSummary(
        mean_px=float(pooled.mean()),
        median_px=float(np.median(pooled)),
        std_px=float(pooled.std()),
        p95_px=float(np.percentile(pooled, 95)),
        per_keypoint_px=[float(column.mean()) if len(column) else None for column in columns],
    )
