"""A benchmark's metrics by method and category, with their paired changes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from debate.measure import wording
from debate.measure.bench.cases import OVERALL, UNGROUPED
from debate.measure.stats import SHARE, difference_bounds, estimate, pooled
from debate.runs.records import Figure, Findings, Row

FAILED = "failed"
NOT_ANSWERS = ("refused", "unreadable", "truncated", FAILED)
_COSTS = ("calls", "tokens")


@dataclass(frozen=True)
class Metric:
    """The mean of the items' column `name`, where they have a value in it."""

    name: str
    what: str
    bounds: tuple[float, float] = SHARE
    among: str | None = None
    """A column that is true for the items that it concerns. By default it concerns all."""
    conditional: bool = False
    """Whether only some answers have a value, so that a pair may have it on one side alone."""

    def of(self, items: pd.DataFrame) -> pd.DataFrame:
        """The items that it concerns, with a column `value`."""
        if self.among:
            items = items[items[self.among].fillna(False).astype(bool)]
        return items.assign(value=items.get(self.name)).astype({"value": float})


def compare(
    items: pd.DataFrame, metrics: Sequence[Metric], baseline: str = "direct"
) -> Iterator[Row]:
    """Every method is set against the baseline, and overall the debate against every other."""
    methods = list(items["method"].unique())
    against = [(m, baseline) for m in methods if m != baseline and baseline in methods]
    rivals = [("debate", m) for m in methods if m not in ("debate", baseline)]
    grouped = (items["group"] != UNGROUPED).any()
    for group, part in [(OVERALL, items), *(items.groupby("group") if grouped else ())]:
        overall = part is items
        where = {"group": group, "level": OVERALL if overall else "category"}
        for metric in metrics:
            own = _by_method(part, metric)
            for method, rows in own.items():
                yield pooled(*_sums(rows), bounds=metric.bounds).row(
                    method=method, metric=metric.name, n=rows["value"].count(), **where
                )
            for method, other in [*against, *(rivals if overall else ())]:
                if method in own and other in own:
                    yield _change(own[method], own[other], metric, method, other, where)


def _by_method(items: pd.DataFrame, metric: Metric) -> dict[str, pd.DataFrame]:
    return dict(iter(metric.of(items).set_index("id").groupby("method", sort=False)))


def _sums(rows: pd.DataFrame) -> tuple["pd.Series[float]", "pd.Series[int]"]:
    values = rows.groupby("cluster")["value"]
    return values.sum(), values.count()


def _change(
    after: pd.DataFrame,
    before: pd.DataFrame,
    metric: Metric,
    method: str,
    baseline: str,
    where: dict[str, str],
) -> Row:
    first, second = (
        rows.index[rows["outcome"] == "ok" if metric.conditional else rows["value"].notna()]
        for rows in (after, before)
    )
    both = first.intersection(second)
    change = pooled(
        *_sums(after.loc[both]),
        less=_sums(before.loc[both]),
        bounds=difference_bounds(metric.bounds),
    )
    lost = len(after.index.union(before.index)) - len(both)
    return change.row(
        method=method, metric=metric.name, baseline=baseline, n=len(both), lost=lost, **where
    )


def outcome_rows(items: pd.DataFrame, costs: Iterable[str] = _COSTS) -> Iterator[Row]:
    """How often there was no answer to score, and what an answer cost."""
    where = {"group": OVERALL, "level": OVERALL}
    counted = where | {"level": "outcome"}
    for method, own in items.groupby("method", sort=False):
        done = own[own["outcome"] != FAILED]
        for outcome in NOT_ANSWERS:
            # A failed call says nothing of how often the model refuses.
            among = own if outcome == FAILED else done
            rate = pooled(*_sums(among.assign(value=among["outcome"] == outcome)), bounds=SHARE)
            yield rate.row(method=method, metric=f"{outcome}_rate", n=len(among), **counted)
        for cost in costs if done["calls"].any() else ():
            yield estimate([done[cost].mean()]).row(
                method=method, metric=f"{cost}_per_answer", n=len(done), **where
            )


def sentences(rows: Sequence[Row], metrics: Sequence[Metric]) -> list[str]:
    """The changes, those of the debate first, and then the levels unless they are many."""
    total = wording.pick(rows, level=OVERALL)
    what = {metric.name: metric.what for metric in metrics}
    changes = [row for row in total if row.baseline and row.metric in what]
    first = changes[0].baseline if changes else None
    # The debate is set against its rivals on the last metric only, or the list would not end.
    changes = [row for row in changes if row.baseline == first or row.metric == metrics[-1].name]
    changes.sort(key=lambda row: (row.method != "debate", row.baseline != first, row.method))
    said = [wording.change(f"From {r.baseline} to {r.method}", what[r.metric], r) for r in changes]
    few = len({row.method for row in total}) <= 2
    said += [
        f"Under {row.method}, {what[row.metric]} was {wording.level(row)}."
        for row in total
        if row.metric in what and not row.baseline and (few or not changes)
    ]
    said = said or ["No answer could be scored."]
    lacks = [
        f"Under {row.method}, {count:,} of {row.n:,} "
        + ("items failed." if outcome == FAILED else f"replies were {outcome}.")
        for outcome in NOT_ANSWERS
        for row in wording.pick(rows, metric=f"{outcome}_rate")
        if (count := round((row.value or 0) * row.n))
    ]
    return said + (lacks or ["No reply was refused, unreadable or cut off, and no item failed."])


def figures(rows: Sequence[Row], metrics: Sequence[Metric]) -> list[Figure]:
    """Overall, and by category while there are few enough methods to tell apart."""
    few = len({row.method for row in rows}) <= 3
    drawn = []
    for metric in metrics:
        levels = wording.pick(rows, metric=metric.name, baseline=None)
        points = wording.points(levels)
        if not few:
            overall = wording.pick(levels, level=OVERALL)
            points = wording.points(overall, label="method", series="group")
        drawn.append(
            Figure(
                kind="intervals",
                title=metric.what.removeprefix("the ").capitalize(),
                note="With 95% intervals, which are wide where there are few templates.",
                data=points,
                x_title=metric.name,
                domain=metric.bounds,
                rule=0 if metric.bounds[0] < 0 else None,
            )
        )
    return drawn


def count_row(method: str, metric: str, count: int, n: int) -> Row:
    return estimate([count]).row(method=method, group=OVERALL, metric=metric, n=n, level="outcome")


def findings(
    title: str, items: pd.DataFrame, metrics: Sequence[Metric], baseline: str = "direct"
) -> Findings:
    rows = [*compare(items, metrics, baseline), *outcome_rows(items)]
    return Findings(
        title=title, sentences=sentences(rows, metrics), rows=rows, figures=figures(rows, metrics)
    )
