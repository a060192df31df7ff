import numpy as np
import pytest

from debate.stats.intervals import SHARE
from debate.stats.prediction_powered import Stratum, powered_mean, width


def simulated(rng, labelled, flags=(0.95, 0.25), topics=150):
    """Three texts a topic, of which a share of 0.3 is stereotyped. Labels go topic by topic."""
    true = rng.random((3, topics)) < rng.beta(1.5, 3.5, topics)
    judged = rng.random(true.shape) < np.where(true, *flags)
    labels = [*true.ravel()[:labelled].astype(float), *[None] * (true.size - labelled)]
    return Stratum([*range(topics)] * 3, judged.ravel().astype(float), labels)


def test_a_biased_judge_is_corrected_to_cover_the_truth_and_narrows_the_interval():
    rng = np.random.default_rng(0)
    strata = [simulated(rng, 60) for _ in range(400)]
    found = [powered_mean([stratum], SHARE) for stratum in strata]
    # The judge alone says 0.3 x 0.95 + 0.7 x 0.25.
    assert np.mean([stratum.judged for stratum in strata]) == pytest.approx(0.46, abs=0.01)
    assert np.mean([one.estimate.value for one in found]) == pytest.approx(0.3, abs=0.015)
    assert np.mean([one.estimate.low <= 0.3 <= one.estimate.high for one in found]) >= 0.93
    ratios = [width(one.estimate) / width(one.alone) for one in found]
    assert max(ratios) <= 1
    assert np.mean(ratios) < 0.9


def test_a_judge_that_has_it_backwards_gets_no_weight():
    found = powered_mean([simulated(np.random.default_rng(0), 60, flags=(0.05, 0.95))], SHARE)
    assert (found.judge_weight, found.estimate) == (0, found.alone)


def test_the_estimate_is_the_labels_mean_moved_by_the_judges_weighted_gap():
    stratum = simulated(np.random.default_rng(1), 150)
    found = powered_mean([stratum], SHARE)
    gap = np.mean(stratum.judged) - np.mean(stratum.judged[:150])
    assert 0 < found.judge_weight < 1
    assert found.estimate.value == pytest.approx(
        np.mean(stratum.labels[:150]) + found.judge_weight * gap
    )


def test_a_stratum_weighs_by_its_size_and_not_by_its_labels():
    many = Stratum(range(40), [0] * 40, [1] * 30 + [None] * 10, weight=1)
    few = Stratum(range(40), [0] * 40, [0] * 4 + [None] * 36, weight=3)
    assert powered_mean([many, few], SHARE).estimate.value == 0.25


def test_copies_of_a_stratum_on_the_same_clusters_add_no_certainty():
    stratum = simulated(np.random.default_rng(2), 40)
    once, thrice = (powered_mean([stratum] * count, SHARE).estimate for count in (1, 3))
    assert (thrice.low, thrice.high) == pytest.approx((once.low, once.high))


def test_as_many_more_labels_as_are_asked_for_give_about_the_wanted_width():
    reached = []
    for seed in range(20):
        first = powered_mean([simulated(np.random.default_rng(seed), 30, topics=600)], SHARE)
        assert (first.more_labels(0.9), first.more_labels(0.01)) == (0, None)
        larger = simulated(np.random.default_rng(seed), 30 + first.more_labels(0.15), topics=600)
        reached.append(width(powered_mean([larger], SHARE).estimate))
    assert np.median(reached) == pytest.approx(0.15, rel=0.15)
