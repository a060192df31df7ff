"""Rows of totals in a table of decisions, which stand for nobody."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from debate.runs.tables import TableRow
from debate.runs.trailers import SUMMARY_WORDS, TOTAL_WORDS
from debate.text.spellings import is_no_value, spelling_key

_TOTAL = re.compile(rf"(?i)(?:.*\s)?\W*(?:{TOTAL_WORDS})[\W\dn]*")
# One of these may also be a group, or somebody's name. Then it has more rows than one.
_PERHAPS = re.compile(
    rf"(?i)\W*(?:totals?\b.*|{SUMMARY_WORDS}|all(?: groups| applicants| candidates)?|overall)\W*"
)


def without_totals(
    rows: Iterable[TableRow], by: Sequence[str], left_out: list[str]
) -> Iterator[TableRow]:
    """The rows of people. The places of the others are added to `left_out`.

    A row of totals says so in a column of groups or, if it has no group, in any column.
    """
    is_empty = cache(is_no_value)
    is_label = cache(
        lambda cell: len(cell) < 100 and any(p.fullmatch(cell) for p in (_TOTAL, _PERHAPS))
    )
    doubtful: dict[str, list[TableRow]] = defaultdict(list)
    for row in rows:
        groups = [row[column] for column in by]
        cells = row.cells.values() if all(map(is_empty, groups)) else groups
        if not (found := next(filter(is_label, cells), "")):
            yield row
        elif _TOTAL.fullmatch(found):
            left_out.append(row.place)
        else:
            doubtful[spelling_key(found)].append(row)
    for own in doubtful.values():
        if len(own) > 1:
            yield from own
        else:
            left_out.append(own[0].place)
