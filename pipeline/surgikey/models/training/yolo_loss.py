"""Ultralytics' box and class losses, with a keypoint loss that pulls at any distance and knows about twins."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from surgikey.models.door import PoseLoss

DISTANCE_GAIN = 40
"""On the mean distance in diagonals of the box; makes it about as large as the box loss."""
SHOWN_GAIN = 1
EITHER_END = 0.5
"""The share of the loss that forgives an instrument found end for end.

While the ends cannot be told apart, their pulls cancel and every point stays in the middle, where nothing is learned.
"""


def nearer_distances(found: Tensor, labellings: Tensor, shown: Tensor) -> tuple[Tensor, Tensor]:
    """Each instance's mean distance to its nearest labelling, and which that is.

    `found` is (n, keypoints, 2), `labellings` is (n, labellings, keypoints, 2), and `shown` marks those in the frame.
    """
    distances = ((found[:, None] - labellings).square().sum(3) + 1e-6).sqrt()
    return ((distances * shown).sum(2) / shown.sum(2).clamp(min=1)).min(1)


class DistanceLoss(PoseLoss):
    """The stock loss is a Gaussian well, flat both far off and close by, and narrower the more keypoints there are."""

    def __call__(self, maps: dict[str, Any], batch: dict[str, Tensor]) -> Tensor:
        """`batch` is as Ultralytics has it, with `labellings`, `shown` and `middles` (in pixels) for keypoints."""
        # In bfloat16 a coordinate past 128 px has steps of a whole pixel.
        maps = maps | {"boxes": maps["boxes"].float(), "scores": maps["scores"].float()}
        with torch.autocast(self.device.type, enabled=False):
            (assigned, targets, boxes, anchors, strides), detection, _ = self.get_assigned_targets_and_loss(maps, batch)
            images, cells = assigned.nonzero(as_tuple=True)
            raw = maps["kpts"][images, :, cells].float().view(-1, *self.kpt_shape)
            found = (2 * raw[..., :2] + anchors[cells, None] - 0.5) * strides[cells, None]
            rows = torch.searchsorted(batch["batch_idx"], images) + targets[images, cells]
            labellings, shown = batch["labellings"][rows], batch["shown"][rows]
            distances, nearer = nearer_distances(found, labellings, shown)
            end_for_end = nearer_distances(found, 2 * batch["middles"][rows, None, None] - labellings, shown)[0]
            distances = distances.lerp(distances.minimum(end_for_end), EITHER_END)
            diagonals = (boxes[images, cells, 2:] - boxes[images, cells, :2]).norm(dim=1) + 1
            truly_shown = shown[torch.arange(len(rows)), nearer]
            doubts = functional.binary_cross_entropy_with_logits(raw[..., 2], truly_shown, reduction="none").mean(1)
            keypoints = DISTANCE_GAIN * distances / diagonals + SHOWN_GAIN * doubts
            return detection.sum() + keypoints.sum() / max(len(rows), 1)
