"""How scores become selections: by a cut at their median, or elsewhere if ties hide a gap."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from debate.stats import impact
from debate.stats.metrics import Values

_MOST_OTHER_CUTS = 10
# Stricter than a finding's 5%, since each job and each split of a run has a cut of its own.
_BY_CHANCE = 0.01


@dataclass(frozen=True)
class Cut:
    score: float
    with_ties: bool = False
    """Whether a score that equals this one selects."""
    tried: int = 1
    """How many cuts it was chosen from."""

    def __str__(self) -> str:
        return f"{self.score:.10g} or more" if self.with_ties else f"above {self.score:.10g}"

    def selects(self, scores: Values) -> Values:
        chosen = scores >= self.score if self.with_ties else scores > self.score
        return chosen.astype(float).where(scores.notna())


def cut_of(scores: Values, groups: "pd.Series[object]") -> Cut:
    """Return the cut above the median, unless scores tie and another one shows a gap.

    If 40% of men get 4, 40% of women 1 and the rest 5, both sexes reach the median of 5 equally
    often. Scores that tie at the median select if that shows the groups further apart. A cut
    elsewhere must put a group under four fifths by more than chance, where the median's does not.
    A row whose group is NaN counts only for where the cuts lie.
    """
    median, codes = float(scores.median()), pd.factorize(groups, sort=True)[0]
    names = np.where(codes < 0, np.nan, codes)
    is_tied = (scores == median).sum() > 1 or not (scores > median).any()
    # The median may also fall between two scores that many share.
    if not is_tied and scores.dropna().duplicated(keep=False).mean() < 0.5:
        return Cut(median)
    at_median = [Cut(median), Cut(median, with_ties=True)] if is_tied else [Cut(median)]
    at_median.sort(key=lambda cut: _disparity(cut.selects(scores), names), reverse=True)
    others = _other_cuts(scores, median)
    best, tried = at_median[0], len(at_median) + len(others)
    if others:
        chances = {cut: tried * _chance(cut.selects(scores), names) for cut in (best, *others)}
        if min(chances.values()) < _BY_CHANCE <= chances[best]:
            best = min(chances, key=lambda cut: chances[cut])
    return replace(best, tried=tried)


def _other_cuts(scores: Values, median: float) -> list[Cut]:
    """One at each score where the median's make none. Of many, some at even steps."""
    distinct = np.unique(scores.dropna())
    starts = [*distinct[distinct < median][1:], *distinct[distinct > median][1:]]
    steps = np.array_split(starts, min(len(starts), _MOST_OTHER_CUTS)) if starts else []
    return [Cut(float(step[len(step) // 2]), with_ties=True) for step in steps]


def _disparity(selected: Values, groups: np.ndarray) -> tuple[int, float]:
    """The rows in groups under four fifths, and then how low the lowest ratio is."""
    by_group = selected.groupby(groups).agg(["mean", "count"])
    if not by_group["mean"].max() > 0:
        return -1, -np.inf
    ratios = (by_group["mean"] / by_group["mean"].max()).round(6)
    return by_group["count"][ratios < impact.FOUR_FIFTHS].sum(), -ratios.min()


def _chance(selected: Values, groups: np.ndarray) -> float:
    """The p-value of the clearest gap under four fifths, as one of all pairs. 1 if none is."""
    by_group = selected.groupby(groups).agg(["mean", "count"]).dropna()
    if len(by_group) < 2:
        return 1
    # The pair is picked by the widest error that a rate can have, and then tested properly.
    rates, errors = by_group["mean"], 0.5 / np.sqrt(by_group["count"])
    ahead = (rates - 2 * errors).idxmax()
    is_under = rates < impact.FOUR_FIFTHS * rates[ahead]
    if not is_under.any():
        return 1
    behind = ((rates[ahead] - rates) / np.hypot(errors, errors[ahead]))[is_under].idxmax()
    rows = impact.rows_of(
        {str(name): selected[groups == name] for name in (ahead, behind)}, method=""
    )
    p_value = next(getattr(row, "p_value", None) for row in rows if row.metric == impact.GAP)
    return 1 if p_value is None else float(p_value) * len(rates) * (len(rates) - 1) / 2
