"""The one 95% interval of every measure. docs/run-folder.md describes it."""

import warnings
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import special

from debate.runs.stored_records import Row

Bounds = tuple[float, float]
SHARE, SIGNED = (0.0, 1.0), (-1.0, 1.0)
UNBOUNDED = (0.0, np.inf)
"""Of a cost, which gets no interval."""
# Clusters count as alike if they are within this share of the scale.
_ALIKE = 0.01
_MOST_LEFT_OUT = 200
CHANCE = 0.05
"""That an interval misses the truth, and that a run states any false finding."""
# The p-values that are told apart, about 1% from each other.
_CHANCES = CHANCE * 10 ** (np.arange(-2200, 260) / 200)
# A few clusters can seem to move wholly together, which would leave an interval no width.
_MOST_CORRELATED = 0.5


@dataclass(frozen=True)
class Estimate:
    value: float | None
    low: float | None = None
    high: float | None = None
    error: float | None = None
    """The standard error, as a bootstrap of the clusters would give it."""
    n: int = 0
    lost: int | None = None
    least: float | None = None
    most: float | None = None
    """With `least`, what the value would be if all that was lost lay at one end of the scale."""
    p_value: float | None = None
    """Against zero, where the scale has two sides. `correction` allows for the rest of the run."""
    interval: Callable[[float], Bounds] | None = field(default=None, compare=False, repr=False)
    """For any chance of missing the truth."""

    def row(self, **columns: Any) -> Row:
        own = {k: rounded(getattr(self, k)) for k in ("value", "low", "high", "error")}
        own |= {"n": self.n, "lost": self.lost}
        own |= {"least": rounded(self.least), "most": rounded(self.most), "p_value": self.p_value}
        kept = {k: v for k, v in own.items() if v is not None or k in ("value", "error")}
        return Row.model_validate(kept | columns)


def rounded(number: float | None) -> float | None:
    """Also keeps rounding noise from turning an interval that touches zero into a finding."""
    return None if number is None or not np.isfinite(number) else round(float(number), 6) + 0.0


def difference_bounds(bounds: Bounds) -> Bounds:
    return bounds[0] - bounds[1], bounds[1] - bounds[0]


def jackknife(value: float, left_out: Any, bounds: Bounds) -> Estimate:
    """Return `value` with its interval, from what it is with each cluster left out in turn."""
    size, (floor, ceiling) = len(left_out), bounds
    if size < 2 or not np.isfinite([*left_out, ceiling]).all():
        return Estimate(value if np.isfinite(value) else None)
    # For a mean of equal clusters, these are their distances from it.
    pulls = (size - 1) * (value - left_out)
    width, spread = ceiling - floor, float(np.std(pulls))
    share = min(max(round((value - floor) / width, 12), 0), 1)
    alike = int(np.sum(np.abs(pulls - np.median(pulls)) <= _ALIKE * width))

    def interval(chance: float) -> Bounds:
        # Korn and Graubard: the exact binomial interval, on as many trials as give this variance.
        widening = t_margin(size - 1, chance) / -special.ndtri(chance / 2)
        variance = (spread / width * widening) ** 2 / (size - 1)
        low, high = _exact(share, max(size, share * (1 - share) / max(variance, 1e-10)), chance)
        # Clusters that are alike have no spread, and yet a share of others may have gone unseen.
        unseen = (1 - chance ** (1 / size)) * max(alike - 1, 0) / (size - 1)
        low, high = min(low, share * (1 - unseen)), max(high, share + (1 - share) * unseen)
        return floor + width * low, floor + width * high

    found = _tested(value, interval) if floor < 0 else Estimate(value, *interval(CHANCE))
    return replace(found, error=spread / np.sqrt(size), interval=interval)


def _tested(value: float, interval: Callable[[float], Bounds]) -> Estimate:
    """The p-value is the least chance at which the interval leaves out zero."""

    def leaves_out_zero(chance: float) -> bool:
        low, high = interval(chance)
        return round(max(low, -high), 6) > 0

    place = bisect_left(_CHANCES, True, key=leaves_out_zero)
    p_value = float(f"{_CHANCES[place]:.4g}") if place < len(_CHANCES) else 1.0
    return Estimate(value, *interval(CHANCE), p_value=p_value)


def t_margin(freedom: int, chance: float = CHANCE) -> float:
    """The standard errors on each side of an interval."""
    return -float(special.stdtrit(freedom, chance / 2))


