import numpy as np
import pandas as pd
import pytest

from debate.stats import wording
from debate.stats.intervals import SHARE, SIGNED, jackknife, rank_correlation
from debate.stats.metrics import Metric, Tally

WIDE = Metric("x", "bias", (-100, 100))
RATE = Metric("x", "the rate")


def series(values, clusters=None):
    index = [clusters or range(len(values)), range(len(values))]
    return pd.Series(values, pd.MultiIndex.from_arrays(index), float)


def test_far_from_the_bounds_the_interval_is_students_t():
    found = WIDE.estimate(series([-10, -5, 0, 5, 10]))
    margin = 2.776 * np.sqrt(62.5 / 5)  # t with 4 degrees of freedom, from a table.
    assert (found.value, found.low, found.high) == pytest.approx((0, -margin, margin), abs=0.3)
    assert found.error == pytest.approx(np.sqrt(50 / 5))


@pytest.mark.parametrize(
    ("hits", "size", "ends"),
    [(0, 10, (0, 0.3085)), (2, 10, (0.0252, 0.5561)), (20, 20, (0.8316, 1))],
)
def test_a_share_of_independent_items_has_the_exact_binomial_interval(hits, size, ends):
    found = RATE.estimate(series([1] * hits + [0] * (size - hits)))
    assert (found.low, found.high) == pytest.approx(ends, abs=1e-4)


@pytest.mark.parametrize("value", [-1, 0, 0.3, 1])
@pytest.mark.parametrize("clusters", [2, 5, 300])
def test_clusters_that_agree_give_an_interval_with_width(value, clusters):
    found = Metric("x", "x", SIGNED).estimate(series([value] * clusters))
    assert -1 <= found.low <= value <= found.high <= 1
    assert found.high - found.low > 1 / clusters


def test_a_perfect_correlation_is_not_called_certain():
    found = rank_correlation(range(8), range(8), clusters=range(8))
    assert found.value == pytest.approx(1)
    assert found.low < 0.9


def test_one_cluster_has_no_interval_however_many_observations_it_holds():
    tally = Tally()
    for number, value in enumerate((1, 2, 6, None)):
        tally.add("key", value, "tea", number)
    found = WIDE.estimate(tally.values()["key"])
    assert (found.value, found.low, found.n, found.lost) == (3, None, 3, 1)
    assert WIDE.estimate(series([])).value is None


def test_clusters_weigh_equally_unless_the_metric_is_pooled():
    values = series([1, 0, 0, 0], clusters=list("abbb"))
    assert RATE.estimate(values).value == 0.5
    assert Metric("x", "x", pooled=True).estimate(values).value == 0.25


def test_a_change_is_paired_and_says_what_the_lost_pairs_could_make_of_it():
    found = RATE.estimate(series([1, 1, None, 0]), before=series([0, 0, 1, None]))
    assert (found.value, found.n, found.lost) == (1, 2, 2)
    assert (found.least, found.most) == ((1 + 1 - 1 - 1) / 4, (1 + 1 + 0 + 0) / 4)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ([-50, -55, -45, -60, -40], "fell by 50.00 (95% interval 39."),
        ([50, 55, 45, 60, 40], "rose by 50.00 (95% interval 39."),
        ([-30, 10, -10], "no clear change"),
        ([0, 0], "no clear change"),
        ([-50], "no clear change"),
        ([-50, -55, -45, -60, -40, None, None, None], "cannot be told"),
        ([0, 0, 0, None], "cannot be told"),
    ],
)
def test_a_change_is_claimed_only_if_its_interval_and_the_missing_answers_allow(changes, words):
    assert words in wording.change("Here", "bias", WIDE.estimate(series(changes)))


def _steps(values, chances):
    return lambda rng, n: (rng.choice(values, n, p=chances), np.ones(n)), np.dot(values, chances)


def _clustered_share(share, closeness):
    def draw(rng, n):
        counts = rng.integers(1, 17, n)
        return rng.binomial(counts, rng.beta(share * closeness, (1 - share) * closeness, n)), counts

    return draw, share


POPULATIONS = {
    **{f"share {p}": (*_steps([0, 1], [1 - p, p]), SHARE) for p in (0.02, 0.2, 0.5, 0.97)},
    **{f"clustered {p}": (*_clustered_share(p, 2), SHARE) for p in (0.02, 0.1, 0.5, 0.95)},
    "change in a share": (*_steps([-1, 0, 1], [0.25, 0.7, 0.05]), SIGNED),
    "skewed rating": (*_steps([1, 2, 5], [0.6, 0.2, 0.2]), (1, 5)),
    "change in a rating": (*_steps([0, -1, -4], [0.7, 0.1, 0.2]), (-4, 4)),
    "normal": (lambda rng, n: (rng.normal(1, 1, n), np.ones(n)), 1, (-8, 8)),
}


@pytest.mark.parametrize("name", POPULATIONS)
@pytest.mark.parametrize("clusters", [5, 12, 40])
def test_the_interval_covers_the_truth_nine_times_in_ten(name, clusters):
    (draw, truth, bounds), rng = POPULATIONS[name], np.random.default_rng(clusters)
    covered = []
    for _ in range(400):
        sums, counts = draw(rng, clusters)
        left_out = (sums.sum() - sums) / (counts.sum() - counts)
        found = jackknife(sums.sum() / counts.sum(), left_out, bounds)
        covered.append(found.low <= truth <= found.high)
    assert np.mean(covered) >= 0.9
