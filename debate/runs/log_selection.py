"""Which of a log's reviews are meant: in SQL, and in words."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta, tzinfo
from typing import Any, Self, get_args

from debate.errors import InputError
from debate.options import checked, given
from debate.options.log_options import LogFilters
from debate.records import storable
from debate.runs import typed_times
from debate.runs.logged_reviews import EARLIER, STATUSES, STEP, MarkKind, pseudonym, stored_time


def of_data(name: str, default: str = "") -> str:
    """The SQL for a field of an item's data. An index serves only the very same words."""
    value = f"json_extract(item, '$.data.{name}')"
    return f"coalesce({value}, {default})" if default else value


IN_LOG = f"step = '{STEP}'"
TIME = of_data("time", "''")
_USER, _REQUEST, _RESPONSE = map(of_data, ("user", "request_id", "response_id"))
_STATUS = f"iif(done, {of_data('status')}, 'failed')"
_IF_FLAGGED = f"iif({of_data('flagged', of_data('debated'))}, 'flagged', NULL)"
INDEXES = [
    f"CREATE INDEX IF NOT EXISTS reviews_by_{name} ON items (step, {columns}) WHERE {among}"
    for name, columns, among in (
        ("time", f"{TIME}, position", IN_LOG),
        ("user", _USER, f"{_USER} IS NOT NULL"),
        ("request", _REQUEST, f"{_REQUEST} IS NOT NULL"),
        ("response", _RESPONSE, f"{_RESPONSE} IS NOT NULL"),
    )
]
# A review without a time is older than any that was logged after it.
_IS_BEFORE = f"""{TIME} < :before AND ({TIME} > '' OR position < (
    SELECT position FROM items WHERE {IN_LOG} AND {TIME} > '' AND {TIME} < :before
    ORDER BY {TIME} DESC LIMIT 1))"""
_CHOICES = {"status": (*STATUSES, "flagged"), "mark": (*get_args(MarkKind), "none")}


def _among(column: str, name: str) -> str:
    return f"{column} IN (SELECT value FROM json_each(:{name}))"


def _looked_up(name: str, *columns: str) -> str:
    """Without this hint, SQLite would rather read all reviews in order than sort a few."""
    each = (f"SELECT rowid FROM items WHERE {IN_LOG} AND {_among(c, name)}" for c in columns)
    return f"rowid IN ({' UNION ALL '.join(each)})"


_CONDITIONS = {
    "id": _looked_up("id", "key", _REQUEST, _RESPONSE),
    "user": _looked_up("user", _USER),
    "status": f"({_among(_STATUS, 'status')} OR {_among(_IF_FLAGGED, 'status')})",
    "rule": "EXISTS (SELECT 1 FROM json_each(item, '$.data.rules') AS broken "
    f"WHERE {_among('lower(broken.value)', 'rule')})",
    "version": _among(of_data("version", f"'{EARLIER}'"), "version"),
    "mark": _among(of_data("mark.kind", "'none'"), "mark"),
    "since": f"{TIME} >= :since",
    "before": _IS_BEFORE,
}


@dataclass(frozen=True)
class Selection:
    zone: tzinfo
    values: Mapping[str, list[str]] = field(default_factory=dict)
    """Of each filter that takes several."""
    times: Mapping[str, datetime] = field(default_factory=dict)
    """`since` and `before`, if they are set."""

    @classmethod
    def of(cls, filters: Mapping[str, Any]) -> Self:
        chosen = given(dict(checked(LogFilters, filters)))
        # An unset variable in a script must not widen what is shown or deleted.
        if empty := [name for name, value in chosen.items() if not all(_listed(value) or [""])]:
            raise InputError(f"The filter {empty[0]} is empty. Give it a value, or leave it out.")
        zone = typed_times.zone_named(chosen.pop("timezone", None))
        times = _times(chosen, datetime.now(zone))
        values = {name: _listed(chosen[name]) for name in _CONDITIONS if name in chosen}
        for name in values.keys() - {"id", "user"}:
            values[name] = [w.strip() for said in values[name] for w in said.lower().split(",")]
            if name in _CHOICES:
                values[name] = [one_of(name, word, _CHOICES[name]) for word in values[name]]
        return cls(zone, values, times)

    @property
    def is_everything(self) -> bool:
        return not (self.values or self.times)

    @property
    def condition(self) -> str:
        """For the table `items`, with `parameters`."""
        own = [_CONDITIONS[name] for name in (*self.values, *self.times)]
        return " AND ".join(own if self.values.keys() & {"id", "user"} else [IN_LOG, *own])

    @property
    def parameters(self) -> dict[str, str]:
        users = self.values.get("user", [])
        values = {**self.values, "user": [*users, *map(pseudonym, users)]}
        times = {name: stored_time(time) for name, time in self.times.items()}
        return {name: json.dumps(words) for name, words in values.items()} | times

    def in_words(self) -> str:
        """Such as "user 4711, since Tue 2026-03-10 00:00:00 +01:00"."""
        values = (f"{name} {' or '.join(words)}" for name, words in self.values.items())
        times = (f"{name} {typed_times.shown(time)}" for name, time in self.times.items())
        return "times " * (not self.values) + ", ".join([*values, *times])


def one_of(name: str, said: str, choices: Collection[str]) -> str:
    word = "-".join(said.lower().replace("_", " ").split())
    if word not in choices:
        raise InputError(f"Unknown {name} {said!r}. Choose from {', '.join(choices)}.")
    return word


def _listed(value: Any) -> list[str]:
    return [storable(str(one)) for one in (value if isinstance(value, list | tuple) else [value])]


def _times(chosen: dict[str, Any], now: datetime) -> dict[str, datetime]:
    """Take the filters of time out of `chosen`. Each can only narrow the span."""
    starts = [typed_times.moment(chosen.pop("since"), now)] if "since" in chosen else []
    ends = [typed_times.moment(chosen.pop("before"), now)] if "before" in chosen else []
    if "older_than" in chosen:
        ends.append(typed_times.time_ago(chosen.pop("older_than"), now))
    if "on" in chosen:
        day = typed_times.moment(typed_times.moment(chosen.pop("on"), now).date(), now)
        starts, ends = [*starts, day], [*ends, day + timedelta(days=1)]
    if starts and ends and max(starts) >= min(ends):
        span = " to ".join(map(typed_times.shown, (max(starts), min(ends))))
        raise InputError(f"No time lies in the span from {span}. Check the filters.")
    return given({"since": max(starts, default=None), "before": min(ends, default=None)})  # type: ignore[no-any-return]
