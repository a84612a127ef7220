import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from surgikey.models.training.yolo_loss import nearer_distances


@given(count=st.integers(4, 100), distance=st.sampled_from([0.1, 1, 20, 200]))
def test_the_pull_is_the_same_at_any_distance_for_any_count(count, distance):
    found = torch.tensor([distance, 0.0]).repeat(1, count, 1).requires_grad_()
    nearer_distances(found, torch.zeros(1, 1, count, 2), torch.ones(1, 1, count))[0].backward()
    assert found.grad.sum((0, 1)).tolist() == pytest.approx([1, 0], abs=1e-3)


def test_the_nearer_twin_is_taken_and_points_outside_the_frame_are_not():
    labellings = torch.tensor([[[[0.0, 0], [9, 0], [900, 0]], [[0, 10], [9, 10], [900, 10]]]])
    found = torch.tensor([[[0.0, 7], [9, 9], [0, 0]]])
    distances, nearer = nearer_distances(found, labellings, torch.tensor([1.0, 1, 0]).expand(1, 2, 3))
    assert (distances.item(), nearer.item()) == (pytest.approx(2), 1)
