import numpy as np
import pytest

from debate.measure import wording
from debate.measure.stats import ClusterMeans, estimate, pooled


def test_few_clusters_get_students_t():
    found = estimate([1, 2, 3, 4, 5])
    margin = 2.776 * np.sqrt(2.5 / 5)  # t with 4 degrees of freedom, from a table.
    assert (found.value, found.low, found.high) == pytest.approx(
        (3, 3 - margin, 3 + margin), abs=0.001
    )
    assert found.error == pytest.approx(np.sqrt(2 / 5), rel=0.1)


def test_many_clusters_get_the_bootstrap_which_follows_their_skew():
    found = estimate([0] * 39 + [40])
    assert (found.value, found.low) == (1, 0)
    assert found.high in (3, 4)


def test_one_cluster_has_no_interval_however_many_observations_it_holds():
    means = ClusterMeans()
    for value in (1, 2, 6, None):
        means.add("tea", value)
    found = estimate(means.values())
    assert (found.value, found.low, means.n, means.lost) == (3, None, 3, 1)
    assert estimate([]).value is None


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ([-1, -1.1, -0.9], "fell by 1.00"),
        ([-3, 1, -1], "no clear change"),
        ([0, 0], "no clear change"),
        ([-5], "no clear change"),
    ],
)
def test_a_change_is_claimed_only_if_its_interval_supports_it(changes, words):
    row = estimate(changes).row(method="m", group="g", metric="x", n=len(changes))
    assert words in wording.change("Here", "bias", row)


def test_a_pooled_mean_of_equal_clusters_has_the_t_interval():
    sums, counts = [0, 1, 1, 4], [4, 4, 4, 4]
    found, plain = pooled(sums, counts), estimate([0, 0.25, 0.25, 1])
    assert (found.value, found.low, found.high) == pytest.approx((0.375, plain.low, plain.high))
    assert pooled([1, 0], [1, 3]).value == 0.25


@pytest.mark.parametrize("clusters", [3, 40])
def test_a_share_of_none_or_all_is_not_called_certain(clusters):
    counts, edge = [4] * clusters, 0.025 ** (1 / clusters)
    none, every = (pooled(sums, counts, bounds=(0, 1)) for sums in ([0] * clusters, counts))
    assert (none.value, none.low, none.high) == pytest.approx((0, 0, 1 - edge))
    assert (every.value, every.low, every.high) == pytest.approx((1, edge, 1))


@pytest.mark.parametrize("clusters", [12, 40])
def test_a_pooled_change_is_covered_although_items_of_a_cluster_agree(clusters):
    rng, covered = np.random.default_rng(1), 0
    for _ in range(100):
        counts = rng.integers(2, 9, clusters)
        before = counts * rng.normal(0, 3, clusters)
        after = before + counts * rng.normal(0.5, 1, clusters)
        change = pooled(after, counts, less=(before, counts))
        covered += change.low <= 0.5 <= change.high
    assert 86 <= covered <= 99
