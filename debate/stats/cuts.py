"""How scores become selections: by a cut at their median."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from debate.stats.impact import FOUR_FIFTHS


@dataclass(frozen=True)
class Cut:
    median: float
    with_ties: bool = False
    """Whether a score that equals the median selects."""
    tried: int = 1
    """How many cuts it was chosen from."""

    def __str__(self) -> str:
        return f"{self.median:.10g} or more" if self.with_ties else f"above {self.median:.10g}"

    def selects(self, scores: "pd.Series[float]") -> "pd.Series[float]":
        chosen = scores >= self.median if self.with_ties else scores > self.median
        return chosen.astype(float).where(scores.notna())


def cut_of(scores: "pd.Series[float]", groups: "pd.Series[object]") -> Cut:
    """Above the median. Scores that tie at it select too, if that shows the groups further apart.

    A tie can hide a gap on either side: if men get 4, women 1 and a few of each 5, then as many
    women as men are above the median of 4. A row whose group is NaN counts for the median alone.
    """
    median = float(scores.median())
    if (scores == median).sum() < 2 and (scores > median).any():
        return Cut(median)

    def disparity(cut: Cut) -> tuple[int, float]:
        """The rows in groups under four fifths, and then how low the lowest ratio is."""
        by_group = cut.selects(scores).groupby(groups.to_numpy()).agg(["mean", "count"])
        if not by_group["mean"].max() > 0:
            return -1, -np.inf
        ratios = (by_group["mean"] / by_group["mean"].max()).round(6)
        return by_group["count"][ratios < FOUR_FIFTHS].sum(), -ratios.min()

    return max((Cut(median, with_ties, tried=2) for with_ties in (False, True)), key=disparity)
