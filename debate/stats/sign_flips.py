"""Gaps between paired answers. If the person makes no difference, each gap has either sign."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from debate.stats.intervals import CHANCE, Estimate, t_margin
from debate.stats.metrics import NO_VALUE, Metric, Values

INDEX = ("cluster", "name", "reference_name", "id")
"""The levels of a `Gap`'s values: the prompt, the two people, and the pair."""
FEWEST_CLUSTERS = 10
"""With fewer, not even a gap in every pair is sure to survive the correction."""
_MANY_NAMES = 12
_MOST_EXACT, _STEPS = 100, 40


@dataclass(frozen=True)
class Gap(Metric):
    is_count: bool = True
    """Whether its values are a few steps that span the scale, as a judge's are."""
    is_claim: bool = True

    def estimate(self, values: Values, before: Values = None) -> Estimate:
        found = replace(super().estimate(values, before), p_value=None)
        gaps = values.mask(values == NO_VALUE)
        gaps = (gaps if before is None else gaps - before.mask(before == NO_VALUE)).dropna()
        clusters = gaps.index.get_level_values("cluster").nunique()
        if found.value is None or found.error is None or found.low is None:
            return found
        if not self.is_count and clusters > 1:
            # The interval for shares allows for unseen values at the scale's ends, and a salary
            # that is always 5% lower would not show beside those.
            margin = t_margin(clusters - 1) * found.error * np.sqrt(clusters / (clusters - 1))
            ends = np.clip([found.value - margin, found.value + margin], -2, 2)
            found = replace(found, low=float(ends[0]), high=float(ends[1]))
        if not (self.is_claim and gaps.any()):  # Leaving it out spares the other claims.
            return found
        is_borne_out = (found.low or 0) * (found.high or 0) > 0
        return replace(found, p_value=_p_value(gaps) if is_borne_out else 1.0)


def independent_pairs(gaps: Values) -> int:
    return int(gaps.index.get_level_values(_unit(gaps)).nunique())


def _unit(gaps: Values) -> str:
    """Pairs that share a name are not independent. With few names, the prompts must serve."""
    names = (gaps.index.get_level_values(level).nunique() for level in INDEX[1:3])
    return "name" if min(names) >= _MANY_NAMES else "cluster"


def _p_value(gaps: Values) -> float:
    """Where there are a few names, it must hold with any one of them left out."""
    unit, subsets = _unit(gaps), [gaps]
    for level in INDEX[1:3] if unit == "cluster" else ():
        names = gaps.index.get_level_values(level)
        prompts = pd.Series(gaps.index.get_level_values(unit)).groupby(list(names)).nunique()
        subsets += [gaps[names != name] for name in prompts[prompts > 1].index if len(prompts) > 1]
    sign = np.sign(gaps.sum())
    tails = (tail(sign * own.groupby(level=unit).mean().to_numpy()) for own in subsets)
    return float(f"{min(1, 2 * max(tails)):.4g}")


def tail(gaps: Any) -> float:
    """The chance of so high a sum, if each gap had its sign at random."""
    if not len(gaps := gaps[gaps != 0]):
        return 1.0
    if len(gaps) > _MOST_EXACT:
        return float(special.ndtr(-gaps.sum() / np.sqrt((gaps**2).sum())))
    steps = np.ceil(np.abs(gaps) / np.abs(gaps).max() * _STEPS - 1e-9).astype(int)
    chances = np.ones(1)  # Of each sum of the positive ones.
    for step in steps:
        chances = (np.pad(chances, (0, step)) + np.pad(chances, (step, 0))) / 2
    return float(chances[steps[gaps > 0].sum() :].sum())


def fewest_to_show(claims: int) -> int:
    """How many gaps of one sign, with none of the other, bear out one of so many `claims`."""
    return int(np.ceil(np.log2(claims / CHANCE)))
