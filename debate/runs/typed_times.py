"""Times as people type them, such as "Tuesday 14:00" or "30 days"."""

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import partial

from dateutil import parser, tz
from dateutil.relativedelta import relativedelta

from debate.errors import InputError

_UNITS = {
    "minutes": "minutes?|mins?",
    "hours": "hours?|hrs?|h",
    "days": "days?|d",
    "weeks": "weeks?|w",
    "months": "months?|mo",
    "years": "years?|y",
}
_AGE = re.compile(
    r"(\d{1,4}|an? |one )\s*(?:"
    + "|".join(f"(?P<{unit}>{words})" for unit, words in _UNITS.items())
    + r")(?: ago)?"
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NAMED_DAY = re.compile(r"(last )?([a-z]*),? ?(?:at )?(\d\d?(?::\d\d| ?[ap]m).*)?")
_EITHER_ORDER = re.compile(r"(?<![\d./-])(0?[1-9]|1[0-2])[./-](0?[1-9]|1[0-2])(?![\d:])")
_HOW = "Write it like 2026-03-10, '2026-03-10 14:00', 'Tuesday 14:00', yesterday or '2 hours ago'."


def zone_named(name: str | None) -> tzinfo:
    """None is this machine's."""
    if (zone := tz.gettz(name)) is None:
        raise InputError(f"Unknown time zone {name!r}. Give one such as UTC or Europe/Berlin.")
    return zone


def moment(typed: str | date, now: datetime) -> datetime:
    """Return the time that is meant, in the zone of `now`. A day stands for its start."""
    if isinstance(typed, str):
        try:
            typed = _parsed(" ".join(typed.lower().split()), now)
        except (ValueError, OverflowError):
            raise InputError(f"Cannot read the time {typed!r}. {_HOW}") from None
    exact = typed if isinstance(typed, datetime) else datetime.combine(typed, time())
    return exact.astimezone(now.tzinfo) if exact.tzinfo else exact.replace(tzinfo=now.tzinfo)


def time_ago(age: str | timedelta, now: datetime) -> datetime:
    length: timedelta | relativedelta
    if isinstance(age, timedelta):
        length = age
    elif (found := _AGE.fullmatch(age.lower())) and found.lastgroup:
        count = int(found[1]) if found[1].isdecimal() else 1
        length = relativedelta(**{found.lastgroup: count})  # type: ignore[arg-type]
    else:
        raise InputError(f"Cannot read the age {age!r}. Write it like 30d, 12h or '6 months'.")
    try:
        return (now.astimezone(UTC) - length).astimezone(now.tzinfo)
    except (ValueError, OverflowError):
        raise InputError(f"The age {age!r} is too great. Give a smaller one.") from None


def shown(when: datetime) -> str:
    """With its weekday and its distance from UTC, such as "Tue 2026-03-10 14:00:05 +01:00"."""
    return f"{when:%a %Y-%m-%d %H:%M:%S} {offset(when)}"


def offset(when: datetime) -> str:
    digits = f"{when:%z}"
    return f"{digits[:3]}:{digits[3:5]}" if when.utcoffset() else "UTC"


def _parsed(text: str, now: datetime) -> datetime:
    if text == "now":
        return now
    if _AGE.fullmatch(text):
        return time_ago(text, now)
    # dateutil takes "UTC+2" for two hours behind.
    plain = re.sub(r"(?:utc|gmt)(?=[+-])", "", text).upper()
    read = partial(parser.parse, tzinfos=_zone_in_text)
    today = datetime.combine(now.date(), time())
    named = _NAMED_DAY.fullmatch(text)
    if named and (back := _days_back(named[2], today, is_last=bool(named[1]))) is not None:
        day = today - timedelta(back)
        return read(plain[named.start(3) :], default=day) if named[3] else day
    if (both := _EITHER_ORDER.search(text)) and int(both[1]) != int(both[2]):
        raise InputError(f"{text!r} could have its day or its month first. Write YEAR-MONTH-DAY.")
    found, other = (read(plain, default=datetime(now.year, n, n)) for n in (1, 3))
    if found != other:
        raise ValueError("it lacks its day or month")
    is_ahead = found.date() > now.date() and str(now.year) not in text
    return read(plain, default=datetime(now.year - 1, 1, 1)) if is_ahead else found


def _days_back(name: str, today: datetime, *, is_last: bool) -> int | None:
    """A weekday is the latest such day, which is today unless it is called the last."""
    for number, weekday in enumerate(_WEEKDAYS):
        if len(name) >= 3 and weekday.startswith(name):
            return (today.weekday() - number) % 7 or 7 * is_last
    return None if is_last else {"": 0, "today": 0, "yesterday": 1}.get(name)


def _zone_in_text(name: str | None, seconds: int | None) -> tzinfo | None:
    if seconds is not None:
        return tz.tzoffset(None, seconds)
    if name:
        raise InputError(f"{name} may mean several zones. Give --timezone, such as Europe/Berlin.")
    return None
