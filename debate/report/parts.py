"""A report's charts and tables as files of their own, to put into a paper."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from debate.errors import RunError
from debate.runs.exports import printable, replacing, result_table, writing
from debate.runs.stored_records import Figure, Step

_Cells = list[list[str]]
"""The headings, and then the rows."""
_IN_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {sign: f"{{{sign}}}" for sign in "[*"}  # After a row's end, these would belong to it.
)
_WRAPPED_FROM = 40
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


def _svg(figure: Figure) -> bytes:
    from debate.report.charts import to_svg

    if (svg := to_svg(figure)) is None:
        raise RunError(
            f"The renderer failed at the chart {figure.title!r}. Lift any limit on memory, such as "
            "ulimit -v, or write the tables."
        )
    return svg.encode()


def _pdf(figure: Figure) -> bytes:
    import vl_convert

    return vl_convert.svg_to_pdf(_svg(figure).decode())


def _cells(figure: Figure) -> _Cells:
    def shown(value: object) -> str:
        text = f"{value:.3f}" if isinstance(value, float) else "" if value is None else str(value)
        return printable(" ".join(text.split()))

    used = [c for c in figure.columns() if any(row.get(c) is not None for row in figure.data)]
    return [used, *([shown(row.get(column)) for column in used] for row in figure.data)]


def _markdown(figure: Figure) -> bytes:
    def line(cells: list[str]) -> str:
        escaped = (re.sub(r"[\\`*\[\]<>|&~$]|\b_|_\b", r"\\\g<0>", cell) for cell in cells)
        return f"| {' | '.join(escaped)} |\n"

    headings, *rows = _cells(figure)
    return "".join(map(line, [headings, ["---"] * len(headings), *rows])).encode()


def _latex(figure: Figure) -> bytes:
    cells = _cells(figure)
    is_long = [max(map(len, column)) >= _WRAPPED_FROM for column in zip(*cells, strict=True)]
    wrapped = rf"p{{{0.7 / max(1, sum(is_long)):.2f}\linewidth}}"
    columns = "".join(wrapped if long else "l" for long in is_long)
    headings, *rows = (" & ".join(c.translate(_IN_LATEX) for c in row) + r" \\" for row in cells)
    body = [r"\toprule", headings, r"\midrule", *rows, r"\bottomrule"]
    return "\n".join([rf"\begin{{tabular}}{{{columns}}}", *body, r"\end{tabular}", ""]).encode()


FORMATS: dict[str, tuple[str, bool, Callable[[Figure], bytes]]] = {
    "svg": ("svg", False, _svg),
    "pdf": ("pdf", False, _pdf),
    "latex": ("tex", True, _latex),
    "markdown": ("md", True, _markdown),
}
"""By name: the suffix, whether it is for tables and not charts, and how one is written."""
