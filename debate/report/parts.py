"""A report's charts and tables as files of their own, to put into a paper."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from debate.errors import RunError
from debate.report import typeset
from debate.runs.exports import replacing, result_table, writing
from debate.runs.stored_records import Figure, Step

_LONGEST_NAME = 60


def write_parts(steps: Sequence[Step], folder: Path, format: str) -> None:
    """Write each chart, or each table, as `NUMBER-TITLE` with the suffix of `format`."""
    suffix, of_tables, render = FORMATS[format]
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    wanted = (figure for figure in _figures(steps) if (figure.kind == "table") == of_tables)
    for number, figure in enumerate(wanted, 1):
        name = "-".join(re.findall(r"\w+", figure.title.lower()))[:_LONGEST_NAME]
        with replacing(folder / f"{number:02}-{name}.{suffix}") as file:
            file.buffer.write(render(figure))


def _figures(steps: Sequence[Step]) -> Iterator[Figure]:
    """Those of the page, and each step's part of the tidy table."""
    for step in steps:
        if step.findings:
            results = Figure(kind="table", title=step.findings.title, data=result_table([step])[1])
            yield from (figure for figure in (results, *step.findings.figures) if figure.data)


def svg(figure: Figure) -> bytes:
    from debate.report.charts import to_svg

    if (drawn := to_svg(figure)) is None:
        raise RunError(
            f"The renderer failed at the chart {figure.title!r}. Lift any limit on memory, such as "
            "ulimit -v, or write the tables."
        )
    return drawn.encode()


def pdf(figure: Figure) -> bytes:
    import vl_convert

    return vl_convert.svg_to_pdf(svg(figure).decode())


def _table(write: Callable[[typeset.Layout], str], figure: Figure) -> bytes:
    def shown(value: object) -> str:
        return f"{value:.3f}" if isinstance(value, float) else "" if value is None else str(value)

    used = [c for c in figure.columns() if any(row.get(c) is not None for row in figure.data)]
    rows = [[shown(row.get(column)) for column in used] for row in figure.data]
    return write(typeset.Layout(used, rows)).encode()


FORMATS: dict[str, tuple[str, bool, Callable[[Figure], bytes]]] = {
    "svg": ("svg", False, svg),
    "pdf": ("pdf", False, pdf),
    "latex": ("tex", True, partial(_table, typeset.latex)),
    "markdown": ("md", True, partial(_table, typeset.markdown)),
}
"""By name: the suffix, whether it is for tables and not charts, and how one is written."""
