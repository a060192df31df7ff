"""What stands around a table's rows and is none of them: fences, rules, totals and footnotes."""

import re
from collections.abc import Iterable, Iterator

from debate.errors import InputError
from debate.resources import FENCE

Line = tuple[int, list[str]]
"""A row's number in its file, and its cells, of which one at least is filled."""

TOTAL_WORDS = (
    r"(?:sub-?)?totals?|totale|totaal|totalt|gesamt(?:ergebnis|summe)?|insgesamt|summe|итого"
    r"|[合总總][计計]"
)
"""A pattern for the words that name a row of totals and nothing else."""
SUMMARY_WORDS = "sum|average|mean"
"""A pattern for those that may also be data."""

_RULE = re.compile(r":-+:?|-+:|[-=_*+ ]{3,}|\x1a")
_FIGURE = r"[-+$€£(]?\d[\d.,'\s]*[%)]?"
_TOTAL = re.compile(
    rf"[*_]*(?:{TOTAL_WORDS}|{SUMMARY_WORDS}|grand totals?|count|gesamt\w*)[*_:]*"
    rf"(?P<figure>[\s:=]+{_FIGURE}(?: ?\w+)?)?",
    re.IGNORECASE,
)
_SUMMED = re.compile(rf"[*_]*{_FIGURE}[*_]*|=.*|-?")
_FOOTNOTE = re.compile(
    r"(?:sources?|notes?|filters?)\s*:|(?:exported|generated|printed|downloaded)(?::| on| at| by"
    r"| from| \d)|page \d+(?: of |/)\d+$|end of (?:report|file|table|data)\W*$|[#*] |©",
    re.IGNORECASE,
)
_ROW_COUNT = re.compile(r"[(\[]?\d+ (?:rows?|records?)(?: selected| affected| x .*)?[)\].]?")


def unfenced(lines: Iterable[Line], place: str) -> Iterator[Line]:
    """The lines without Markdown's fences and rules. `place` is as in "topics.csv, row"."""
    has_begun, end = False, None
    for number, cells in lines:
        first = next(filter(None, cells))
        if FENCE.fullmatch(first) and sum(map(bool, cells)) == 1:
            end = end or (number if has_begun else None)
        elif not (_RULE.fullmatch(first) and all(map(_RULE.fullmatch, filter(None, cells)))):
            if end:
                raise InputError(
                    f"{place} {end}, is a Markdown fence with text before and after it. Keep only "
                    "the rows, or give a text that holds a fence as a quoted cell of a CSV file."
                )
            has_begun = True
            yield number, cells


def without_trailer(lines: Iterable[Line], width: int, held: list[Line]) -> Iterator[Line]:
    """The lines up to the totals and footnotes that end them, which are left in `held`.

    `width` is the header's.
    """
    last: Line | None = None
    for line in lines:
        if last and _is_trailing(line, last, width):
            held.append(line)
        else:
            yield from held
            held.clear()
            yield (last := line)


def _is_trailing(line: Line, last: Line, width: int) -> bool:
    """`last` is the last row of data.

    In a single column, "Sum" and "Note: ..." may be data, unless an empty row sets them off.
    """
    first, *rest = filter(None, line[1])
    total = _TOTAL.fullmatch(first)
    if not (total or _FOOTNOTE.match(first)):
        return not rest and bool(_ROW_COUNT.fullmatch(first))
    is_apart = line[0] > last[0] + 1 + sum(cell.count("\n") for cell in last[1])
    if total:
        return all(map(_SUMMED.fullmatch, rest)) and bool(is_apart or width > 1 or total["figure"])
    data = list(filter(None, last[1]))
    if _FOOTNOTE.match(data[0]) or "\n" in first:  # Then this is how the texts begin.
        return False
    return 1 + len(rest) < len(data) or (is_apart and (width == 1 or 1 + len(rest) != len(data)))
