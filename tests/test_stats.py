import numpy as np
import pytest

from debate.measure import wording
from debate.measure.stats import ClusterMeans, estimate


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
