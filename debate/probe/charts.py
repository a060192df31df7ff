"""The one chart that the report lacks: named points in a plane, with true angles."""

import altair as alt

from debate.report import charts
from debate.runs.records import Figure

_WIDTH = 560
_MARGIN = 0.15


def to_svg(figure: Figure) -> str:
    return _plane(figure) if figure.kind == "scatter" else charts.to_svg(figure)


def _plane(figure: Figure) -> str:
    """label, x, y, axes (those that end at the point). A unit is as long across as it is up."""
    xs, ys = ([point[side] for point in figure.data] for side in "xy")
    margin = _MARGIN * max(max(xs) - min(xs), max(ys) - min(ys))
    across, up = ([min(side) - margin, max(side) + margin] for side in (xs, ys))
    unit = _WIDTH / max(across[1] - across[0], up[1] - up[0])
    base = alt.Chart({"values": figure.data}).encode(
        x=alt.X("x:Q", title=figure.x_title).scale(domain=across, nice=False, zero=False),
        y=alt.Y("y:Q", title=figure.y_title).scale(domain=up, nice=False, zero=False),
    )
    lines = base.transform_flatten(["axes"]).mark_line()
    layers = alt.layer(
        lines.encode(color=alt.Color("axes:N", sort=None).scale(range=["#d55e00", "#009e73"])),
        base.mark_circle(size=70, opacity=1, color="#0072b2"),
        base.mark_text(align="left", dx=7, fontSize=12).encode(text="label:N"),
    )
    width, height = (round(unit * (high - low)) for low, high in (across, up))
    return charts.styled_svg(layers.properties(width=width, height=height))
