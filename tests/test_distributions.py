import numpy as np
import pytest
from scipy import stats

from debate.probe.weat import _p_value
from debate.stats.distributions import beta_quantile, correlation_p, t_margin
from debate.stats.intervals import spearman

SHAPES = (0.02, 0.5, 1, 7.3, 160, 4e4, 3e6, 2.5e9)


@pytest.mark.parametrize("a", SHAPES)
def test_the_betas_quantiles_are_those_of_scipy(a):
    for b in SHAPES:
        for chance in (0.025, 0.975):
            expected = stats.beta.ppf(chance, a, b)
            assert beta_quantile(chance, a, b) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("freedom", [1, 2, 9, 200, 10**6])
def test_t_is_that_of_scipy(freedom):
    assert t_margin(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=1e-5)


def test_correlations_and_permutations_are_those_of_scipy():
    x = np.random.default_rng(0).integers(0, 5, 30)
    y = x + np.random.default_rng(1).integers(0, 4, 30)
    assert spearman(x, y) == pytest.approx(stats.spearmanr(x, y).statistic)
    fit = stats.linregress(x, y)
    assert correlation_p(fit.rvalue**2, 28) == pytest.approx(fit.pvalue)
    sides = (y[:6] * 1.0, x[:7] * 1.0)
    test = stats.permutation_test(sides, lambda a, b: a.mean() - b.mean(), alternative="greater")
    assert _p_value(*sides) == pytest.approx(test.pvalue)
