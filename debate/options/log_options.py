"""The filters by which `log` and `report` choose reviews."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import Annotated, TypedDict

from debate.options import Option, Texts

When = str | datetime | date | None


class LogFilters(TypedDict, total=False):
    """A review must fit every filter, and one of its values."""

    id: Annotated[
        Texts,
        Option("A review's id, or the provider's of its request or response.", repeatable=True),
    ]
    user: Annotated[
        str | int | Sequence[str | int] | None,
        Option("The user that the request named.", repeatable=True),
    ]
    on: Annotated[When, Option("A day, such as Tuesday, yesterday or 2026-03-10.", metavar="DAY")]
    since: Annotated[
        When, Option("From this time on, such as 'Tuesday 14:00' or '2 hours ago'.", metavar="TIME")
    ]
    before: Annotated[When, Option("Up to this time, or the start of this day.", metavar="TIME")]
    older_than: Annotated[
        str | timedelta | None, Option("An age, such as 30d or '6 months'.", metavar="AGE")
    ]
    timezone: Annotated[
        str | None,
        Option(
            "Of the times that you give and see, such as UTC or Europe/Berlin.",
            shown="this machine's",
            metavar="ZONE",
        ),
    ]
    status: Annotated[
        Texts,
        Option(
            "passed, debated, cut, withheld, unchecked or failed, or flagged for all that the "
            "referee objected to.",
            repeatable=True,
        ),
    ]
    rule: Annotated[Texts, Option("A rule that the draft broke.", repeatable=True)]
    version: Annotated[
        Texts, Option("A version of the policy, prompts and settings.", repeatable=True)
    ]
    mark: Annotated[Texts, Option("false-alarm, miss, right or none.", repeatable=True)]
