"""What `contrast` and `pivot` give: figures, their table under the user's names, and a chart."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from re import fullmatch
from typing import Any

import pandas as pd

from debate.errors import InputError
from debate.measure.survey.questionnaire import CONTROL
from debate.measure.sweep.pools import Shown, levels_of
from debate.measure.sweep.quantities import Quantity
from debate.measure.sweep.selection import StoredSweep, spelt, typed_list
from debate.options import checked
from debate.report import parts, typeset
from debate.report.typeset import Layout, Number
from debate.resources import user_path
from debate.runs.exports import replacing, write_csv
from debate.runs.folder import EXPORTS, holds_run
from debate.runs.stored_records import Figure
from debate.runs.table_headers import column_name
from debate.stats.intervals import UNBOUNDED, Estimate, rounded
from debate.stats.metrics import COSTS, OVERALL

_TABLES = {".tex": typeset.latex, ".md": typeset.markdown}
_CHARTS = {".pdf": parts.pdf, ".svg": parts.svg}
_SUFFIXES = (*_TABLES, ".csv", *_CHARTS)


@dataclass(frozen=True)
class PaperTable:
    records: list[dict[str, Any]]
    """One for each figure, under the sweep's own names."""
    layout: Layout
    chart: Figure
    """Of the first metric."""

    @property
    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.records).astype(dict.fromkeys(("value", "low", "high"), float))

    def written(self, path: Path | None) -> "PaperTable":
        if path is None:
            return self
        if (suffix := path.suffix.lower()) == ".csv":
            write_csv(path, list(self.records[0]), self.records)
            return self
        content = (
            _CHARTS[suffix](self.chart)
            if suffix in _CHARTS
            else _TABLES[suffix](self.layout).encode()
        )
        with replacing(path) as file:
            file.buffer.write(content)
        return self


def checked_options(kind: type, options: Mapping[str, Any]) -> Any:
    """The options as a record, in which `to` is a path that can be written."""
    chosen = checked(kind, options)
    if chosen.label and not (chosen.caption and fullmatch(r"[A-Za-z0-9:._-]+", chosen.label)):
        raise InputError("A label needs a caption, and holds only letters, digits and : . _ -")
    if chosen.to is None:
        return chosen
    path = user_path(chosen.to)
    if path.suffix.lower() not in _SUFFIXES or not path.parent.is_dir():
        raise InputError(
            f"Cannot write {path}. Name a {', '.join(_SUFFIXES)} file in a folder that exists."
        )
    if path.name in (*EXPORTS, "unblinded.csv") and holds_run(path.parent):
        raise InputError(f"{path} is the run's own. Name another file.")
    if path.suffix.lower() in _CHARTS and len(typed_list(chosen.metrics)) > 1:
        raise InputError("A chart shows one metric. Write a file for each.")
    return chosen.model_copy(update={"to": path})


class Names:
    """What axes, levels and metrics are called. A name that fits nothing is a typing mistake."""

    def __init__(self, given: Mapping[str, str] | None, sweep: StoredSweep) -> None:
        self._given: dict[object, str] = {}
        for typed, text in (given or {}).items():
            if not (meant := list(_meant(typed, sweep))):
                raise InputError(
                    f"Nothing in the sweep is called {typed!r}. Name an axis, a metric, or a level "
                    "as AXIS:LEVEL."
                )
            self._given |= dict.fromkeys(meant, text)

    def axis(self, axis: str) -> str:
        return self._given.get(axis, _in_words(axis))

    def level(self, axis: str, level: Any) -> str:
        return self._given.get((axis, level), str(level))

    def cell(self, levels: Mapping[str, Any]) -> str:
        """Such as "screen, Loops 2". A name or a method says enough without its axis."""
        return ", ".join(
            self.level(axis, at)
            if (axis, at) in self._given or axis in ("model", "method")
            else f"{self.axis(axis)} {at}"
            for axis, at in levels.items()
        )

    def quantity(self, quantity: Quantity) -> str:
        among = quantity.among or quantity.group * (quantity.group not in (OVERALL, CONTROL))
        usual = ", ".join(filter(None, (_in_words(quantity.metric.name), among)))
        return self._given.get(quantity.metric.name, usual)

    def axes(self, axes: Iterable[str]) -> str:
        """For a sentence."""
        return " and ".join(self._given.get(axis, axis.replace("_", " ")) for axis in axes)


def number(quantity: Quantity, found: Estimate, sign: str = "") -> Number:
    """A cost has no interval, and needs fewer digits."""
    digits = {COSTS["tokens"]: 0, COSTS["calls"]: 1}.get(quantity.metric, 2)

    def shown(value: float, sign: str = "") -> str:
        near = round(value, digits) + 0.0
        return f"{near:{sign * bool(near)},.{digits}f}"

    if found.value is None:
        return Number("-")
    if found.low is None or found.high is None:
        return Number(shown(found.value, sign))
    return Number(shown(found.value, sign), f"[{shown(found.low)}, {shown(found.high)}]")


def record(quantity: Quantity, shown: Shown) -> dict[str, Any]:
    """`n` counts an item once in each cell, and `items` only once."""
    found = shown.found
    figures = {
        key: rounded(getattr(found, key)) for key in ("value", "low", "high", "least", "most")
    }
    counts = {"n": found.n, "lost": found.lost, "items": shown.items}
    return {"group": quantity.group, "metric": quantity.metric.name} | figures | counts


def on_sizes(records: Sequence[dict[str, Any]]) -> str:
    """How many items the figures rest on, and how much is missing."""
    sizes = sorted({own["items"] for own in records if own["items"]}) or [0]
    span = " to ".join(f"{size:,}" for size in dict.fromkeys((sizes[0], sizes[-1])))
    lost = max(own["lost"] / max(1, own["lost"] + own["n"]) for own in records)
    missing = f" Up to {max(lost, 0.01):.0%} of a figure's answers are missing." * bool(lost)
    return f"Each figure rests on {span} item{'s' * (span != '1')}.{missing}"


def domain_of(quantity: Quantity) -> tuple[float, float] | None:
    return None if quantity.metric.bounds == UNBOUNDED else quantity.metric.bounds


def _meant(typed: str, sweep: StoredSweep) -> Iterable[object]:
    """An axis or a metric by its name, and a level as a pair with its axis."""
    if (name := column_name(typed)) in sweep.metrics:
        return [name]
    first, _, level = typed.partition(":")
    if axis := sweep.axis_or_none(first):
        return [(axis, sweep.level(axis, level))] if level else [axis]
    return [(axis, at) for axis in sweep.axes for at in spelt(typed, levels_of(sweep.cells, axis))]


def _in_words(name: str) -> str:
    return name.replace("_", " ").capitalize()
