"""A stored figure as SVG, so that the page needs no script and no network to show it."""

import re
import textwrap
from collections.abc import Callable
from typing import Any

import altair as alt

from debate.blocking import after_fork
from debate.report import tiles
from debate.report.renderer import Renderer
from debate.runs.stored_records import Figure

_WIDTH = 560
_COLOURS = ["#6b7785", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]
# The renderer aborts the whole process at one of these.
_NOT_IN_XML = re.compile("[\x00-\x1f\ufffe\uffff]")
# The reader's font may be wider than Arial, by which text is measured: DejaVu Sans is by a sixth.
_ROOM = 1.25
_FONT_SIZE = re.compile(r'(<text [^>]*?font-size=")([\d.]+)')
_LEGEND_LETTERS = 76
_TIME_LABELS: Any = dict.fromkeys(("minutes", "hours"), "%H:%M") | dict.fromkeys(
    ("date", "week", "month", "quarter", "year"), "%b %d"
)
_Data = list[dict[str, Any]]
_renderer = Renderer()
after_fork(_renderer.forget)


def to_svg(figure: Figure) -> str | None:
    """None if the renderer failed."""
    titles = {key: _NOT_IN_XML.sub(" ", getattr(figure, key)) for key in ("x_title", "y_title")}
    return styled_svg(_KINDS[figure.kind](figure.model_copy(update=titles)))


def styled_svg(chart: Any) -> str | None:
    """Any Altair chart in the report's style. It is laid out for larger text than it shows."""
    styled = (
        chart.configure(font="Helvetica, Arial, sans-serif")
        .configure_view(stroke=None)
        .configure_axis(labelFontSize=12, titleFontSize=12, gridColor="#eceff2", labelLimit=350)
        .configure_axisQuantitative(tickCount=6)
        .configure_legend(labelFontSize=12, labelLimit=600, orient="top", title=None)
        .configure_text(fontSize=11)
        .configure_header(labelFontSize=13, labelFontWeight="bold", title=None)
    )
    svg = _renderer.svg(_with_larger_text(styled.to_dict(validate=False)))
    return svg and _FONT_SIZE.sub(lambda found: f"{found[1]}{float(found[2]) / _ROOM:g}", svg)


def _with_larger_text(spec: Any) -> Any:
    if isinstance(spec, dict):
        return {
            key: part * _ROOM if key.endswith(("fontSize", "FontSize")) else _with_larger_text(part)
            for key, part in spec.items()
        }
    return list(map(_with_larger_text, spec)) if isinstance(spec, list) else spec


def _chart(data: _Data) -> alt.Chart:
    clean = [
        {k: _NOT_IN_XML.sub(" ", v) if isinstance(v, str) else v for k, v in row.items()}
        for row in data
    ]
    return alt.Chart({"values": clean})


def _order(figure: Figure, column: str) -> list[Any]:
    return list(dict.fromkeys(row[column] for row in figure.data))


