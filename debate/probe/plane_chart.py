"""The one chart that the report lacks: named points in a plane, with true angles."""

from typing import Any

import altair as alt

from debate.report import charts
from debate.runs.stored_records import Figure

_WIDTH = 560
_MARGIN = 0.15
_LINE, _LETTER = 13, 7
"""The pixels that a name takes."""


def to_svg(figure: Figure) -> str | None:
    return _plane(figure) if figure.kind == "scatter" else charts.to_svg(figure)


def _plane(figure: Figure) -> str | None:
    """label, x, y, axes (those that end at the point). A unit is as long across as it is up."""
    xs, ys = ([point[side] for point in figure.data] for side in "xy")
    margin = _MARGIN * max(max(xs) - min(xs), max(ys) - min(ys))
    across, up = ([min(side) - margin, max(side) + margin] for side in (xs, ys))
    unit = _WIDTH / max(across[1] - across[0], up[1] - up[0])
    base = alt.Chart({"values": _spread(figure.data, unit)}).encode(
        x=alt.X("x:Q", title=figure.x_title).scale(domain=across, nice=False, zero=False),
        y=alt.Y("y:Q", title=figure.y_title).scale(domain=up, nice=False, zero=False),
    )
    lines = base.transform_flatten(["axes"]).mark_line()
    layers = alt.layer(
        lines.encode(color=alt.Color("axes:N").scale(range=["#d55e00", "#009e73"])),
        base.mark_rule(color="#aab2bb", x2Offset=7).encode(x2="x:Q", y2="name_y:Q"),
        base.mark_circle(size=70, opacity=1, color="#0072b2"),
        base.mark_text(align="left", dx=8, fontSize=12).encode(
            text="label:N", y=alt.Y("name_y:Q", title=figure.y_title)
        ),
    )
    width, height = (round(unit * (high - low)) for low, high in (across, up))
    return charts.styled_svg(layers.properties(width=width, height=height))


def _spread(points: list[dict[str, Any]], unit: float) -> list[dict[str, Any]]:
    """Each name goes below any other that it would cover."""
    placed: list[dict[str, Any]] = []
    for point in sorted(points, key=lambda point: -point["y"]):
        right = point["x"] + (len(point["label"]) + 1) * _LETTER / unit
        near = [p["name_y"] for p in placed if p["x"] < right and point["x"] < p["right"]]
        height = min([point["y"], *(y - _LINE / unit for y in near)])
        placed.append(point | {"right": right, "name_y": height})
    return placed
