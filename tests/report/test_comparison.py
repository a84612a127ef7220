import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from surgikey.report.comparison import Choice, against_baseline, error_estimate, estimate, verdict
from surgikey.report.findings import best_choices, paper_table


def choice(detector, val, test=None, nkp=7, instrument="a", scene=""):
    def errors(runs):
        return {"whole": {seed: np.array(run, float) for seed, run in enumerate(runs)}}

    return Choice(instrument, scene, detector, nkp, "", errors(val), errors(val if test is None else test))


@given(st.integers(0, 999), st.integers(2, 50))
def test_an_interval_is_students(seed, count):
    values = np.random.default_rng(seed).lognormal(size=count)
    found = estimate(values)
    assert (found.low, found.high) == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))


def test_the_choice_is_made_on_the_validation_split():
    (best,) = best_choices([choice("sift", [[2, 2.1]], [[1, 1]]), choice("orb", [[1, 1.1]], [[9, 9]])])
    assert (best.detector, best.epe_val_px, best.epe_px) == ("orb", pytest.approx(1.05), 9)


def test_scenes_that_differ_do_not_compete():
    rivals = [choice("sift", [[1, 1]], scene="dataset.size=320"), choice("orb", [[2, 2]], scene="dataset.size=640")]
    assert [best.detector for best in best_choices(rivals)] == ["sift", "orb"]


def test_a_small_steady_lead_is_real_and_a_larger_erratic_one_is_noise():
    base = np.linspace(1, 9, 40)
    steady, erratic = choice("orb", [base + 0.05]), choice("fps", [base + 0.1 + 0.9 * (-1) ** np.arange(40)])
    found = verdict([steady, erratic, choice("sift", [base])], "whole")
    assert (found.best.detector, found.tied) == ("sift", [erratic])


def test_seeds_that_disagree_are_noise_however_many_images_agree():
    lucky, plain = choice("sift", [[1] * 99, [2.2] * 99, [2.1] * 99]), choice("orb", [[2] * 99] * 3)
    assert verdict([lucky, plain], "whole").tied == [plain]


def test_equal_choices_seldom_give_a_real_lead():
    rng = np.random.default_rng(0)
    pairs = [[choice(name, rng.lognormal(size=(3, 20))) for name in "ab"] for _ in range(1000)]
    assert 0.03 < np.mean([not verdict(pair, "whole").tied for pair in pairs]) < 0.07


def test_one_image_decides_nothing():
    assert error_estimate({0: np.array([3.0])}).high == np.inf
    assert verdict([choice("sift", [[1]]), choice("orb", [[9]])], "whole").tied


def test_a_detector_is_compared_with_evenly_spread_points_of_the_same_count_and_seed():
    choices = [choice("fps", [[1], [4]]), choice("sift", [[2], [2]]), choice("sift", [[50]], nkp=9)]
    ((ratio, pairs),) = against_baseline(choices, "whole").values()
    assert (ratio.mean, pairs) == (pytest.approx(1), 2) and ratio.low < 1 < ratio.high


def test_the_papers_table_averages_over_all_instruments_or_none():
    choices = [choice("sift", [[1]]), choice("sift", [[4]], instrument="b"), choice("sift", [[9]], nkp=10)]
    ours, sift, orb = paper_table(choices, {"whole": "Ours"})
    assert ours.means_px == {7: 2.5} and (sift.means_px[15], orb.means_px[40]) == (16.51, 45.93)
