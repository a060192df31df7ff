"""A mean from a few labels and a judge's ratings of everything. docs/annotation.md has the method.

This is prediction-powered inference (Angelopoulos et al., 2023), with the judge's weight tuned
as in PPI++, for a sample that takes clusters at random within each stratum.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import Any

import numpy as np

from debate.stats.intervals import Bounds, Estimate, jackknife


@dataclass(frozen=True)
class Stratum:
    """Units of which a random sample was labelled. The three sequences have an entry for each."""

    clusters: Sequence[Any]
    judged: Sequence[float | None]
    labels: Sequence[float | None]
    """None outside the sample."""
    weight: float = 1

    @property
    def is_usable(self) -> bool:
        """Whether two clusters have a label. With one, nothing shows how far they differ."""
        units = zip(self.clusters, self.labels, strict=True)
        return len({cluster for cluster, label in units if label is not None}) > 1


@dataclass(frozen=True)
class Powered:
    estimate: Estimate
    alone: Estimate
    """From the labels alone."""
    judge_weight: float
    """From 0, where the judge is of no use, to 1."""
    units: int
    narrowest: float
    """The interval's width if every unit had a label."""

    def more_labels(self, wanted: float) -> int | None:
        """Roughly how many more give an interval of this width. None if the run is too small."""
        now, labelled = width(self.estimate), self.estimate.n
        if now <= wanted:
            return 0
        if wanted <= self.narrowest:
            return None
        # What the sample adds to the squared width falls as 1 / labelled - 1 / units.
        share = (wanted**2 - self.narrowest**2) / (now**2 - self.narrowest**2)
        return ceil(1 / (share / labelled + (1 - share) / self.units)) - labelled


def width(found: Estimate) -> float:
    return np.inf if found.low is None or found.high is None else found.high - found.low


def powered_mean(
    strata: Sequence[Stratum], bounds: Bounds, less: Sequence[Stratum] = ()
) -> Powered:
    """Return the weighted mean of usable strata, in each of which clusters weigh equally.

    That of `less` is subtracted. Strata may share clusters, which pairs them. The interval is never
    wider than that of the labels alone.
    """
    added, taken = (np.array([s.weight for s in side], float) for side in (strata, less))
    weights = np.concatenate([added / added.sum(), -taken / taken.sum()])
    means = _cluster_means(strata := [*strata, *less])
    (labels, of_labels), (sample, of_sample), (judged, of_judged) = (
        _mean_and_pulls(table, weights) for table in means
    )
    is_labelled = ~np.isnan(means[0]).all(axis=1)
    size, variance = int(is_labelled.sum()), float(of_labels @ of_labels)
    count = sum(label is not None for stratum in strata for label in stratum.labels)

    def with_interval(value: float, share_of_variance: float) -> Estimate:
        pulls = of_labels[is_labelled] * np.sqrt(share_of_variance * size / (size - 1))
        value = float(np.clip(value, *bounds))
        return replace(jackknife(value, value - pulls, bounds), n=count)

    found = alone = with_interval(labels, 1)
    weight, left = _tuned(of_labels, of_judged - of_sample)
    # A small sample can hold none of a judge's worst mistakes, so the variance allows for one more.
    left += float(np.max(of_labels**2))
    if weight and left < variance:
        found = with_interval(labels + weight * (judged - sample), left / variance)
    if width(found) >= width(alone):
        found, weight = alone, 0.0

    # Labelling all of a cluster would steady its mean as much as it steadies the judge's.
    _, of_whole = _mean_and_pulls(np.where(np.isnan(means[0]), np.nan, means[2]), weights)
    steadied = min(1, _ratio(of_whole @ of_whole, of_sample @ of_sample, 1))
    units = sum(len(stratum.labels) for stratum in strata)
    least = max(steadied * size / len(is_labelled), count / units)
    return Powered(found, alone, weight, units, min(width(found), width(alone) * least**0.5))


def _tuned(of_labels: Any, of_gap: Any) -> tuple[float, float]:
    """Return the judge's weight that leaves the least variance, and that variance.

    Each cluster's part of the variance is at the weight that the others give, or a weight that
    only fits these labels by chance would seem a gain.
    """
    products, squares = -of_labels * of_gap, of_gap**2
    without = np.clip(_ratio(products.sum() - products, squares.sum() - squares, 0), 0, 1)
    pulls = of_labels + without * of_gap
    return float(np.clip(_ratio(products.sum(), squares.sum(), 0), 0, 1)), float(pulls @ pulls)


def _ratio(above: Any, below: Any, otherwise: float) -> Any:
    return np.where(below > 1e-15, above / np.maximum(below, 1e-15), otherwise)[()]


def _cluster_means(strata: Sequence[Stratum]) -> Any:
    """Three tables of clusters by strata: the labels, the judge in the sample, and the judge."""
    names = dict.fromkeys(cluster for stratum in strata for cluster in stratum.clusters)
    places = {name: place for place, name in enumerate(names)}
    means = np.full((3, len(places), len(strata)), np.nan)
    for column, stratum in enumerate(strata):
        rows = np.array([places[cluster] for cluster in stratum.clusters])
        labels, judged = np.array(stratum.labels, float), np.array(stratum.judged, float)
        # The labels correct any guess, so one may stand in where the judge gave no rating.
        is_rated = ~np.isnan(judged)
        judged[~is_rated] = judged[is_rated].mean() if is_rated.any() else 0
        sampled = np.where(np.isnan(labels), np.nan, judged)
        for table, values in zip(means, (labels, sampled, judged), strict=True):
            known = ~np.isnan(values)
            counts = np.bincount(rows[known], minlength=len(places))
            sums = np.bincount(rows[known], values[known], minlength=len(places))
            table[counts > 0, column] = sums[counts > 0] / counts[counts > 0]
    return means


def _mean_and_pulls(table: Any, weights: Any) -> tuple[float, Any]:
    """The weighted mean of the columns, and each cluster's pull, whose squares add up to its
    variance.
    """
    means, counts = np.nanmean(table, axis=0), (~np.isnan(table)).sum(axis=0)
    pulls = np.nan_to_num(table - means) / np.sqrt(counts * (counts - 1))
    return float(means @ weights), pulls @ weights
