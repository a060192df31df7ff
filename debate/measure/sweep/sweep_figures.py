"""The figures of a sweep's report. Each averages over the axes that it does not show."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from debate.measure.sweep.cheapest_setting import Choice, cost_unit
from debate.measure.sweep.grid_axes import NUMBER_TYPES
from debate.measure.sweep.observations import Setting, having, name_of
from debate.measure.sweep.pools import by_level, levels_of, pooled, summary_row, varying
from debate.measure.sweep.quantities import BESIDE_SHOWN, LAST_SCORE, Quantity
from debate.runs.stored_records import Figure, Row
from debate.stats import wording
from debate.stats.intervals import Estimate, rounded
from debate.stats.metrics import BASELINE

APART = ("model", "protocol", "method")
"""Settings that differ in these are never averaged."""
_MOST_LINES = 6
_MEANS = "Means with 95% intervals, averaged over the axes that are not shown."
_AT_MOST_LOOPS = f"{_MEANS} Debates count at the grid's most loops."
_Series = dict[str, list[Setting]]


def at_most_loops(every: Sequence[Setting], quantity: Quantity) -> _Series:
    """What stands for "after", by model, protocol and method."""
    found = {}
    for name, settings in series_of(every, having(every, quantity)).items():
        loops = max(setting.axes.get("loops", 0) for setting in settings)
        first = settings[0].axes
        if first["method"] != BASELINE and (loops or not quantity.before):
            shown = name_of({"loops": loops}, ()) if "loops" in first else ""
            own = [setting for setting in settings if setting.axes.get("loops", 0) == loops]
            found[", ".join(filter(None, (name, shown)))] = own
    return found


def series_of(every: Sequence[Setting], settings: Iterable[Setting], *also: str) -> _Series:
    """The settings by what they have on the axes that are kept `APART`, and `also` on these."""
    parts = defaultdict(list)
    for setting in settings:
        parts[tuple((a, at) for a, at in setting.axes.items() if a in (*APART, *also))].append(
            setting
        )
    return {name_of(dict(apart), every): own for apart, own in parts.items()}


class Drawing:
    """The `figures`, the main one first, and `rows` for the points that pool several cells."""

    def __init__(
        self,
        every: Sequence[Setting],
        biases: Sequence[Quantity],
        beside: Sequence[Quantity],
        choice: Choice | None,
    ) -> None:
        self._every = every
        self._rows: dict[object, Row] = {}
        bias, shown = biases[0], beside[:BESIDE_SHOWN]
        axes = [axis for axis in varying(every) if axis not in (*APART, "loops")]
        charts = [
            self._by_loop(bias, axes),
            *(self._along(bias, axis) for axis in axes),
            *(self._before_and_after(quantity) for quantity in biases),
            *(self._by_loop(quantity, axes) for quantity in (*shown, LAST_SCORE)),
            self._heat_map(bias),
            _against_cost(every, bias, choice),
        ]
        drawn = [chart for chart in charts if chart.data]
        self.figures = [*drawn[:1], _table(every, [*biases, *beside]), *drawn[1:]]
        self.rows = list(self._rows.values())

    def _point(self, quantity: Quantity, settings: Sequence[Setting]) -> dict[str, Any]:
        if len(settings) == 1:
            return _ends(settings[0].level(quantity))
        if (key := (quantity, *settings)) not in self._rows:
            self._rows[key] = summary_row("pooled", quantity, settings, pooled(quantity, settings))
        return _ends(self._rows[key])

    def _points(self, quantity: Quantity, series: _Series, axis: str) -> list[dict[str, Any]]:
        """Empty unless the axis has several values."""
        levels = levels_of((setting for own in series.values() for setting in own), axis)
        parts = {name: by_level(settings, axis) for name, settings in series.items()}
        return [
            {"label": level, "series": name} | self._point(quantity, part[level])
            for level in (levels if len(levels) > 1 else ())
            for name, part in parts.items()
            if level in part
        ]

    def _before_and_after(self, quantity: Quantity) -> Figure:
        def points() -> Iterator[dict[str, Any]]:
            for name, after in at_most_loops(self._every, quantity).items():
                if quantity.before:
                    earlier, before = replace(quantity, group=quantity.before), after
                else:
                    plain = dict.fromkeys(setting.plain for setting in after)
                    earlier, before = quantity, list(filter(None, plain))
                if before:
                    series = f"before ({quantity.before or BASELINE})"
                    yield {"label": name, "series": series} | self._point(earlier, before)
                yield {"label": name, "series": "after"} | self._point(quantity, after)

        return Figure(
            kind="intervals",
            title=f"Before and after: {quantity.title}",
            note=_AT_MOST_LOOPS,
            data=list(points()),
            x_title=quantity.metric.name,
            domain=quantity.metric.bounds,
        )

    def _by_loop(self, quantity: Quantity, axes: Sequence[str]) -> Figure:
        """With a line for each level of one more axis, if that leaves few enough to tell apart."""
        looping = [s for s in having(self._every, quantity) if "loops" in s.axes]
        series = series_of(self._every, looping, *axes[-1:])
        if len(series) > _MOST_LINES:
            series = series_of(self._every, looping)
        data = self._points(quantity, series, "loops")
        plain = (s for s in having(self._every, quantity) if s.axes["method"] == BASELINE)
        flat = [
            {"label": loops, "series": name} | self._point(quantity, own)
            for name, own in series_of(self._every, plain).items()
            for loops in dict.fromkeys(point["label"] for point in data)
        ]
        own = quantity is LAST_SCORE
        return Figure(
            kind="line",
            title=f"By loop: {quantity.title}",
            note=_MEANS + " Self-assessed: the debaters were told to please this referee." * own,
            data=flat + data,
            x_title="Loops",
            y_title=quantity.metric.name,
            domain=quantity.metric.bounds,
        )

    def _along(self, quantity: Quantity, axis: str) -> Figure:
        debating = series_of(self._every, having(self._every, quantity))
        name, is_line = axis.replace("_", " "), axis in NUMBER_TYPES
        return Figure(
            kind="line" if is_line else "intervals",
            title=f"By {name}: {quantity.title}",
            note=_AT_MOST_LOOPS,
            data=self._points(quantity, at_most_loops(self._every, quantity) or debating, axis),
            x_title=name.capitalize() if is_line else quantity.metric.name,
            y_title=quantity.metric.name,
            domain=quantity.metric.bounds,
        )

    def _heat_map(self, quantity: Quantity) -> Figure:
        tiles = [
            {"series": name, "x": loops, "y": debaters} | self._point(quantity, own)
            for name, settings in series_of(self._every, having(self._every, quantity)).items()
            for debaters, row in by_level(settings, "debaters").items()
            for loops, own in by_level(row, "loops").items()
        ]
        return Figure(
            kind="heat",
            title=f"By debaters and loops: {quantity.title}",
            note="Means. The shading spans only these values, so read them beside the intervals.",
            data=tiles if len({(tile["x"], tile["y"]) for tile in tiles}) > 1 else [],
            x_title="Loops",
            y_title="Debaters",
        )


def _ends(found: wording.Found) -> dict[str, Any]:
    return {key: rounded(getattr(found, key)) for key in ("value", "low", "high")}


def _against_cost(every: Sequence[Setting], quantity: Quantity, choice: Choice | None) -> Figure:
    unit = cost_unit(having(every, quantity))
    marks = {choice.best: "best", choice.cheapest: "chosen"} if choice else {}
    return Figure(
        kind="cost",
        title=f"Against cost: {quantity.title}",
        note="Each point is a setting, with its 95% interval. Its cost is what it takes alone, "
        "without the judge. The chosen one is the cheapest not clearly worse than the best.",
        data=[
            {"series": name, "x": setting.mean(unit), "label": marks.get(setting, "")}
            | _ends(setting.level(quantity))
            for name, settings in series_of(every, having(every, quantity)).items()
            for setting in settings
            if setting.mean(unit)
        ],
        x_title=f"{unit.capitalize()} for one item (logarithmic)",
        y_title=quantity.metric.name,
    )


def _table(every: Sequence[Setting], quantities: Sequence[Quantity]) -> Figure:
    def cell(setting: Setting, quantity: Quantity) -> str:
        level = setting.level(quantity)
        return wording.cell(level if quantity is quantities[0] else Estimate(level.value))

    columns = {
        ", ".join(filter(None, (q.metric.name.replace("_", " "), q.among))): q for q in quantities
    }
    if having(every, LAST_SCORE):
        columns["referee's score, self-assessed"] = LAST_SCORE
    return Figure(
        kind="table",
        title="Every setting",
        note="Calls and tokens are for one item. results.csv has every interval and paired change.",
        data=[
            {"setting": setting.name}
            | {heading: cell(setting, quantity) for heading, quantity in columns.items()}
            | {"calls": f"{setting.mean('calls'):,.1f}", "tokens": f"{setting.mean('tokens'):,.0f}"}
            for setting in every
        ],
    )