def weighted_share(hits: Any, weights: Any, clusters: Any) -> Estimate:
    """The share in a sample with weights, whose interval rests on Kish's effective size."""
    if not len(hits):
        return Estimate(None)
    totals = pd.Series(list(weights)).groupby(list(clusters)).sum()
    share = round(float(np.average(hits, weights=weights)), 12)
    trials = totals.sum() ** 2 / (totals**2).sum()
    return Estimate(share, *_exact(share, trials, CHANCE), n=len(hits))


def _exact(share: float, trials: float, chance: float) -> Bounds:
    """Clopper and Pearson's interval."""
    hits, misses = float(share * trials), float((1 - share) * trials)
    return (
        float(special.betaincinv(hits, misses + 1, chance / 2)) if share > 0 else 0,
        float(special.betainccinv(hits + 1, misses, chance / 2)) if share < 1 else 1,
    )


def spearman(x: Any, y: Any) -> float:
    """Not a number if either never varies."""
    from scipy.stats import spearmanr  # It is slow to import.

    return float(spearmanr(x, y).statistic) if len(set(x)) > 1 and len(set(y)) > 1 else np.nan


def ratio(share: Estimate, highest: Estimate, correlation: float) -> Estimate:
    """One share over a higher one. Their intervals are combined as by Zou and Donner (2008)."""
    value = (share.value or 0) / (highest.value or 1)
    if share.low is None or not (share.high and highest.low and highest.high):
        return Estimate(value)
    if not (share.value and share.low):
        return Estimate(value, 0, min(1, share.high / highest.low))
    own = np.abs(np.log(np.array([share.low, share.high]) / share.value))
    other = np.abs(np.log(np.array([highest.high, highest.low]) / highest.value))
    down, up = _combined(own, other, correlation)
    return Estimate(value, value * np.exp(-down), min(1, value * np.exp(up)))


def difference(share: Estimate, other: Estimate, correlation: float) -> Estimate:
    """One share less another, with their intervals combined as in `ratio`."""
    first, second = share.value or 0, other.value or 0
    n, lost = share.n + other.n, (share.lost or 0) + (other.lost or 0)
    if not ((own := share.interval) and (theirs := other.interval)):
        return Estimate(first - second, n=n, lost=lost)

    def interval(chance: float) -> Bounds:
        margins = np.abs(np.array(own(chance)) - first), np.abs(np.array(theirs(chance)) - second)
        down, up = _combined(margins[0], margins[1][::-1], correlation)
        return max(-1, first - second - down), min(1, first - second + up)

    return replace(_tested(first - second, interval), n=n, lost=lost)


def _combined(own: Any, other: Any, correlation: float) -> Any:
    return np.sqrt(own**2 + other**2 - 2 * min(correlation, _MOST_CORRELATED) * own * other)


def rank_correlation(x: Any, y: Any, *, clusters: Any, less: Any = None) -> Estimate:
    """Spearman's. That of `x` with `less` is subtracted."""
    x, y, *others = (np.asarray(column, float) for column in (x, y, less) if column is not None)

    def value(rows: Any) -> float:
        first, *rest = (spearman(x[rows], z[rows]) for z in (y, *others))
        return float(first - sum(rest))

    return _by_cluster(value, clusters, difference_bounds(SIGNED) if others else SIGNED)


def agreement(
    units: Sequence[Sequence[float]], *, clusters: Any, level: Literal["nominal", "ordinal"]
) -> Estimate:
    """Krippendorff's alpha. A unit is the values that two or more raters gave, in any order."""
    import krippendorff

    domain = sorted({value for unit in units for value in unit})
    if len(domain) < 2:
        return Estimate(None)
    counts = np.array([[unit.count(value) for value in domain] for unit in units])

    def value(rows: Any) -> float:
        return float(krippendorff.alpha(value_counts=counts[rows], level_of_measurement=level))

    return replace(_by_cluster(value, clusters, SIGNED), p_value=None)


def _by_cluster(statistic: Callable[[Any], float], clusters: Any, bounds: Bounds) -> Estimate:
    """Estimate a function of a mask of rows. Very many clusters are left out in batches."""
    places = np.unique(np.asarray(clusters, dtype=str), return_inverse=True)[1] % _MOST_LEFT_OUT
    if not (size := len(set(places))):
        return Estimate(None)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        left_out = [statistic(places != out) for out in range(size)] if size > 2 else []
        return jackknife(statistic(places >= 0), np.array(left_out), bounds)
