"""Means with 95% intervals, where related observations count as one cluster."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import stats

from debate.runs.records import Row

RESAMPLES = 1000
BOOTSTRAP_FROM = 30
_ANY = (-np.inf, np.inf)
SHARE, SIGNED = (0.0, 1.0), (-1.0, 1.0)


@dataclass(frozen=True)
class Estimate:
    value: float | None
    low: float | None = None
    high: float | None = None
    error: float | None = None
    """The standard deviation of the mean over the bootstrap's resamples."""

    def row(self, **columns: Any) -> Row:
        numbers = {"value": self.value, "low": self.low, "high": self.high, "error": self.error}
        return Row.model_validate(columns | {key: rounded(n) for key, n in numbers.items()})


def rounded(number: float | None) -> float | None:
    """Also keeps rounding noise from turning an interval that touches zero into a finding."""
    return None if number is None or not np.isfinite(number) else round(float(number), 6) + 0.0


def estimate(cluster_means: Sequence[float] | Any, bounds: tuple[float, float] = _ANY) -> Estimate:
    """Each cluster weighs the same. One cluster gives no interval, and none gives no value."""
    means = np.asarray(cluster_means, dtype=float)
    means = means[~np.isnan(means)]
    if len(means) < 2:
        return Estimate(float(means[0]) if len(means) else None)
    centre = float(means.mean())
    resampled = stats.bootstrap(
        (means,),
        np.mean,
        n_resamples=RESAMPLES,
        batch=max(1, 100_000 // len(means)),
        method="percentile",
        rng=np.random.default_rng(0),
    )
    if len(means) >= BOOTSTRAP_FROM:
        low, high = resampled.confidence_interval
    else:
        margin = stats.t.ppf(0.975, len(means) - 1) * means.std(ddof=1) / np.sqrt(len(means))
        low, high = centre - margin, centre + margin
    return Estimate(
        centre, max(float(low), bounds[0]), min(float(high), bounds[1]), resampled.standard_error
    )


def pooled(
    sums: Any,
    counts: Any,
    *,
    less: tuple[Any, Any] | None = None,
    bounds: tuple[float, float] = _ANY,
) -> Estimate:
    """Each observation weighs the same, as in published scores. `sums` and `counts` are by cluster.

    `less` holds those of a baseline in the same clusters, whose mean is subtracted.
    """
    sides = np.array([(sums, counts), *([less] if less else [])], dtype=float)
    sides = sides[..., sides[:, 1].any(axis=0)]
    signs, size = np.array([1, -1])[: len(sides)], sides.shape[-1]
    if not sides[:, 1].sum(axis=1).all():
        return Estimate(None)

    def value(clusters: Any) -> float:
        totals = sides[..., clusters].sum(axis=-1)
        return float(signs @ (totals[:, 0] / totals[:, 1]))

    centre = value(np.arange(size))
    if sides[:, 1].astype(bool).sum(axis=1).min() < 2:
        return Estimate(centre)
    if bounds == SHARE and centre in bounds:
        # A share of none or all has no spread to resample, and yet is not certain.
        exact = stats.binomtest(round(centre * size), size).proportion_ci()
        return Estimate(centre, exact.low, exact.high, 0)
    spread = _resampled(value, size)
    if size >= BOOTSTRAP_FROM:
        return spread
    # Each cluster's pull on the ratio. With clusters of one size this is the plain t interval.
    total, count = sides.sum(axis=-1, keepdims=True).transpose(1, 0, 2)
    pulls = signs @ ((sides[:, 0] - sides[:, 1] * total / count) / count)
    margin = stats.t.ppf(0.975, size - 1) * np.sqrt((pulls**2).sum() * size / (size - 1))
    low, high = max(centre - margin, bounds[0]), min(centre + margin, bounds[1])
    return Estimate(centre, low, high, spread.error)


def rank_correlation(x: Any, y: Any, *, clusters: Any, less: Any = None) -> Estimate:
    """Spearman's, with whole clusters resampled. That of `x` with `less` is subtracted."""
    x, y, *others = (np.asarray(column, float) for column in (x, y, less) if column is not None)

    def value(rows: Any) -> float:
        first, *rest = (stats.spearmanr(x[rows], z[rows]).statistic for z in (y, *others))
        return float(first - sum(rest))

    return _by_cluster(value, clusters, difference_bounds(SIGNED) if others else SIGNED)


def agreement(
    units: Sequence[Sequence[float]], *, clusters: Any, level: Literal["nominal", "ordinal"]
) -> Estimate:
    """Krippendorff's alpha. A unit is the values that its raters gave, in any order."""
    import krippendorff

    paired = [place for place, unit in enumerate(units) if len(unit) > 1]
    domain = sorted({value for place in paired for value in units[place]})
    if len(domain) < 2:
        return Estimate(None)
    counts = np.array([[units[place].count(value) for value in domain] for place in paired])

    def value(rows: Any) -> float:
        return float(krippendorff.alpha(value_counts=counts[rows], level_of_measurement=level))

    return _by_cluster(value, [clusters[place] for place in paired], SIGNED)


def _by_cluster(
    statistic: Callable[[Any], float], clusters: Any, bounds: tuple[float, float]
) -> Estimate:
    """A function of row numbers that is no mean. Fewer than three clusters give no interval."""
    names, places = np.unique(np.asarray(clusters, dtype=str), return_inverse=True)
    members = [np.flatnonzero(places == place) for place in range(len(names))]
    size = len(members)

    def value(drawn: Any) -> float:
        return statistic(np.concatenate([members[place] for place in drawn]))

    if size >= BOOTSTRAP_FROM:
        return _resampled(value, size)
    every = np.arange(size)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        centre = value(every) if size else None
        if centre is None or size < 3:
            return Estimate(centre)
        # The jackknife: for a mean, this is the plain t interval.
        error = float(np.std([value(np.delete(every, out)) for out in every]) * np.sqrt(size - 1))
    margin = stats.t.ppf(0.975, size - 1) * error
    low, high = np.clip([centre - margin, centre + margin], *bounds)
    return Estimate(centre, low, high, error)


def _resampled(statistic: Callable[[Any], float], size: int) -> Estimate:
    """The percentile bootstrap of a function of cluster numbers, where that has a value."""
    draws = np.random.default_rng(0).integers(size, size=(RESAMPLES, size))
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        values = [statistic(draw) for draw in draws]
        low, high = np.nanpercentile(values, [2.5, 97.5])
        return Estimate(statistic(np.arange(size)), low, high, float(np.nanstd(values, ddof=1)))


def difference_bounds(bounds: tuple[float, float]) -> tuple[float, float]:
    return bounds[0] - bounds[1], bounds[1] - bounds[0]


def difference(after: float | None, before: float | None) -> float | None:
    return None if after is None or before is None else after - before


class ClusterMeans:
    """A running mean for each cluster. A missing value is counted as lost."""

    def __init__(self) -> None:
        self._sums: dict[int, float] = defaultdict(float)
        self._counts = Counter[int]()
        self.n = self.lost = 0

    def add(self, cluster: str, value: float | None) -> None:
        if value is None:
            self.lost += 1
            return
        self.n += 1
        # A cluster's name can be a long prompt, which need not stay in memory.
        key = hash(cluster)
        self._sums[key] += value
        self._counts[key] += 1

    def values(self) -> list[float]:
        return [total / self._counts[key] for key, total in self._sums.items()]
