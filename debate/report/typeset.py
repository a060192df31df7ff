"""A table of texts as LaTeX or Markdown. Every text is escaped, and so stays text."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from debate.runs.exports import printable

_IN_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {sign: f"{{{sign}}}" for sign in "[*"}  # After a row's end, these would belong to it.
    | {"\N{REPLACEMENT CHARACTER}": "?"}
)
_WRAPPED_FROM = 40
_HEADING_WIDTH = 12
_ROOMY_COLUMNS = 6


@dataclass(frozen=True)
class Number:
    """A figure, perhaps with its interval."""

    value: str
    interval: str = ""

    def __str__(self) -> str:
        return f"{self.value} {self.interval}".strip()


Cell = str | Number


@dataclass(frozen=True)
class Layout:
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    """A short row's last cell spans the other columns. A row of one cell heads the rows below."""
    figures: int = 0
    """How many columns at the right hold numbers."""
    spanner: str = ""
    """The heading above those columns."""
    caption: str = ""
    label: str = ""
    note: str = ""

    def as_texts(self) -> list[list[str]]:
        """The headings and then the rows, all of one length, for formats that span no columns."""
        size = len(self.headings)
        headings = [
            f"{self.spanner} {heading}".strip() if place >= size - self.figures else heading
            for place, heading in enumerate(self.headings)
        ]
        return [[*map(_one_line, row), *[""] * (size - len(row))] for row in (headings, *self.rows)]


def markdown(table: Layout) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\`*\[\]<>|&~$]|\b_|_\b", r"\\\g<0>", _one_line(text))

    headings, *rows = table.as_texts()
    lines = (
        f"| {' | '.join(map(escaped, r))} |" for r in (headings, ["---"] * len(headings), *rows)
    )
    parts = (escaped(table.caption), "\n".join(lines), escaped(table.note))
    return "\n\n".join(filter(None, parts)) + "\n"


def latex(table: Layout) -> str:
    """With a caption it is a `table`, and otherwise a bare `tabular`. It needs only booktabs."""
    lines, note = list(_tabular(table)), _escaped(table.note)
    if not table.caption:
        return "\n".join([*lines, *([f"% {note}"] if note else []), ""])
    label = rf"\label{{{table.label}}}" * bool(table.label)
    start = [
        r"\begin{table}[htbp]",
        r"\centering",
        rf"\caption{{{_escaped(table.caption)}}}{label}",
    ]
    end = [rf"\par\smallskip{{\footnotesize {note}\par}}", r"\end{table}", ""]
    narrow = r"\setlength{\tabcolsep}{3pt}" * (len(table.headings) > _ROOMY_COLUMNS)
    return "\n".join([*start, r"\smallskip\small" + narrow, *lines, *end])


def _tabular(table: Layout) -> Iterator[str]:
    size = len(table.headings)
    names = size - table.figures
    whole = [table.headings, *(row for row in table.rows if len(row) == size)]
    is_long = [any(len(str(row[at])) >= _WRAPPED_FROM for row in whole) for at in range(names)]
    room = 0.35 if table.figures else 0.7
    wrapped = rf"p{{{room / max(1, sum(is_long)):.2f}\linewidth}}"
    columns = "".join(wrapped if long else "l" for long in is_long) + "c" * table.figures
    yield from (rf"\begin{{tabular}}{{{columns}}}", r"\toprule")
    if table.spanner:
        yield _line([*[""] * names, _escaped(table.spanner)], size)
        yield rf"\cmidrule(lr){{{names + 1}-{size}}}"
    headings = [*map(_escaped, table.headings[:names]), *map(_stacked, table.headings[names:])]
    yield _line(headings, size)
    for place, row in enumerate(table.rows):
        is_title = len(row) == 1 < size
        if is_title or not place:
            yield r"\midrule"
        if is_title:
            yield rf"\multicolumn{{{size}}}{{l}}{{\emph{{{_escaped(row[0])}}}}} \\"
            continue
        yield _line([_math(c.value) if isinstance(c, Number) else _escaped(c) for c in row], size)
        # Beside their values, a few columns of intervals would be wider than a page.
        below = [_math(c.interval) if isinstance(c, Number) else "" for c in row]
        if any(below):
            yield _line([cell and rf"{{\scriptsize {cell}}}" for cell in below], size) + "[2pt]"
    yield from (r"\bottomrule", r"\end{tabular}")


def _line(cells: list[str], size: int) -> str:
    *first, last = cells
    spanned = size - len(first)
    last = rf"\multicolumn{{{spanned}}}{{c}}{{{last}}}" if spanned > 1 else last
    return " & ".join([*first, last]) + r" \\"


def _stacked(heading: str) -> str:
    lines = textwrap.wrap(heading, _HEADING_WIDTH, break_long_words=False)
    if len(lines) < 2:
        return _escaped(heading)
    inner = r" \\ ".join(map(_escaped, lines))
    return rf"\begin{{tabular}}[b]{{@{{}}c@{{}}}}{inner}\end{{tabular}}"


def _math(number: str) -> str:
    """For true minus signs. A comma between thousands gets no space after it."""
    return number and "$" + re.sub(r",(?=\d)", "{,}", number) + "$"


def _escaped(text: Cell) -> str:
    return _one_line(text).translate(_IN_LATEX)


def _one_line(text: Cell) -> str:
    return printable(" ".join(str(text).split()))
