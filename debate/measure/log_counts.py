"""One pass over a log, which keeps counts and no review."""

from array import array
from bisect import bisect_right
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from dateutil.relativedelta import relativedelta

from debate.runs.log_reader import LogReader
from debate.runs.logged_reviews import EARLIER, stored_time

_FLAGS = ("shadow", "unreviewed", "dropped", "abandoned")
_OF_DATA = ("time", "version", "status", "flagged", "debated", "resolved", "rules", "mark.kind")
_FIELDS = (
    *(f"data.{name}" for name in (*_OF_DATA, *_FLAGS)),
    *("error", "usage.seconds", "usage.cost", "usage.adapted"),
)
_MOST_ERRORS = 1000
# Each unit, with the longest span that it is used for.
_UNITS = {
    "minute": timedelta(minutes=40),
    "hour": timedelta(hours=36),
    "day": timedelta(days=35),
    "week": timedelta(weeks=40),
    "month": timedelta.max,
}


class Outcome(NamedTuple):
    """All that is counted of a review. Many reviews have the same."""

    period: int | None
    version: str
    status: str
    is_flagged: bool
    is_unresolved: bool
    rules: tuple[str, ...]
    mark: str | None
    flags: tuple[str, ...]


@dataclass
class Share:
    """Of a part of the log. A reply that the referee did not read is neither clean nor flagged."""

    replies: int = 0
    read: int = 0
    flagged: int = 0
    rules: Counter[str] = field(default_factory=Counter)

    def add(self, outcome: Outcome, count: int) -> None:
        self.replies += count
        self.read += count * (outcome.is_flagged or outcome.status == "passed")
        self.flagged += count * outcome.is_flagged
        self.rules.update(dict.fromkeys(outcome.rules, count))


class LogCounts:
    def __init__(self, log: LogReader) -> None:
        self.span = log.span()
        self.unit, self.periods = _periods(*self.span) if self.span else ("", [])
        self.outcomes = Counter[Outcome]()
        self.errors = Counter[str]()
        self.adapted: set[str] = set()
        self.seconds = array("d")
        self.priced, self.spent = 0, 0.0
        self._starts = list(map(stored_time, self.periods))
        for fields in log.fields(_FIELDS):
            self._add(*fields)

    def by(self, *names: str) -> dict[Any, Share]:
        """The shares for each value of these fields of `Outcome`, as tuples."""
        shares: dict[Any, Share] = defaultdict(Share)
        for outcome, count in self.outcomes.items():
            shares[tuple(getattr(outcome, name) for name in names)].add(outcome, count)
        return shares

    def _add(
        self,
        time: str | None,
        version: str | None,
        status: str,
        flagged: bool | None,
        debated: bool,
        resolved: bool | None,
        rules: list[str] | None,
        mark: str | None,
        *rest: Any,
    ) -> None:
        *set_flags, error, seconds, cost, adapted = rest
        flags = tuple(name for name, is_set in zip(_FLAGS, set_flags, strict=True) if is_set)
        outcome = Outcome(
            bisect_right(self._starts, time) - 1 if time else None,
            version or EARLIER,
            "failed" if error else status,
            flagged or debated,
            debated and resolved is False,
            tuple(rules or ()),
            mark,
            flags,
        )
        self.outcomes[outcome] += 1
        if error and (error in self.errors or len(self.errors) < _MOST_ERRORS):
            self.errors[error] += 1
        if flags in ((), ("shadow",)):
            self.seconds.append(seconds)
        if cost is not None:
            self.priced, self.spent = self.priced + 1, self.spent + cost
        if adapted:
            self.adapted.update(adapted)


def _periods(first: datetime, last: datetime) -> tuple[str, list[datetime]]:
    """The unit that suits this span, and the start of each such period, in the times' own zone."""
    unit = next(unit for unit, longest in _UNITS.items() if last - first <= longest)
    start = first.replace(second=0, microsecond=0)
    start = start if unit == "minute" else start.replace(minute=0)
    if unit in ("minute", "hour"):
        start = start.astimezone(UTC)  # A change of the clocks neither adds an hour nor drops one.
    else:
        back = {"day": 0, "week": start.weekday(), "month": start.day - 1}[unit]
        start = start.replace(hour=0) - timedelta(back)
    starts, step = [], relativedelta(**{f"{unit}s": 1})  # type: ignore[arg-type]
    while start <= last:
        starts.append(start.astimezone(first.tzinfo))
        start += step
    return unit, starts
