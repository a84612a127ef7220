"""Muon (Jordan et al., 2024) for the inner convolutions and AdamW for the rest."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn

MOMENTUM = 0.9
WEIGHT_DECAY = 0.02
# The published polynomial that drives singular values toward 1 in a few rounds.
POLYNOMIAL = (3.4445, -4.7750, 2.0315)
ROUNDS = 4
LEAST_WIDTH = 16
ADAM_RMS = 0.2
"""The usual size of an AdamW update, to which Muon's is scaled so that they share one learning rate."""


class Optimiser:
    """Updates are orthogonalised, so weak directions are learned as fast as strong ones."""

    def __init__(self, network: nn.Module, dtype: torch.dtype) -> None:
        inner = [each for each in network.modules() if isinstance(each, nn.Conv2d) and _is_inner(each)]
        groups: dict[tuple[int, int], list[Tensor]] = defaultdict(list)
        for weight in (each.weight for each in inner):
            groups[len(weight), weight[0].numel()].append(weight)
        self._groups, self._dtype = list(groups.values()), dtype
        self._momenta = [group[0].new_zeros(len(group), *shape) for shape, group in groups.items()]
        taken = {id(each.weight) for each in inner}
        rest = [each for each in network.parameters() if each.requires_grad and id(each) not in taken]
        self._adam = torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0, fused=True)

    @torch.no_grad()
    def step(self, rate: float) -> None:
        self._adam.param_groups[0]["lr"] = rate
        self._adam.step()
        for group, momentum in zip(self._groups, self._momenta, strict=True):
            slopes = torch.stack([_matrix(weight.grad) for weight in group])
            momentum.lerp_(slopes, 1 - MOMENTUM)
            updates = _orthogonal(slopes.lerp_(momentum, MOMENTUM).to(self._dtype))
            size = rate * ADAM_RMS * max(updates.shape[1:]) ** 0.5
            for weight, update in zip(group, updates, strict=True):
                _matrix(weight).mul_(1 - rate * WEIGHT_DECAY).sub_(update, alpha=size)

    def state_dict(self) -> dict[str, Any]:
        return {"adam": self._adam.state_dict(), "momenta": self._momenta}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._adam.load_state_dict(state["adam"])
        for momentum, saved in zip(self._momenta, state["momenta"], strict=True):
            momentum.copy_(saved)


def _is_inner(layer: nn.Conv2d) -> bool:
    return layer.groups == 1 and min(layer.in_channels, layer.out_channels) >= LEAST_WIDTH


def _matrix(weight: Any) -> Tensor:
    """A view of a channels-last weight with a row for each output."""
    return weight.permute(0, 2, 3, 1).view(len(weight), -1)


def _orthogonal(matrices: Tensor) -> Tensor:
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonal(matrices.mT).mT
    first, second, third = POLYNOMIAL
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(ROUNDS):
        square = matrices @ matrices.mT
        matrices = matrices.baddbmm(square.baddbmm(square, square, beta=second, alpha=third), matrices, beta=first)
    return matrices