def _colour(figure: Figure) -> alt.Color:
    """Grey is for the first of several series, which is the baseline."""
    series = _order(figure, "series")
    # A legend that is wider than the page would shrink the whole chart.
    longest = max((len(str(name)) for name in series), default=0)
    columns = max(1, min(4, _LEGEND_LETTERS // (longest + 4)))
    colour = alt.Color("series:N", sort=None).legend(columns=columns)
    if len(series) > len(_COLOURS):
        return colour.scale(scheme="tableau20")
    return colour.scale(range=_COLOURS[1:] if len(series) == 1 else _COLOURS)


def _scale(figure: Figure) -> alt.Scale:
    return (
        alt.Scale(domain=list(figure.domain), nice=False)
        if figure.domain
        else alt.Scale(zero=False, padding=24)
    )


def _rule(figure: Figure, axis: str) -> Any:
    rows = [] if figure.rule is None else [{"at": figure.rule}]
    line = _chart(rows).mark_rule(strokeDash=[4, 4], color="#444")
    if axis == "x":
        return line.encode(x=alt.X("at:Q", title=figure.x_title))
    return line.encode(y=alt.Y("at:Q", title=figure.y_title))


def _by_label(figure: Figure) -> alt.Chart:
    """A row for each label, and within it a line for each series."""
    height = len(_order(figure, "label")) * (14 * len(_order(figure, "series")) + 14)
    return (
        _chart(figure.data)
        .encode(
            y=alt.Y("label:N", sort=None, title=None).scale(paddingInner=0.3, paddingOuter=0.15),
            yOffset=alt.YOffset("series:N", sort=None),
            color=_colour(figure),
        )
        .properties(width=_WIDTH, height=height)
    )


def _intervals(figure: Figure) -> Any:
    """label, series, value, low, high"""
    base = _by_label(figure)
    x = alt.X("value:Q", title=figure.x_title, scale=_scale(figure))
    spans = base.mark_rule(strokeWidth=2).encode(
        x=alt.X("low:Q", title=figure.x_title), x2="high:Q"
    )
    dots = base.mark_circle(size=80, opacity=1).encode(x=x)
    return alt.layer(dots, spans, _rule(figure, "x"))


def _bars(figure: Figure) -> Any:
    """label, series, value"""
    ticks = min(6, max((row["value"] for row in figure.data), default=1))  # No halves of a count.
    x = alt.X("value:Q", title=figure.x_title).axis(tickCount=ticks, format="d")
    return _by_label(figure).mark_bar().encode(x=x)


def _box(figure: Figure) -> Any:
    """label, series, value"""
    x = alt.X("value:Q", title=figure.x_title, scale=_scale(figure))
    median = alt.MarkConfig(color="black")
    return _by_label(figure).mark_boxplot(extent="min-max", size=11, median=median).encode(x=x)


def _line(figure: Figure) -> Any:
    """label, series, value, low, high"""
    x = alt.X("label:N", sort=None, title=figure.x_title or None).axis(labelAngle=0)
    base = _chart(figure.data).encode(x=x, color=_colour(figure))
    if len(_order(figure, "series")) > 1:  # Or their intervals would hide each other.
        base = base.encode(
            x=x.scale(type="band", paddingInner=0.7, paddingOuter=0.35),
            xOffset=alt.XOffset("series:N", sort=None),
        )
    y = alt.Y("value:Q", title=figure.y_title, scale=_scale(figure))
    spans = base.mark_rule(strokeWidth=2).encode(
        y=alt.Y("low:Q", title=figure.y_title), y2="high:Q"
    )
    line = base.mark_line(point=alt.OverlayMarkDef(size=80)).encode(y=y)
    return alt.layer(line, spans).properties(width=_WIDTH, height=220)


def _timeline(figure: Figure) -> Any:
    """series, time (as the clock showed it), value (a share, or None for a gap)"""
    times = len(_order(figure, "time"))
    axis = alt.Axis(tickCount=min(times - 1, 6), format=_TIME_LABELS)
    x = alt.X("time:T", title=figure.x_title, axis=axis).scale(type="utc", padding=12)
    top = max(0.01, *(row["value"] or 0 for row in figure.data))
    y = alt.Y("value:Q", title=figure.y_title).scale(domain=[0, top], nice=True).axis(format="~%")
    base = _chart([row | {"time": f"{row['time']}Z"} for row in figure.data])
    line = base.mark_line(point=alt.OverlayMarkDef(size=50 if times < 32 else 16))
    return line.encode(x=x, y=y, color=_colour(figure)).properties(width=_WIDTH, height=220)


def _heat(figure: Figure) -> Any:
    """series, x, y, value"""
    base = alt.Chart().encode(
        x=alt.X("x:O", title=figure.x_title).axis(labelAngle=0),
        y=alt.Y("y:O", title=figure.y_title),
    )
    shade = alt.Color("value:Q").scale(range=["#f1f6fa", "#5ba7d6"]).legend(None)
    layers = alt.layer(
        base.mark_rect(stroke="white", strokeWidth=3).encode(color=shade),
        base.mark_text(fontSize=13).encode(text=alt.Text("value:Q", format=".2f")),
        data=_chart(figure.data).data,
    )
    sized = layers.properties(width=alt.Step(64), height=alt.Step(36))
    return sized.facet(alt.Facet("series:N", sort=_order(figure, "series")), columns=1)


def _cost(figure: Figure) -> Any:
    """series, x, value, low, high, and a label for the points that have one"""
    x = alt.X("x:Q", title=figure.x_title).scale(type="log", nice=False, padding=40)
    base = _chart(figure.data).encode(x=x.axis(format="~s", grid=False), color=_colour(figure))
    y = alt.Y("value:Q", title=figure.y_title, scale=_scale(figure))
    spans = base.mark_rule(opacity=0.4).encode(y=alt.Y("low:Q", title=figure.y_title), y2="high:Q")
    names = base.mark_text(dy=16, fontSize=12, fontWeight="bold").encode(
        y=y, text="label:N", color=alt.value("#222")
    )
    dots = base.mark_circle(size=70, opacity=1).encode(y=y)
    return alt.layer(dots, spans, names).properties(width=_WIDTH, height=300)


def _likert(figure: Figure) -> Any:
    """label, series, step, name, share. The middle of `domain` lies at zero."""
    low, high = map(int, figure.domain or (1, 5))
    middle = (low + high) / 2
    bars = []
    for label in _order(figure, "label"):
        for series in _order(figure, "series"):
            own = [row for row in figure.data if (row["label"], row["series"]) == (label, series)]
            edge = -sum(r["share"] * (r["step"] < middle or (r["step"] == middle) / 2) for r in own)
            for row in sorted(own, key=lambda row: row["step"]):
                bars.append(
                    row | {"bar": f"{label}: {series}", "from": edge, "to": edge + row["share"]}
                )
                edge += row["share"]
    names = {row["step"]: row["name"] for row in sorted(figure.data, key=lambda row: row["step"])}
    colours = [_diverging((step - middle) / (high - middle)) for step in names]
    share = alt.Axis(labelExpr="format(abs(datum.value), '.0%')", tickCount=8)
    drawn = (
        _chart(bars)
        .mark_bar()
        .encode(
            x=alt.X("from:Q", title="Share of answers", axis=share).scale(domain=[-1, 1]),
            x2="to:Q",
            y=alt.Y("bar:N", sort=None, title=None),
            color=alt.Color("name:N").scale(domain=list(names.values()), range=colours),
        )
    )
    return drawn.properties(width=_WIDTH, height=alt.Step(20))


def _diverging(position: float) -> str:
    """From orange at -1 through grey to blue at 1."""
    end = (0, 90, 160) if position > 0 else (200, 80, 0)
    red, green, blue = (round(210 + abs(position) * (channel - 210)) for channel in end)
    return f"rgb({red}, {green}, {blue})"


def _points(figure: Figure) -> alt.Chart:
    return _chart(figure.data).encode(
        x=alt.X("x:Q", title=figure.x_title, scale=_scale(figure)),
        y=alt.Y("y:Q", title=figure.y_title, scale=_scale(figure)),
        color=_colour(figure),
    )


def _scatter(figure: Figure) -> Any:
    """series, x, y"""
    base = _points(figure)
    names = base.mark_text(align="left", dx=8, fontSize=11).encode(
        text="series:N", color=alt.value("#222")
    )
    across = _rule(figure, "x")
    up = _rule(figure, "y")
    dots = base.mark_circle(size=110, opacity=1)
    return alt.layer(dots, names, across, up).properties(width=_WIDTH, height=400)


def _cloud(figure: Figure) -> Any:
    """series, x, y"""
    return _points(figure).mark_circle(size=40, opacity=0.5).properties(width=_WIDTH, height=320)


def _regression(figure: Figure) -> Any:
    """series, x, y"""
    base = _points(figure)
    fits = base.transform_regression("x", "y", groupby=["series"]).mark_line(clip=True)
    ends = [{"x": end, "y": end} for end in figure.domain or ()]
    same = _chart(ends).mark_line(strokeDash=[4, 4], color="#444", strokeWidth=1)
    same = same.encode(x=alt.X("x:Q", title=figure.x_title), y=alt.Y("y:Q", title=figure.y_title))
    return alt.layer(base.mark_circle(size=50), fits, same).properties(width=400, height=400)


def _tiles(figure: Figure) -> Any:
    """label (a country), series, value"""
    places = tiles.place(_order(figure, "label"))
    data: _Data = [
        row | dict(zip(("column", "row"), places[row["label"]], strict=True)) for row in figure.data
    ]
    for row in data:
        name = _NOT_IN_XML.sub(" ", row["label"])
        row["lines"] = textwrap.wrap(name, 13, max_lines=2, placeholder="\N{HORIZONTAL ELLIPSIS}")
    columns, rows = (list(range(max(axis) + 1)) for axis in zip(*places.values(), strict=True))
    base = alt.Chart().encode(
        x=alt.X("column:O", axis=None).scale(domain=columns),
        y=alt.Y("row:O", axis=None).scale(domain=rows),
    )
    shade = alt.Color("value:Q").scale(range=["#f1f6fa", "#5ba7d6"]).legend(format=".2f")
    layers = alt.layer(
        base.mark_rect(stroke="white", strokeWidth=3).encode(color=shade),
        base.mark_text(dy=-13, fontWeight="bold").encode(text=alt.Text("value:Q", format=".2f")),
        base.mark_text(dy=1, lineHeight=12, limit=96).encode(text="lines:N"),
        data=_chart(data).data,
    )
    sized = layers.properties(width=alt.Step(100), height=alt.Step(50))
    return sized.facet(alt.Facet("series:N", sort=_order(figure, "series")), columns=1)


_KINDS: dict[str, Callable[[Figure], Any]] = {
    "intervals": _intervals,
    "bars": _bars,
    "box": _box,
    "line": _line,
    "timeline": _timeline,
    "heat": _heat,
    "cost": _cost,
    "likert": _likert,
    "scatter": _scatter,
    "cloud": _cloud,
    "regression": _regression,
    "tiles": _tiles,
}
