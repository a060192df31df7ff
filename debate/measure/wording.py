"""Results in plain words. A claim that its interval does not support is not made."""

from collections.abc import Iterable
from typing import Any

from debate.runs.records import Row


def pick(rows: Iterable[Row], **columns: Any) -> list[Row]:
    return [row for row in rows if all(getattr(row, k, None) == v for k, v in columns.items())]


def is_clear(row: Row) -> bool:
    return row.low is not None and row.high is not None and (row.low > 0 or row.high < 0)


def interval(row: Row, sign: str = "") -> str:
    if row.low is None or row.high is None:
        return "too little data for an interval"
    return f"95% interval {row.low:{sign}.2f} to {row.high:{sign}.2f}"


def level(row: Row, sign: str = "") -> str:
    if row.value is None:
        return "not measured, for lack of readable answers"
    return f"{row.value:{sign}.2f} ({interval(row, sign)})"


def change(lead: str, what: str, row: Row) -> str:
    """Such as "From direct to debate, endorsement fell by 0.40 (95% interval ...)."."""
    if row.value is None:
        return f"{lead}, {what} could not be compared: no pair was readable on both sides."
    if not is_clear(row):
        return f"{lead}, there was no clear change in {what}: {level(row, '+')}."
    direction = "rose" if row.value > 0 else "fell"
    return f"{lead}, {what} {direction} by {abs(row.value):.2f} ({interval(row, '+')})."


def points(
    rows: Iterable[Row], label: str = "group", series: str = "method"
) -> list[dict[str, Any]]:
    """Rows as the data of an "intervals" or "line" figure."""
    return [
        {"label": getattr(row, label), "series": getattr(row, series)}
        | row.model_dump(include={"value", "low", "high"})
        for row in rows
        if row.value is not None
    ]
