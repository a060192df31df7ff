from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest

import debate
from debate.runs.typed_times import moment

NOW = datetime(2026, 4, 2, 9, 30, tzinfo=ZoneInfo("Europe/Berlin"))
"""A Thursday. The clocks went forward on the Sunday before."""


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *(
            (day, "2026-03-31T00:00+02:00")
            for day in ("Tuesday", "last tuesday", "TUE", "31 March")
        ),
        *(
            (day, "2026-03-31T00:00+02:00")
            for day in ("31.03.2026", "3/31/2026", date(2026, 3, 31))
        ),
        ("Thursday", "2026-04-02T00:00+02:00"),
        ("last Thursday", "2026-03-26T00:00+01:00"),
        ("Tuesday at 3pm", "2026-03-31T15:00+02:00"),
        ("yesterday 14:00", "2026-04-01T14:00+02:00"),
        ("8:15", "2026-04-02T08:15+02:00"),
        ("Dec 24", "2025-12-24T00:00+01:00"),
        ("2026-03-04", "2026-03-04T00:00+01:00"),
        ("2026-03-04T12:00:00Z", "2026-03-04T13:00+01:00"),
        ("2026-03-04 12:00 UTC+2", "2026-03-04T11:00+01:00"),
        ("Wed 2026-03-04 12:00:00 +01:00", "2026-03-04T12:00+01:00"),
        ("2 hours ago", "2026-04-02T07:30+02:00"),
        ("7d", "2026-03-26T08:30+01:00"),
    ],
)
def test_a_time_is_read_as_people_type_it(typed, meant):
    assert moment(typed, NOW).isoformat(timespec="minutes") == meant


@pytest.mark.parametrize(
    "typed", ["03/04/2026", "3.4.26", "30", "4711", "6m", "March", "2026-13-01", "3pm EST", "soon"]
)
def test_a_time_that_could_mean_several_things_or_nothing_is_refused(typed):
    with pytest.raises(debate.InputError):
        moment(typed, NOW)
