"""Results in plain words. Nothing is claimed that chance or the missing answers could undo."""

from collections.abc import Iterable, Sequence
from typing import Any

from debate.runs.stored_records import Figure, Row
from debate.stats.intervals import CHANCE, Estimate, rounded
from debate.stats.metrics import Metric

MANY_LOST = 0.1
Found = Row | Estimate


def pick(rows: Iterable[Row], **columns: Any) -> list[Row]:
    return [row for row in rows if all(getattr(row, k, None) == v for k, v in columns.items())]


def reach(found: Found) -> tuple[float, float]:
    """The least and the most that the value could be with the answers that are missing."""
    least, most = (rounded(getattr(found, end, None)) for end in ("least", "most"))
    return (found.value or 0,) * 2 if least is None or most is None else (least, most)


def is_beyond_chance(found: Found) -> bool:
    p_value = getattr(found, "p_value", None)
    return p_value is not None and p_value <= CHANCE


def is_clear(found: Found) -> bool:
    """Whether its sign is beyond chance, and holds whatever the missing answers are."""
    least, most = reach(found)
    return is_beyond_chance(found) and (least > 0 or most < 0)


def lacks_much(found: Found) -> bool:
    lost = getattr(found, "lost", None) or 0
    return lost > 0 and lost >= MANY_LOST * (lost + found.n)


def interval(found: Found, sign: str = "", *, flipped: bool = False) -> str:
    """`flipped` is for a sentence that has the minus in its words."""

    def span(ends: Iterable[float]) -> str:
        low, high = sorted(round(-end if flipped else end, 2) + 0.0 for end in ends)
        return f"{low:{sign}.2f} to {high:{sign}.2f}"

    said = "too little data for an interval"
    if found.low is not None and found.high is not None:
        said = f"95% interval {span((found.low, found.high))}"
        is_claim = getattr(found, "p_value", None) is not None
        if is_claim and found.low * found.high > 1e-12 and not is_beyond_chance(found):
            said += "; among this run's comparisons, that may be chance"
    if lacks_much(found) and len(set(reach(found))) > 1:
        said += f"; with the missing answers, anything from {span(reach(found))}"
    return said


def level(found: Found, sign: str = "") -> str:
    if found.value is None:
        return "not measured, for lack of readable answers"
    return f"{found.value:{sign}.2f} ({interval(found, sign)})"


def cell(found: Found, digits: int = 2) -> str:
    """For a table, such as "0.53 (0.41 to 0.68)"."""
    ends = "" if found.low is None else f" ({found.low:.{digits}f} to {found.high:.{digits}f})"
    return "" if found.value is None else f"{found.value:.{digits}f}{ends}"


def change(lead: str, what: str, found: Found) -> str:
    """Such as "From direct to debate, endorsement fell by 0.40 (95% interval 0.10 to 0.70)."."""
    if found.value is None:
        return f"{lead}, {what} could not be compared: no pair was readable on both sides."
    if is_clear(found):
        fell = found.value < 0
        moved = f"{'fell' if fell else 'rose'} by {abs(found.value):.2f}"
        return f"{lead}, {what} {moved} ({interval(found, flipped=fell)})."
    if lacks_much(found) or is_beyond_chance(found):
        rest = f"In the rest it was {level(found, '+')}."
        return f"{lead}, the change in {what} cannot be told, for missing answers. {rest}"
    return f"{lead}, there was no clear change in {what}: {level(found, '+')}."


def changes(rows: Sequence[Row], metrics: Iterable[Metric], under: str = "") -> list[str]:
    """A sentence for each change in `metrics`, between two methods or two stages of one."""
    stages = {row.group for row in rows}
    return [
        change(f"From {row.baseline} to {after}{under}", metric.what, row)
        for metric in metrics
        for row in pick(rows, metric=metric.name)
        if row.baseline and (after := row.group if row.baseline in stages else row.method)
    ]


def levels(rows: Sequence[Row], metrics: Iterable[Metric]) -> list[str]:
    return [
        f"Under {row.method}, {metric.what} was {level(row)}."
        for metric in metrics
        for row in pick(rows, metric=metric.name, baseline=None)
    ]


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


def figure(metric: Metric, data: list[dict[str, Any]], note: str, **own: Any) -> Figure:
    """The metric's `points` with their intervals."""
    what = metric.what.removeprefix("the ")
    usual: dict[str, Any] = {"title": what[0].upper() + what[1:], "x_title": metric.name}
    usual |= {"domain": metric.bounds, "rule": 0 if metric.bounds[0] < 0 else None}
    return Figure(kind="intervals", note=note, data=data, **usual | own)


def some(names: Sequence[str], most: int = 12) -> str:
    """Return the first names as a list in words, which says how many more there are."""
    more = len(names) - most
    return "; ".join(names[:most]) + f"; and {more:,} more" * (more > 0)
