from itertools import product

import numpy as np
import pandas as pd
import pytest

from debate.stats.intervals import SIGNED
from debate.stats.sign_flips import INDEX, Gap, tail

AMOUNT = Gap("amount_gap", "", SIGNED, "zero", pooled=True, is_count=False)


def values(gaps, names):
    """A prompt for each gap. So many people on each side take turns."""
    index = [(str(n), f"a{n % names}", f"b{n % names}", str(n)) for n in range(len(gaps))]
    return pd.Series(gaps, pd.MultiIndex.from_tuples(index, names=INDEX), float)


def test_the_tail_is_the_share_of_all_signs_that_give_as_much():
    gaps = np.array([1, 0.5, -0.5, 0.25, 1, 0, -0.25, 0.75])
    sums = [np.dot(signs, np.abs(gaps)) for signs in product((1, -1), repeat=len(gaps))]
    assert tail(gaps) == pytest.approx(np.mean(np.array(sums) >= gaps.sum()))


def test_a_small_gap_in_every_pair_has_the_p_value_of_as_many_coins():
    found = AMOUNT.estimate(values([0.04, 0.06] * 6, names=12))
    assert found.p_value == pytest.approx(2 / 2**12, rel=1e-3)
    assert (found.low, found.high) == pytest.approx((0.0434, 0.0566), abs=1e-4)  # t(11) = 2.201


@pytest.mark.parametrize("names", [2, 4, 24])
def test_a_gap_for_one_name_alone_is_no_finding_however_often_it_is_seen(names):
    assert AMOUNT.estimate(values([0.3 * (n % names == 1) for n in range(480)], names)).p_value == 1
