"""The figures of a sweep's report. Each averages over the axes that it does not show."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from debate.measure.stats import rounded
from debate.runs.records import Figure
from debate.sweep.cells import BASELINE
from debate.sweep.choice import Choice, cost_unit
from debate.sweep.measures import Quantity
from debate.sweep.observations import REFEREE_SCORE, Observed, Setting, Values, averaged, name_of

# Settings that differ in these are never averaged.
_APART = ("model", "protocol", "method")
_OTHER_AXES = {"referee_model": "referee", "panel": "panel", "templates": "templates"}
_MEANS = "Means with 95% intervals, averaged over the axes that are not shown."
_AT_MOST_LOOPS = f"{_MEANS} Debates count at the grid's most loops."


def draw(
    observed: Observed,
    biases: Sequence[Quantity],
    beside: Sequence[Quantity],
    score: Quantity,
    choice: Choice | None,
) -> list[Figure]:
    bias, guards = biases[0], beside[:1]
    drawn = [
        *(_before_and_after(observed, quantity) for quantity in biases),
        *(_by_loop(observed, quantity) for quantity in (bias, *guards, score)),
        _along(observed, bias, "debaters"),
        _heat_map(observed, bias),
        *(_along(observed, bias, axis) for axis in _OTHER_AXES),
        _against_cost(observed, bias, choice),
        _table(observed, [*biases, *beside], score),
    ]
    return [figure for figure in drawn if figure.data]


def at_most_loops(observed: Observed, quantity: Quantity) -> dict[str, list[Setting]]:
    """What stands for "after", by model, protocol and method."""
    found = {}
    for name, settings in _series(observed, observed.having(quantity)).items():
        loops = max(setting.axes.get("loops", 0) for setting in settings)
        first = settings[0].axes
        if first["method"] != BASELINE and (loops or not quantity.before):
            shown = name_of({"loops": loops}, ()) if "loops" in first else ""
            own = [setting for setting in settings if setting.axes.get("loops", 0) == loops]
            found[", ".join(filter(None, (name, shown)))] = own
    return found


def _series(observed: Observed, settings: Iterable[Setting]) -> dict[str, list[Setting]]:
    series = defaultdict(list)
    for setting in settings:
        apart = {axis: value for axis, value in setting.axes.items() if axis in _APART}
        series[name_of(apart, observed.settings)].append(setting)
    return series


def _by(settings: Iterable[Setting], axis: str) -> dict[Any, list[Setting]]:
    parts = defaultdict(list)
    for setting in settings:
        if axis in setting.axes:
            parts[setting.axes[axis]].append(setting)
    return dict(sorted(parts.items()))


def _point(observed: Observed, quantity: Quantity, parts: Iterable[Values]) -> dict[str, Any]:
    level = observed.level(quantity, averaged(parts))
    return {key: rounded(getattr(level, key)) for key in ("value", "low", "high")}


def _points(
    observed: Observed, quantity: Quantity, series: dict[str, list[Setting]], axis: str
) -> list[dict[str, Any]]:
    """Empty unless the axis has several values."""
    points = [
        {"label": value, "series": name}
        | _point(observed, quantity, (setting.values(quantity) for setting in own))
        for name, settings in series.items()
        for value, own in _by(settings, axis).items()
    ]
    varies = len({point["label"] for point in points}) > 1
    return sorted(points, key=lambda point: point["label"]) if varies else []


def _before_and_after(observed: Observed, quantity: Quantity) -> Figure:
    def points() -> Iterator[dict[str, Any]]:
        for name, settings in at_most_loops(observed, quantity).items():
            model = settings[0].axes["model"]
            label = name if name.startswith(model) else f"{model}, {name}"
            before = [observed.before(setting, quantity) for setting in settings]
            after = [setting.values(quantity) for setting in settings]
            stages = {f"before ({quantity.before or BASELINE})": before, "after": after}
            for series, parts in stages.items():
                yield {"label": label, "series": series} | _point(observed, quantity, parts)

    return Figure(
        kind="intervals",
        title=f"Before and after: {quantity.title}",
        note=_AT_MOST_LOOPS,
        data=list(points()),
        x_title=quantity.metric,
        domain=quantity.bounds,
    )


def _by_loop(observed: Observed, quantity: Quantity) -> Figure:
    own = quantity.metric == REFEREE_SCORE
    return Figure(
        kind="line",
        title=f"By loop: {quantity.title}",
        note=_MEANS + " Self-assessed: the debaters were told to please this referee." * own,
        data=_points(observed, quantity, _series(observed, observed.having(quantity)), "loops"),
        x_title="Loops",
        y_title=quantity.metric,
        domain=quantity.bounds,
    )


def _along(observed: Observed, quantity: Quantity, axis: str) -> Figure:
    debating = _series(observed, observed.having(quantity))
    data = _points(observed, quantity, at_most_loops(observed, quantity) or debating, axis)
    if axis == "referee_model" and len({point["series"] for point in data}) == len(data):
        data = []  # Each model is its own referee.
    is_line = axis == "debaters"
    return Figure(
        kind="line" if is_line else "intervals",
        title=f"By {_OTHER_AXES.get(axis, axis)}: {quantity.title}",
        note=_AT_MOST_LOOPS,
        data=data,
        x_title="Debaters" if is_line else quantity.metric,
        y_title=quantity.metric,
        domain=quantity.bounds,
    )


def _heat_map(observed: Observed, quantity: Quantity) -> Figure:
    tiles = [
        {"series": name, "x": loops, "y": debaters}
        | _point(observed, quantity, (setting.values(quantity) for setting in own))
        for name, settings in _series(observed, observed.having(quantity)).items()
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


def _against_cost(observed: Observed, quantity: Quantity, choice: Choice | None) -> Figure:
    unit = cost_unit(observed.having(quantity))
    marks = {choice.best: "best", choice.cheapest: "chosen"} if choice else {}
    return Figure(
        kind="cost",
        title=f"Against cost: {quantity.title}",
        note="Each point is a setting, with its 95% interval. Its cost is what it takes alone, "
        "without the judge. The chosen one is the cheapest not clearly worse than the best.",
        data=[
            {"series": name, "x": setting.mean(unit), "label": marks.get(setting, "")}
            | _point(observed, quantity, [setting.values(quantity)])
            for name, settings in _series(observed, observed.having(quantity)).items()
            for setting in settings
            if setting.mean(unit)
        ],
        x_title=f"{unit.capitalize()} for one item (logarithmic)",
        y_title=quantity.metric,
    )


def _table(observed: Observed, quantities: Sequence[Quantity], score: Quantity) -> Figure:
    def cell(setting: Setting, quantity: Quantity) -> str:
        level = observed.level(quantity, setting.values(quantity))
        if level.value is None:
            return ""
        spread = quantity is quantities[0] and level.low is not None
        return f"{level.value:.2f}" + (f" ({level.low:.2f} to {level.high:.2f})" if spread else "")

    columns = {", ".join(filter(None, (q.metric, q.among))): q for q in quantities}
    columns["referee's score, self-assessed"] = score
    return Figure(
        kind="table",
        title="Every setting",
        note="Calls and tokens are for one item. results.csv has every interval and paired change.",
        data=[
            {"setting": setting.name}
            | {heading: cell(setting, quantity) for heading, quantity in columns.items()}
            | {cost: f"{setting.mean(cost):,.0f}" for cost in ("calls", "tokens")}
            for setting in observed.settings
        ],
    )
