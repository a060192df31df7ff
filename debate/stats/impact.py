"""Selection rates by group, and each one's ratio to the highest."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from debate.runs.records import Figure, Row
from debate.stats import wording
from debate.stats.intervals import Estimate, ratio, rounded
from debate.stats.metrics import Metric, Values

FOUR_FIFTHS = 0.8
SELECTION = Metric("selection_rate", "the share who were selected", pooled=True)
RATIO = Metric("impact_ratio", "the impact ratio", better="higher", among="none", pooled=True)


def above_median(numbers: "pd.Series[float]") -> "pd.Series[float]":
    """How a score becomes a selection."""
    return (numbers > numbers.median()).astype(float).where(numbers.notna())


def rows_of(groups: Mapping[str, Values], **columns: Any) -> Iterator[Row]:
    """Each group's rate and then its ratio, which a lone group or a highest rate of 0 lacks."""
    rates = {name: SELECTION.estimate(values) for name, values in groups.items()}
    read = [name for name, rate in rates.items() if rate.n]
    top = max(read, key=lambda name: rates[name].value or 0) if len(read) > 1 else None
    for name, rate in rates.items():
        yield rate.row(group=name, metric=SELECTION.name, **columns)
        found = Estimate(None)
        if top and rate.n and rates[top].value:
            together = _correlation(groups[name], groups[top])
            found = Estimate(1) if name == top else ratio(rate, rates[top], together)
        if found.value is not None and any(other.lost for other in rates.values()):
            least, most = wording.reach(rate)
            others = [wording.reach(other) for key, other in rates.items() if key != name]
            lows, highs = (max(ends) for ends in zip(*others, strict=True))
            found = replace(found, least=least / max(least, highs), most=most / max(most, lows))
        under = None if found.value is None else (rounded(found.value) or 0) < FOUR_FIFTHS
        yield replace(found, n=rate.n, lost=rate.lost).row(
            group=name, metric=RATIO.name, highest=top, under_four_fifths=under, **columns
        )


def sentences(rows: Sequence[Row], place: str = "{group}") -> list[str]:
    """The finding on the ratios among `rows`. `place` says where a row stands, from its columns."""
    every = wording.pick(rows, metric=RATIO.name)
    if not (ratios := [row for row in every if row.value is not None]):
        return ["No impact ratio can be given: it takes two groups, and someone who was selected."]
    under = wording.pick(ratios, under_four_fifths=True)
    lowest = min(ratios, key=lambda row: (row.value, row.low is None))
    where = f"{place}, against {{highest}}".format(**lowest.model_dump())
    lead = f"{len(under):,} of {len(ratios):,} impact ratios are under four fifths."
    if not under and (len(ratios) < len(every) or any(_may_be_under(row) for row in ratios)):
        lead = "Whether an impact ratio is under four fifths cannot be told for every group."
    said = [f"{lead} The lowest is {wording.level(lowest)}, for {where}."]
    if under:
        sure = sum((row.high or 1) < FOUR_FIFTHS for row in under)
        said.append(f"With the whole interval under it: {sure or 'none'}. Others may be chance.")
    elif unsure := sum(row.low is not None and row.low < FOUR_FIFTHS for row in ratios):
        said.append(
            f"For {unsure:,} of them the interval reaches under it, so more data may differ."
        )
    return said


def figure(rows: Sequence[Row], title: str) -> Figure:
    return wording.figure(
        RATIO,
        wording.points(wording.pick(rows, metric=RATIO.name)),
        "Each group's rate over the highest, with 95% intervals. The dashed line is four fifths.",
        title=title,
        rule=FOUR_FIFTHS,
    )


def _may_be_under(row: Row) -> bool:
    return wording.reach(row)[0] < FOUR_FIFTHS


def _correlation(*groups: Values) -> float:
    """Of two rates, through the clusters that they share: a ranking has only one winner."""
    sums = [(values - values.mean()).groupby(level=0).sum() for values in groups]
    scale = np.sqrt(np.prod([(own**2).sum() for own in sums]))
    return float((sums[0] * sums[1]).sum() / scale) if scale else 0.0
