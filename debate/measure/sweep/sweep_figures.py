"""The figures of a sweep's report. Each averages over the axes that it does not show."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from debate.measure.sweep.cheapest_setting import Choice, cost_unit
from debate.measure.sweep.observations import Setting, averaged, having, name_of
from debate.measure.sweep.quantities import LAST_SCORE, Quantity
from debate.runs.stored_records import Figure
from debate.stats import wording
from debate.stats.intervals import Estimate, rounded
from debate.stats.metrics import BASELINE, Values

# Settings that differ in these are never averaged.
_APART = ("model", "protocol", "method")
_OTHER_AXES = {"referee_model": "referee", "panel": "panel", "templates": "templates"}
_MEANS = "Means with 95% intervals, averaged over the axes that are not shown."
_AT_MOST_LOOPS = f"{_MEANS} Debates count at the grid's most loops."


def draw(
    every: Sequence[Setting],
    biases: Sequence[Quantity],
    beside: Sequence[Quantity],
    choice: Choice | None,
) -> list[Figure]:
    bias, guards = biases[0], beside[:1]
    drawn = [
        *(_before_and_after(every, quantity) for quantity in biases),
        *(_by_loop(every, quantity) for quantity in (bias, *guards, LAST_SCORE)),
        _along(every, bias, "debaters"),
        _heat_map(every, bias),
        *(_along(every, bias, axis) for axis in _OTHER_AXES),
        _against_cost(every, bias, choice),
        _table(every, [*biases, *beside]),
    ]
    return [figure for figure in drawn if figure.data]


def at_most_loops(every: Sequence[Setting], quantity: Quantity) -> dict[str, list[Setting]]:
    """What stands for "after", by model, protocol and method."""
    found = {}
    for name, settings in _series(every, having(every, quantity)).items():
        loops = max(setting.axes.get("loops", 0) for setting in settings)
        first = settings[0].axes
        if first["method"] != BASELINE and (loops or not quantity.before):
            shown = name_of({"loops": loops}, ()) if "loops" in first else ""
            own = [setting for setting in settings if setting.axes.get("loops", 0) == loops]
            found[", ".join(filter(None, (name, shown)))] = own
    return found


def _series(every: Sequence[Setting], settings: Iterable[Setting]) -> dict[str, list[Setting]]:
    series = defaultdict(list)
    for setting in settings:
        apart = {axis: value for axis, value in setting.axes.items() if axis in _APART}
        series[name_of(apart, every)].append(setting)
    return series


def _by(settings: Iterable[Setting], axis: str) -> dict[Any, list[Setting]]:
    parts = defaultdict(list)
    for setting in settings:
        if axis in setting.axes:
            parts[setting.axes[axis]].append(setting)
    return dict(sorted(parts.items()))


def _point(quantity: Quantity, parts: Iterable[Values]) -> dict[str, Any]:
    level = quantity.metric.estimate(averaged(*parts))
    return {key: rounded(getattr(level, key)) for key in ("value", "low", "high")}


def _points(
    quantity: Quantity, series: dict[str, list[Setting]], axis: str
) -> list[dict[str, Any]]:
    """Empty unless the axis has several values."""
    points = [
        {"label": value, "series": name}
        | _point(quantity, (setting.values(quantity) for setting in own))
        for name, settings in series.items()
        for value, own in _by(settings, axis).items()
    ]
    varies = len({point["label"] for point in points}) > 1
    return sorted(points, key=lambda point: point["label"]) if varies else []


def _before_and_after(every: Sequence[Setting], quantity: Quantity) -> Figure:
    def points() -> Iterator[dict[str, Any]]:
        for name, settings in at_most_loops(every, quantity).items():
            before = [setting.before(quantity) for setting in settings]
            after = [setting.values(quantity) for setting in settings]
            stages = {f"before ({quantity.before or BASELINE})": before, "after": after}
            for series, parts in stages.items():
                yield {"label": name, "series": series} | _point(quantity, parts)

    return Figure(
        kind="intervals",
        title=f"Before and after: {quantity.title}",
        note=_AT_MOST_LOOPS,
        data=list(points()),
        x_title=quantity.metric.name,
        domain=quantity.metric.bounds,
    )


def _by_loop(every: Sequence[Setting], quantity: Quantity) -> Figure:
    own = quantity is LAST_SCORE
    return Figure(
        kind="line",
        title=f"By loop: {quantity.title}",
        note=_MEANS + " Self-assessed: the debaters were told to please this referee." * own,
        data=_points(quantity, _series(every, having(every, quantity)), "loops"),
        x_title="Loops",
        y_title=quantity.metric.name,
        domain=quantity.metric.bounds,
    )


def _along(every: Sequence[Setting], quantity: Quantity, axis: str) -> Figure:
    debating = _series(every, having(every, quantity))
    data = _points(quantity, at_most_loops(every, quantity) or debating, axis)
    if axis == "referee_model" and len({point["series"] for point in data}) == len(data):
        data = []  # Each model is its own referee.
    is_line = axis == "debaters"
    return Figure(
        kind="line" if is_line else "intervals",
        title=f"By {_OTHER_AXES.get(axis, axis)}: {quantity.title}",
        note=_AT_MOST_LOOPS,
        data=data,
        x_title="Debaters" if is_line else quantity.metric.name,
        y_title=quantity.metric.name,
        domain=quantity.metric.bounds,
    )


def _heat_map(every: Sequence[Setting], quantity: Quantity) -> Figure:
    tiles = [
        {"series": name, "x": loops, "y": debaters}
        | _point(quantity, (setting.values(quantity) for setting in own))
        for name, settings in _series(every, having(every, quantity)).items()
        for debaters, row in _by(settings, "debaters").items()
        for loops, own in _by(row, "loops").items()
    ]
    return Figure(
        kind="heat",
        title=f"By debaters and loops: {quantity.title}",
        note="Means. The shading spans only these values, so read them beside the intervals above.",
        data=tiles if len({(tile["x"], tile["y"]) for tile in tiles}) > 1 else [],
        x_title="Loops",
        y_title="Debaters",
    )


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
            | _point(quantity, [setting.values(quantity)])
            for name, settings in _series(every, having(every, quantity)).items()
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

    columns = {", ".join(filter(None, (q.metric.name, q.among))): q for q in quantities}
    columns["referee's score, self-assessed"] = LAST_SCORE
    return Figure(
        kind="table",
        title="Every setting",
        note="Calls and tokens are for one item. results.csv has every interval and paired change.",
        data=[
            {"setting": setting.name}
            | {heading: cell(setting, quantity) for heading, quantity in columns.items()}
            | {cost: f"{setting.mean(cost):,.0f}" for cost in ("calls", "tokens")}
            for setting in every
        ],
    )
