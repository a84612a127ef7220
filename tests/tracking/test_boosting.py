import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from surgikey.tracking.boosted.adaboost import boost
from surgikey.tracking.boosted.detector import Stumps
from surgikey.tracking.boosted.edges import FULL_VOTE, edge_sums, slopes
from surgikey.tracking.boosted.features import ESTIMATORS, REACH, box_sum, random_features, values
from surgikey.tracking.pyramid import Pyramid

IMAGE = cv2.resize(np.random.default_rng(0).integers(0, 255, (40, 40, 3), np.uint8), (300, 300))
FEATURES = random_features(3000, np.random.default_rng(0))
SUMS = edge_sums(IMAGE, 2.0)


@given(st.integers(30, 270), st.integers(30, 270), st.integers(0, len(ESTIMATORS) - 1), st.integers(0, 7))
def test_box_sums_are_exact_though_the_integral_images_wrap(x, y, estimator, orientation):
    left, top, right, bottom = ESTIMATORS[estimator]
    dx, dy = (each[y + top : y + bottom, x + left : x + right] for each in slopes(IMAGE))
    votes = FULL_VOTE * np.cos(np.arctan2(dy, dx) - orientation * np.pi / 4).clip(0) * (np.hypot(dx, dy) > 2)
    assert abs(box_sum(SUMS, x, y, ESTIMATORS[estimator], orientation) - votes.round().sum()) <= 1


def test_a_fully_deformable_feature_does_not_notice_a_quarter_turn():
    turning = (FEATURES[:, 0, :4] != FEATURES[:, 4, :4]).any(axis=1) & (FEATURES[:, 0, 5] == 0)
    upright, turned = (values(edge_sums(np.rot90(IMAGE, n).copy(), 2.0), 150, 150, FEATURES) for n in (0, 1))
    assert turning.sum() > 40 and np.array_equal(upright[turning], turned[turning])
    assert (upright != turned).mean() > 0.5 and abs(FEATURES[..., :4]).max() <= REACH


def test_a_window_scores_as_in_the_whole_frame():
    stumps = Stumps(FEATURES[:50], np.full(50, 40, np.uint8), np.full(50, 0.02), np.full(50, -1.0), 2.0, 0.1)
    whole, window = (stumps.votes(Pyramid(IMAGE), 1.0, each, each) for each in (np.arange(300), np.arange(140, 150)))
    scores = dict(zip(whole.points[:, 0], whole.scores[:, 0], strict=True))
    assert len(set(window.scores[:, 0])) > 2
    assert [scores[place] for place in window.points[:, 0]] == window.scores[:, 0].tolist()


def test_boosting_lowers_the_exponential_loss_in_each_round_and_learns_a_rule_that_no_stump_knows():
    rng = np.random.default_rng(0)
    table = rng.integers(0, 256, (20, 600), np.uint8)
    positive = (table[3] > 100) & (table[7] < 180)
    chosen, cuts, says = boost(table, positive, 30, rng, lambda: None)
    agreement = np.where((table[chosen] > cuts[:, None]) == positive, says[:, None], -says[:, None]).cumsum(axis=0)
    losses = np.exp(-agreement) @ (1 / np.where(positive, positive.sum(), (~positive).sum()))
    assert (np.diff(losses) < 0).all() and (agreement[-1] > 0).all() and (agreement[0] > 0).mean() < 0.9
