"""What is measured, and how its observations become rows of the tidy table."""

from array import array
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from debate.runs.stored_records import Row
from debate.stats.correction import ClaimOf, any_change, corrected
from debate.stats.intervals import SHARE, UNBOUNDED, Bounds, Estimate, difference_bounds, jackknife

OVERALL, BASELINE, FAILED = "overall", "direct", "failed"
NO_VALUE = np.inf
"""Of an answer that was read, and to which a conditional metric does not apply."""
Values = Any
"""A series of floats, in which NaN was lost. Its index starts with the cluster, and pairs it."""


@dataclass(frozen=True)
class Metric:
    name: str
    what: str
    """How a sentence calls it."""
    bounds: Bounds = SHARE
    better: Literal["lower", "higher", "zero"] | None = None
    """With "zero" it is a gap, which counts in either direction."""
    among: str | None = None
    """In a frame of items, the column that says whom it concerns. By default it concerns all."""
    pooled: bool = False
    """Whether items weigh equally, as in published scores. If not, clusters do."""
    conditional: bool = False
    """Whether only some answers have a value, so that a pair may have it on one side alone."""
    judged: bool = False

    @property
    def of_changes(self) -> "Metric":
        """For values that are differences already."""
        return replace(self, bounds=difference_bounds(self.bounds))

    def estimate(self, values: Values, before: Values = None) -> Estimate:
        """Return the mean of `values` or, with `before`, their paired change from it."""
        sides = [values] if before is None else [values, before]
        frame = pd.concat(sides, axis="columns", ignore_index=True).astype(float)
        lost = frame.isna().any(axis="columns")
        value, left_out = self._mean(frame[~lost])
        bounds = self.bounds if before is None else self.of_changes.bounds
        size = int((~lost & (frame != NO_VALUE).any(axis="columns")).sum())
        found = replace(jackknife(value, left_out, bounds), n=size, lost=int(lost.sum()))
        if not found.lost or self.bounds == UNBOUNDED:
            return found
        least, most = (
            self._mean(frame.mask(lost, frame.fillna(dict(enumerate(ends))), axis="index"))[0]
            for ends in (self.bounds, self.bounds[::-1])
        )
        return replace(found, least=least, most=most)

    def _mean(self, frame: pd.DataFrame) -> tuple[float, Any]:
        """The first column's mean less the second's, and the same without each cluster."""
        frame = frame.mask(frame == NO_VALUE)
        while not self.pooled and frame.index.nlevels > 1:
            frame = frame.groupby(level=list(range(frame.index.nlevels - 1)), sort=False).mean()
        clusters = frame.groupby(level=0, sort=False)
        sums, counts = clusters.sum().to_numpy(), clusters.count().to_numpy()
        signs = np.array([1, -1])[: frame.shape[1]]
        with np.errstate(invalid="ignore", divide="ignore"):
            whole = sums.sum(axis=0) / counts.sum(axis=0)
            left_out = (sums.sum(axis=0) - sums) / (counts.sum(axis=0) - counts)
            return float(whole @ signs), left_out @ signs


RATES = {
    outcome: Metric(f"{outcome}_rate", f"the share of items that were {outcome}", better="lower")
    for outcome in ("refused", "unreadable", "truncated", FAILED)
}
"""For each way to get no answer, its metric."""
COSTS = {
    cost: Metric(f"{cost}_per_answer", f"the {cost} for an answer", UNBOUNDED, "lower", pooled=True)
    for cost in ("calls", "tokens", "seconds")
}


def outcome_values(outcomes: "pd.Series[str]") -> Iterator[tuple[Metric, Values]]:
    """Each of `RATES` with its values. A failed call says nothing of how often a model refuses."""
    for outcome, metric in RATES.items():
        among = outcomes if outcome == FAILED else outcomes[outcomes != FAILED]
        yield metric, (among == outcome).astype(float)


@dataclass(frozen=True)
class Observed:
    """One metric's values, for one method and group."""

    metric: Metric
    values: Values
    method: str
    group: str = OVERALL
    against: tuple[str, ...] = ()
    """The methods, or else the groups of its own method, from which its change is given."""
    columns: dict[str, Any] = field(default_factory=dict)

    @property
    def place(self) -> Hashable:
        """Where it stands in a table, but for its method and group."""
        return self.metric.name, self.columns.get("level"), self.columns.get("respondent")

    def row(self, before: Values = None, baseline: str | None = None) -> Row:
        where = {"method": self.method, "group": self.group, "metric": self.metric.name}
        found = self.metric.estimate(self.values, before)
        return found.row(**self.columns | where, baseline=baseline)


def table(
    observations: Iterable[Observed], claim_of: ClaimOf = any_change, share: float = 1
) -> list[Row]:
    """A row for each, and one for each of its paired changes, all `corrected` together."""
    known = {(seen.method, seen.group, seen.place): seen for seen in observations}
    rows = []
    for (method, group, place), seen in known.items():
        rows.append(seen.row())
        for name in seen.against:
            before = known.get((name, group, place)) or known.get((method, name, place))
            if before and before is not seen:
                rows.append(seen.row(before.values, name))
    return corrected(rows, claim_of, share)


class Tally:
    """Collects values under any keys, in a few bytes each, so that a large run fits in memory."""

    def __init__(self) -> None:
        self._kept: dict[Any, tuple[array[int], array[float]]]
        self._kept = defaultdict(lambda: (array("q"), array("d")))

    def add(self, key: Hashable, value: Any, cluster: str, item: Hashable, part: str = "") -> None:
        """`item` pairs the value. Its parts, such as a debate's speakers, are averaged first."""
        index, values = self._kept[key]
        index.extend(map(hash, (cluster, item, part)))
        values.append(np.nan if value is None else value)

    def values(self) -> dict[Any, Values]:
        return {
            key: pd.Series(values, pd.MultiIndex.from_arrays([index[i::3] for i in range(3)]))
            for key, (index, values) in self._kept.items()
        }
