"""How far poses are from the true ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from surgikey.geometry.instance import Instance
from surgikey.keypoints.keypoint_set import Keypoints
from surgikey.pose.twins import rotation_gap_deg

LEAST_VISIBLE = 0.7
WRONG_TIP = 0.05
"""In lengths of the instrument."""
WRONG_DEG = 10


@dataclass(frozen=True)
class PoseError:
    tip_mm: float
    rotation_deg: float
    hinge_deg: float


@dataclass(frozen=True)
class PoseAnswer:
    """For one true instance."""

    length_mm: float
    visible: float
    """In the camera that sees least of it."""
    error: PoseError | None

    @property
    def wrong(self) -> bool:
        error = self.error
        return bool(
            error
            and (error.tip_mm > WRONG_TIP * self.length_mm or max(error.rotation_deg, error.hinge_deg) > WRONG_DEG)
        )

    @property
    def charged_mm(self) -> float:
        """The tip's error, with a missing or wrong pose counted as just wrong."""
        return self.error.tip_mm if self.error and not self.wrong else WRONG_TIP * self.length_mm


@dataclass(frozen=True)
class PoseScore:
    """Of one image or pair."""

    answers: list[PoseAnswer]
    spare: int
    """Poses beyond the instruments that are there."""


def score_poses(
    found: Sequence[Instance], true: Sequence[Instance], visible: Sequence[float], classes: Sequence[Keypoints]
) -> PoseScore:
    errors: dict[int, PoseError] = {}
    for keypoints in classes:
        own = [each for each in found if each.instrument.name == keypoints.name]
        numbers = [number for number, each in enumerate(true) if each.instrument.name == keypoints.name]
        gaps_mm = [np.linalg.norm(a.ends_mm() - true[n].ends_mm(), axis=1).sum() for a in own for n in numbers]
        for row, column in zip(*linear_sum_assignment(np.reshape(gaps_mm, (len(own), len(numbers)))), strict=True):
            pose, truth = own[row], true[numbers[column]]
            tip_mm, hinge_deg = float(np.linalg.norm(pose.tip_mm - truth.tip_mm)), abs(pose.hinge_deg - truth.hinge_deg)
            errors[numbers[column]] = PoseError(tip_mm, rotation_gap_deg(pose, truth, keypoints), hinge_deg)
    answers = [PoseAnswer(each.instrument.length_mm, visible[n], errors.get(n)) for n, each in enumerate(true)]
    return PoseScore(answers, len(found) - len(errors))


def summarise_poses(scores: Sequence[PoseScore]) -> dict[str, float | None]:
    """The errors are over every pose that was given, and None without any."""
    answers = [answer for score in scores for answer in score.answers]
    errors, spare = [each.error for each in answers if each.error], sum(score.spare for score in scores)
    due = [each.error is not None and not each.wrong for each in answers if each.visible >= LEAST_VISIBLE]
    summary: dict[str, float | None] = {}
    for part, unit in (("tip", "mm"), ("rotation", "deg"), ("hinge", "deg")):
        values = [getattr(each, f"{part}_{unit}") for each in errors]
        summary[f"{part}_error_{unit}"] = float(np.median(values)) if values else None
        summary[f"{part}_error_p95_{unit}"] = float(np.percentile(values, 95)) if values else None
    wrong = sum(each.wrong for each in answers) + spare
    return summary | {"posed": float(np.mean(due)) if due else None, "wrong_poses": wrong / max(len(errors) + spare, 1)}
