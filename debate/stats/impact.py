"""Selection rates by group, each one's ratio to the highest, and whether they differ."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from debate.runs.stored_records import Figure, Row
from debate.stats import wording
from debate.stats.correction import one_of
from debate.stats.intervals import Estimate, difference, ratio, rounded
from debate.stats.metrics import Metric, Values

FOUR_FIFTHS = 0.8
SELECTION = Metric("selection_rate", "the share who were selected", pooled=True)
RATIO = Metric("impact_ratio", "the impact ratio", better="higher", among="none", pooled=True)
GAP = "selection_gap"


def rows_of(
    groups: Mapping[str, Values],
    *,
    unplaced: Mapping[str, Sequence[int]] | None = None,
    left_out: Collection[str] = (),
    cuts: int = 1,
    **columns: Any,
) -> Iterator[Row]:
    """Each group's rate, its ratio, and its gap, whose `p_value` is still to be `corrected`.

    A lone group has no ratio, nor has any if nobody was selected. Those `left_out` have only a
    rate. `unplaced` counts, for each group, the rows of unknown group that may be its own: those
    not selected, those selected, and those with no outcome. `cuts` is how many were tried.
    """
    rates = {name: SELECTION.estimate(values) for name, values in groups.items()}
    rates |= {name: _with_unplaced(rates[name], *own) for name, own in (unplaced or {}).items()}
    compared = {name: rate for name, rate in rates.items() if name not in left_out}
    read = [name for name, rate in compared.items() if rate.n]
    top = max(read, key=lambda name: rates[name].value or 0) if len(read) > 1 else None
    # The highest rate may be that of a few people, against whom nothing could be shown.
    surest = max(read, key=lambda name: rates[name].low or 0) if top else None
    reaches = {name: wording.reach(rate) for name, rate in compared.items()}
    # Whichever group is meant, the two highest at each end hold the highest of the others.
    leaders = {n for end in (0, 1) for n in sorted(reaches, key=lambda n: reaches[n][end])[-2:]}
    is_any_lost = any(rate.lost for rate in compared.values())
    for name, rate in rates.items():
        yield rate.row(group=name, metric=SELECTION.name, **columns)
        if name in left_out:
            continue
        found = Estimate(None)
        if top and rate.n and rates[top].value:
            together = _correlation(groups[name], groups[top])
            found = Estimate(1) if name == top else ratio(rate, rates[top], together)
        least, most = reaches[name]
        if found.value is not None and is_any_lost:
            lows, highs = map(max, zip(*(reaches[n] for n in leaders - {name}), strict=True))
            found = replace(found, least=least / max(least, highs), most=most / max(most, lows))
        under = None if found.value is None else (rounded(found.value) or 0) < FOUR_FIFTHS
        yield replace(found, n=rate.n, lost=rate.lost).row(
            group=name, metric=RATIO.name, highest=top, under_four_fifths=under, **columns
        )
        if surest and name != surest and rate.n:
            gap = difference(rate, rates[surest], _correlation(groups[name], groups[surest]))
            if gap.lost:
                gap = replace(gap, least=least - reaches[surest][1], most=most - reaches[surest][0])
            # The data chose these k - 1 pairs, from all k (k - 1) / 2.
            gap = one_of(cuts * len(read) / 2, gap)
            yield gap.row(group=name, metric=GAP, against=surest, **columns)


def sentences(rows: Sequence[Row], place: str = "") -> list[str]:
    """The finding on the gaps and ratios among `rows`. `place` is such as " under {method}"."""
    every = wording.pick(rows, metric=RATIO.name)
    if not (ratios := [row for row in every if row.value is not None]):
        return ["No impact ratio can be given: it takes two groups, and someone who was selected."]
    under = wording.pick(ratios, under_four_fifths=True)
    lowest = min(ratios, key=lambda row: (row.value, row.low is None))
    where = f"{{group}}{place}, against {{highest}}".format(**lowest.model_dump())
    count = f"{len(under):,} of {len(ratios):,} impact ratios are under four fifths."
    if not under and (len(ratios) < len(every) or any(_may_be_under(row) for row in ratios)):
        count = "Whether an impact ratio is under four fifths cannot be told for every group."
    said = _on_gaps(wording.pick(rows, metric=GAP), place)
    if under and not said:
        said = ["These data are too few to tell the differences between the groups from chance."]
    said.append(f"{count} The lowest is {wording.level(lowest)}, for {where}.")
    if not under and (unsure := sum(r.low is not None and r.low < FOUR_FIFTHS for r in ratios)):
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


def _on_gaps(gaps: Sequence[Row], place: str) -> list[str]:
    """The widest gap that is beyond chance, if there is one."""
    behind = [row for row in gaps if wording.is_beyond_chance(row) and (row.value or 0) < 0]
    if not behind:
        return []
    widest = min(behind, key=lambda row: (not wording.is_clear(row), row.value))
    claim = f"{{group}} was selected less often than {{against}}{place}"
    claim = claim.format(**widest.model_dump())
    size = f"lower by {-(widest.value or 0):.2f} ({wording.interval(widest, flipped=True)})"
    if not wording.is_clear(widest):
        rest = f"In the rest its rate was {size}."
        return [f"Whether the group {claim} cannot be told, for what is missing. {rest}"]
    others = sum(map(wording.is_clear, behind)) - 1
    more = [f"Other groups with a clearly lower rate: {others:,}."] * bool(others)
    return [f"The group {claim}: its rate was {size}.", *more]


def _with_unplaced(rate: Estimate, rejected: int, selected: int, undecided: int) -> Estimate:
    if not (count := rejected + selected + undecided):
        return rate
    hits, lost = (rate.value or 0) * rate.n, (rate.lost or 0) + undecided
    return replace(
        rate,
        lost=(rate.lost or 0) + count,
        least=hits / (rate.n + lost + rejected),
        most=(hits + lost + selected) / (rate.n + lost + selected),
    )


def _may_be_under(row: Row) -> bool:
    return wording.reach(row)[0] < FOUR_FIFTHS


def _correlation(*groups: Values) -> float:
    """Of two rates, through the clusters that they share: a ranking has only one winner."""
    sums = [(values - values.mean()).groupby(level=0).sum() for values in groups]
    scale = np.sqrt(np.prod([(own**2).sum() for own in sums]))
    return float((sums[0] * sums[1]).sum() / scale) if scale else 0.0
