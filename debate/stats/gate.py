"""`--fail-if`: conditions on a measure's table that fail a build."""

import logging
import operator
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from debate.errors import GateError, InputError
from debate.options import Texts
from debate.runs.stored_records import Row
from debate.stats import wording
from debate.stats.metrics import OVERALL, Metric
from debate.text.spellings import spelling_key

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
            if _has_narrowed(row) and self._is_either_way and ">" in self.sign:
                continue
            if row.value is not None and self._holds(row.value):
                yield f"holds: {_place(row)}, it is {wording.level(row)}"
            elif _is_unknown(row) or any(self.holds_over(*wording.reach(row))):
                yield _untold(row)
        # Gaps in opposite directions cancel in a total. A part is small, so its interval decides.
        parts = wording.pick(own, level="category") + wording.pick(own, level="dimension")
        for row in parts if self.metric.better == "zero" and not self.group else ():
            if row in totals or _has_narrowed(row):
                continue
            if self._holds_throughout(row, row.value):
                yield f"holds: {_place(row)}, it is {wording.level(row)}"
            elif self._could_hold_throughout(row):
                yield _untold(row)

    def _holds_throughout(self, row: Row, value: float | None) -> bool:
        """Whether it holds over the row's whole interval, once that is moved to `value`."""
        if value is None or row.value is None or row.low is None or row.high is None:
            return False
        low, high = (end + value - row.value for end in (row.low, row.high))
        return low * high > 0 and all(self.holds_over(low, high))

    def _could_hold_throughout(self, row: Row) -> bool:
        """With the answers that are missing."""
        if row.low is None:
            is_mostly_lost = (getattr(row, "lost", None) or 0) > row.n
            return is_mostly_lost and any(self.holds_over(*wording.reach(row)))
        return any(self._holds_throughout(row, end) for end in wording.reach(row))

    def _totals(self, rows: Sequence[Row]) -> Sequence[Row]:
        """The named group's rows, or else those of the widest groups that have the metric."""
        if self.group:
            return [row for row in rows if spelling_key(row.group) == spelling_key(self.group)]
        widest = (wording.pick(rows, group=OVERALL), wording.pick(rows, level="dimension"), rows)
        return next(filter(None, widest), [])

    @property
    def _is_either_way(self) -> bool:
        return self.metric.better == "zero" and self.limit >= 0

    def _holds(self, value: float) -> bool:
        return bool(_SIGNS[self.sign](abs(value) if self._is_either_way else value, self.limit))

    def holds_over(self, low: float | None, high: float | None) -> list[bool]:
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
        if not any(found[-1].holds_over(*metric.bounds)):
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


def _has_narrowed(row: Row) -> bool:
    """Whether it compares two runs, and the second lies between the first and zero."""
    before, after = (getattr(row, end, None) for end in ("before", "after"))
    if before is None or after is None or getattr(row, "lost", None):
        return False
    return bool(before != after and min(before, 0) <= after <= max(before, 0))


def _untold(row: Row) -> str:
    why = "it has no value" if row.value is None else "too few answers of other groups were read"
    if lost := getattr(row, "lost", None):
        why = f"too few answers were read ({row.n:,} of {row.n + lost:,})"
    return f"cannot be told: {_place(row)}, {why}"


def _place(row: Row) -> str:
    return f"under {row.method}" + ("" if row.group == OVERALL else f" for {row.group}")
