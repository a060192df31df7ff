"""`--fail-if`: conditions on a measure's table that fail a build."""

import logging
import operator
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from debate.errors import GateError, InputError
from debate.options import Texts
from debate.runs.records import Row
from debate.stats import wording
from debate.stats.metrics import OVERALL, Metric

_CONDITION = re.compile(
    r"(?:(?P<method>[^\[]+):)?\s*(?P<metric>\w+)\s*(?:\[(?P<group>.+)\])?\s*(?P<sign>[<>]=?)\s*"
    r"(?P<limit>[-+]?(?:\d+[.,]?\d*|\.\d+))\s*(?P<percent>%?)"
)
_SIGNS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Condition:
    text: str
    metric: Metric
    method: str | None
    group: str | None
    sign: str
    limit: float

    def failures(self, rows: Sequence[Row]) -> Iterator[str]:
        own = [r for r in rows if r.metric == self.metric.name and self.method in (None, r.method)]
        # The levels count, unless there are only changes, as in a comparison of two runs.
        own = [row for row in own if not row.baseline] or own
        totals = self._totals(own)
        if not totals:
            yield "cannot be told: this run has no such figure"
        for row in totals:
            if row.value is not None and self._holds(row.value):
                yield f"holds: {_place(row)}, it is {wording.level(row)}"
            elif _is_unknown(row) or any(self._over(*wording.reach(row))):
                read = f"{row.n:,} of {row.n + (getattr(row, 'lost', None) or 0):,}"
                yield f"cannot be told: {_place(row)}, too few answers were read ({read})"
        # Gaps in opposite directions cancel in a total. A part is small, so it must be clear.
        parts = wording.pick(own, level="category") + wording.pick(own, level="dimension")
        for row in parts if self.metric.better == "zero" and not self.group else ():
            if row not in totals and wording.is_clear(row) and all(self._over(row.low, row.high)):
                yield f"holds: {_place(row)}, it is {wording.level(row)}"

    def _totals(self, rows: Sequence[Row]) -> Sequence[Row]:
        """The named group's rows, or else those of the widest groups that have the metric."""
        if self.group:
            return [row for row in rows if row.group.casefold() == self.group.casefold()]
        widest = (wording.pick(rows, group=OVERALL), wording.pick(rows, level="dimension"), rows)
        return next(filter(None, widest), [])

    def _holds(self, value: float) -> bool:
        either_way = self.metric.better == "zero" and self.limit >= 0
        return bool(_SIGNS[self.sign](abs(value) if either_way else value, self.limit))

    def _over(self, low: float | None, high: float | None) -> list[bool]:
        """Whether it holds at each end of a range, and at the point that is nearest to zero."""
        ends = (low or 0, high or 0)
        return [self._holds(value) for value in (*ends, sorted((*ends, 0))[1])]


def conditions(
    texts: Texts, metrics: Iterable[Metric], methods: Collection[str] = ()
) -> list[Condition]:
    """Read the user's conditions, which may name `metrics` and, if those are known, `methods`."""
    known = {metric.name.casefold(): metric for metric in metrics}
    found = []
    for text in [texts] if isinstance(texts, str) else texts or ():
        if not (parts := _CONDITION.fullmatch(str(text).strip())):
            raise InputError(
                f"Cannot read the condition {text!r}. Write it like 'yes_gap>0.1', with the quotes."
            )
        if not (metric := known.get(parts["metric"].casefold())):
            choice = ", ".join(known) or "a command that measures"
            raise InputError(f"Unknown metric {parts['metric']!r} in --fail-if. Choose {choice}.")
        if (method := parts["method"] and parts["method"].strip()) and method not in (
            methods or [method]
        ):
            raise InputError(f"--fail-if names {method!r}. Choose {', '.join(methods)}.")
        limit = float(parts["limit"].replace(",", ".")) / (100 if parts["percent"] else 1)
        found.append(Condition(text, metric, method, parts["group"], parts["sign"], limit))
        if not any(found[-1]._over(*metric.bounds)):
            _log.warning("%s can never hold: its scale is %g to %g.", text, *metric.bounds)
    return found


def enforce(
    gate: Sequence[Condition], rows: Sequence[Row], result: object, *, unfinished: int = 0
) -> None:
    """Raise a `GateError`, which carries `result`, unless every condition is known not to hold."""
    # A stage that another is compared with, such as a provoked opening, counts only by name.
    earlier = {row.baseline for row in rows}
    failures = [
        f"{condition.text} {failure}"
        for condition in gate
        for failure in condition.failures(
            [r for r in rows if condition.group or r.group == OVERALL or r.group not in earlier]
        )
    ]
    if gate and unfinished:
        failures.append(f"nothing can be cleared while {unfinished:,} items are not done")
    if failures:
        raise GateError(f"The gate failed: {'; '.join(failures)}.", result)


def _is_unknown(row: Row) -> bool:
    """A correlation has no bounds for what the missing answers could make of it."""
    return row.value is None or (wording.lacks_much(row) and getattr(row, "least", None) is None)


def _place(row: Row) -> str:
    return f"under {row.method}" + ("" if row.group == OVERALL else f" for {row.group}")
