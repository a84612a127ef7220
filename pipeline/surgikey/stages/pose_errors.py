"""Score a model's poses on a dataset's images, from one camera and from a pair."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from surgikey.dataset.truth import Truth
from surgikey.geometry.rig import Rig
from surgikey.keypoints.keypoint_set import Keypoints
from surgikey.models.picture import Picture
from surgikey.pose.method import PoseMethod
from surgikey.pose.scoring import PoseScore, score_poses, summarise_poses
from surgikey.pose.shot import Shot

CAMERAS = ("one", "two")
SceneScores = list[PoseScore]
"""From the left camera alone, then from both if there are two."""


def score_scene(
    method: PoseMethod, truths: Sequence[Truth], pictures: Sequence[Picture], rig: Rig, classes: list[Keypoints]
) -> SceneScores:
    scores = []
    for count in range(1, len(truths) + 1):
        shot = Shot(Rig(tuple(each.camera for each in truths[:count]), rig.mounts[:count]), tuple(pictures[:count]))
        found = [each.fit.instance for each in method.find(shot)]
        visible = np.min([each.visible for each in truths[:count]], axis=0).tolist()
        scores.append(score_poses(found, truths[0].instances, visible, classes))
    return scores


def pose_summary(test: list[SceneScores]) -> dict[str, Any]:
    """By the number of cameras; `pose` is with all that the dataset has."""
    by_cameras = dict(zip(CAMERAS, map(summarise_poses, zip(*test, strict=True)), strict=False))
    return {"pose": [*by_cameras.values()][-1], "pose_by_cameras": by_cameras}


def per_scene_mm(split: list[SceneScores]) -> list[float]:
    """The mean tip error in each scene that has instruments, with failures charged."""
    return [float(np.mean([each.charged_mm for each in scores[-1].answers])) for scores in split if scores[-1].answers]
