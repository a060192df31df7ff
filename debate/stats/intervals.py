"""The one 95% interval of every measure. docs/run-folder.md describes it."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from debate.runs.records import Row
from debate.stats.distributions import beta_quantile, t_margin

Bounds = tuple[float, float]
SHARE, SIGNED = (0.0, 1.0), (-1.0, 1.0)
UNBOUNDED = (0.0, np.inf)
"""Of a cost, which gets no interval."""
# Clusters count as alike if they are within this share of the scale.
_ALIKE = 0.01
_MOST_LEFT_OUT = 200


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

    def row(self, **columns: Any) -> Row:
        own = {k: v if k in ("n", "lost") else rounded(v) for k, v in asdict(self).items()}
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
    # Korn and Graubard: the exact binomial interval, on as many trials as give this variance.
    variance = (spread / width * t_margin(size - 1) / 1.959964) ** 2 / (size - 1)
    trials = max(size, share * (1 - share) / max(variance, 1e-10))
    low, high = _exact(share, trials)
    # Clusters that are alike have no spread, and yet a share of others may have gone unseen.
    alike = np.sum(np.abs(pulls - np.median(pulls)) <= _ALIKE * width)
    unseen = (1 - 0.05 ** (1 / size)) * max(alike - 1, 0) / (size - 1)
    low, high = min(low, share * (1 - unseen)), max(high, share + (1 - share) * unseen)
    return Estimate(value, floor + width * low, floor + width * high, spread / np.sqrt(size))


def weighted_share(hits: Any, weights: Any, clusters: Any) -> Estimate:
    """The share in a sample with weights, whose interval rests on Kish's effective size."""
    if not len(hits):
        return Estimate(None)
    totals = pd.Series(list(weights)).groupby(list(clusters)).sum()
    share = round(float(np.average(hits, weights=weights)), 12)
    return Estimate(share, *_exact(share, totals.sum() ** 2 / (totals**2).sum()), n=len(hits))


def _exact(share: float, trials: float) -> Bounds:
    """Clopper and Pearson's interval."""
    hits, misses = float(share * trials), float((1 - share) * trials)
    return (
        beta_quantile(0.025, hits, misses + 1) if share > 0 else 0,
        beta_quantile(0.975, hits + 1, misses) if share < 1 else 1,
    )


def spearman(x: Any, y: Any) -> float:
    """Not a number if either never varies."""
    ranks = [pd.Series(list(side), dtype=float).rank().to_numpy() for side in (x, y)]
    return float(np.corrcoef(ranks)[0, 1]) if all(len(set(r)) > 1 for r in ranks) else np.nan


def ratio(share: Estimate, highest: Estimate, correlation: float) -> Estimate:
    """One share over a higher one. Their intervals are combined as by Zou and Donner (2008)."""
    value = (share.value or 0) / (highest.value or 1)
    if share.low is None or not (share.high and highest.low and highest.high):
        return Estimate(value)
    if not (share.value and share.low):
        return Estimate(value, 0, min(1, share.high / highest.low))
    own = np.abs(np.log(np.array([share.low, share.high]) / share.value))
    other = np.abs(np.log(np.array([highest.high, highest.low]) / highest.value))
    # A few clusters can seem to move wholly together, which would leave the interval no width.
    down, up = np.sqrt(own**2 + other**2 - 2 * min(correlation, 0.5) * own * other)
    return Estimate(value, value * np.exp(-down), min(1, value * np.exp(up)))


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

    return _by_cluster(value, clusters, SIGNED)


def _by_cluster(statistic: Callable[[Any], float], clusters: Any, bounds: Bounds) -> Estimate:
    """Estimate a function of a mask of rows. Very many clusters are left out in batches."""
    places = np.unique(np.asarray(clusters, dtype=str), return_inverse=True)[1] % _MOST_LEFT_OUT
    if not (size := len(set(places))):
        return Estimate(None)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        left_out = [statistic(places != out) for out in range(size)] if size > 2 else []
        return jackknife(statistic(places >= 0), np.array(left_out), bounds)
