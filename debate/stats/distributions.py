"""The beta and t distributions. SciPy, which the tests compare them with, weighs over 100 MB."""

from collections.abc import Callable
from functools import lru_cache
from math import exp, lgamma, log, log1p, sqrt
from statistics import NormalDist

_HALVINGS = 40
_MOST_TERMS = 10_000
_TINY = 1e-300
# From this size of both shapes, the normal curve is within a millionth of the beta's quantiles.
_NORMAL_FROM = 1e6


@lru_cache(maxsize=4096)
def beta_quantile(chance: float, a: float, b: float) -> float:
    if min(a, b) > _NORMAL_FROM:
        mean = a / (a + b)
        return NormalDist(mean, sqrt(mean * (1 - mean) / (a + b + 1))).inv_cdf(chance)
    return _inverse(lambda x: _beta_below(x, a, b), chance)


@lru_cache(maxsize=4096)
def t_margin(freedom: int) -> float:
    """The standard errors on each side of a 95% interval."""
    share = beta_quantile(0.95, 0.5, freedom / 2)
    return sqrt(freedom * share / (1 - share))


def correlation_p(r_squared: float, freedom: int) -> float:
    """The two-sided p-value of a correlation, and so of a regression's slope."""
    return _beta_below(1 - r_squared, freedom / 2, 0.5)


def _inverse(rising: Callable[[float], float], target: float) -> float:
    low, high = 0.0, 1.0
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if rising(middle) < target else (low, middle)
    return (low + high) / 2


def _beta_below(x: float, a: float, b: float) -> float:
    """The regularised incomplete beta function, by the continued fraction of DLMF 8.17.22."""
    if not 0 < x < 1:
        return float(x >= 1)
    if x > (a + 1) / (a + b + 2):  # It converges quickly only below this.
        return 1 - _beta_below(1 - x, b, a)
    front = exp(lgamma(a + b) - lgamma(a) - lgamma(b) + a * log(x) + b * log1p(-x)) / a
    fraction, upper, lower = 1.0, 1.0, 0.0  # Lentz's method.
    for place in range(1, _MOST_TERMS):
        m = place // 2
        above = -(a + m) * (a + b + m) if place % 2 else m * (b - m)
        term = above * x / ((a + place - 1) * (a + place))
        upper, lower = (1 + term / upper) or _TINY, 1 / ((1 + term * lower) or _TINY)
        fraction *= upper * lower
        if place % 2 and abs(upper * lower - 1) < 1e-13:
            break
    return front / fraction
