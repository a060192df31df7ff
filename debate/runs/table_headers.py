"""The names of a table's columns, and which of its rows is the header."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from debate.errors import InputError
from debate.runs.trailers import Line


class Column(str):
    """A column's name, which a file may also have under one of `aliases`."""

    aliases: tuple[str, ...]

    def __new__(cls, name: str, *aliases: str) -> "Column":
        column = super().__new__(cls, name)
        column.aliases = aliases
        return column


def column_name(header: str) -> str:
    """`Statement ID`, `statement-id` and `statement_id` are one column."""
    return re.sub(r"[\s_-]+", "_", header.strip().casefold())


def column_names(cells: Iterable[str], columns: Sequence[str]) -> list[str]:
    names = [column_name(cell) for cell in cells]
    for column in (column for column in columns if column not in names):
        others = (f"{column}s", *getattr(column, "aliases", ()))
        found = next((other for other in others if other in names), None)
        names = [column if name == found else name for name in names]
    return names


def find_header(top: list[Line], columns: Sequence[str], path: Path) -> Line | None:
    """The first row that names the columns, unless it is a title such as "Topics" above one."""
    wanted = set(columns)
    found = [row for row in top if wanted <= set(column_names(row[1], columns))]
    if len(found) < 2:
        return found[0] if found else None
    first, second = found[:2]
    alone = [sum(map(bool, cells)) == 1 for _, cells in (first, second)]
    plural = [not wanted <= set(map(column_name, cells)) for _, cells in (first, second)]
    adjacent = top.index(second) == top.index(first) + 1
    if alone == [True, False] or (plural[0] and alone[1] and adjacent):
        return second
    if plural == [True, False]:
        raise InputError(
            f"{path}: row {first[0]} and row {second[0]} could each be the header. Remove the "
            f"title, or name the column {columns[0]!r} in the first."
        )
    return first


def likeliest_header(rows: Iterable[Line], columns: Sequence[str]) -> list[str]:
    filled = ([cell for cell in cells if cell] for _, cells in rows)
    return max(
        filled,
        key=lambda c: (len(set(columns) & set(column_names(c, columns))), len(c)),
        default=[],
    )


def no_column_error(place: str, columns: Sequence[str], found: Sequence[str]) -> InputError:
    missing = [column for column in columns if column not in column_names(found, columns)]
    return InputError(
        f"{place} has no column {' or '.join(map(repr, missing))}; found "
        f"{', '.join(repr(cell[:40]) for cell in found[:12])}. Name the columns in a header."
    )
