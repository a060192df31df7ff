"""The one reader of users' tables: text, CSV, TSV, xlsx, JSON and JSON Lines.

Every cell comes back as text, so that `NA` stays a word and `1984` gains no decimals.
"""

import csv
import io
import json
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from debate import resources
from debate.core.task import checked_text
from debate.errors import InputError
from debate.runs.table_headers import (
    column_name,
    column_names,
    find_header,
    likeliest_header,
    no_column_error,
)
from debate.runs.trailers import Line, unfenced, without_trailer
from debate.runs.workbooks import UnsavedFormula, cell_text, read_sheets

MAX_ROWS = 1_000_000
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_HEADER_WITHIN = 50
_SEPARATORS = "\t,;|"
_MARKDOWN_RULE = re.compile(r"^\|?(?: *:?-+:? *\|)+(?: *:?-+:?)? *$", re.MULTILINE)

_log = logging.getLogger(__name__)
csv.field_size_limit(max(csv.field_size_limit(), resources.MAX_FILE_BYTES))


@dataclass(slots=True)  # A frozen one is slower to make.
class TableRow:
    place: str
    """The file and the row, for messages."""
    cells: dict[str, str]
    """By `column_name`."""

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def required(self, column: str) -> str:
        try:
            return checked_text(self[column], column)
        except InputError as error:
            raise InputError(f"{self.place}: {error}") from None


class _Trailing(TableRow):
    """A total or a footnote under the rows."""


def read_texts(path: Path, column: str) -> list[str]:
    """The topics or prompts of a file, in order."""
    rows = read_table(path, [column], holds=f"{column}s", lines=True)
    return [row.required(column) for row in rows]


def read_table(
    path: Path, columns: Sequence[str], *, holds: str, lines: bool = False, above: bool = False
) -> list[TableRow]:
    """The rows under the header that has all of `columns`. Empty rows are skipped, and so are
    Markdown's fences and rules, and totals and footnotes at the end.

    With `lines`, a file of any other suffix has no header and one cell on each line. With
    `above`, the header may have been sorted in among the rows, so those above it count too.
    """
    return list(iter_table(path, columns, holds=holds, lines=lines, above=above))


def iter_table(
    path: Path,
    columns: Sequence[str],
    *,
    holds: str,
    lines: bool = False,
    above: bool = False,
    left_out: list[str] | None = None,
) -> Iterator[TableRow]:
    """As `read_table`, one row at a time. `left_out` gains the places of totals and footnotes."""
    suffix = suffix_of(path)
    if suffix in (".xls", ".ods", ".numbers"):
        raise InputError(f"{path} is in a format that is not read. Save it as .xlsx or CSV.")
    if suffix in (".xlsx", ".xlsm"):
        rows = _from_sheets(path, columns, above)
    elif suffix in JSON_SUFFIXES:
        rows = _from_json(path, columns)
    elif suffix in (".csv", ".tsv") or not lines or _is_markdown_table(path):
        rows = _from_delimited(path, columns, above)
    else:
        rows = (TableRow(f"{path}, line {n}", {columns[0]: line}) for n, line in _lines(path))
    count = 0
    for row in rows:
        if isinstance(row, _Trailing):
            _log.warning(
                "%s, is a total or a footnote, and is left out: %r", row.place, row["text"]
            )
            if left_out is not None:
                left_out.append(row.place)
            continue
        if (count := count + 1) > MAX_ROWS:
            raise InputError(f"{path} has more than the limit of {MAX_ROWS:,} rows. Split it.")
        yield row
    if not count:
        raise InputError(f"{path} holds no {holds}. Add at least one.")


def suffix_of(path: Path) -> str:
    """In lower case, and that of the file inside if it is gzipped."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    lines = enumerate(io.StringIO(resources.read_text(path)), 1)
    filled = ((number, [line.strip()]) for number, line in lines if line.strip())
    return ((number, line) for number, (line,) in unfenced(filled, f"{path}, line"))


def _is_markdown_table(path: Path) -> bool:
    return bool(_MARKDOWN_RULE.search(resources.read_text(path)))


def _from_json(path: Path, columns: Sequence[str]) -> Iterator[TableRow]:
    for place, entry in json_entries(path, columns):
        if isinstance(entry, str) and not entry.strip():
            continue
        fields = entry if isinstance(entry, dict) else {columns[0]: entry}
        named = dict(zip(column_names(fields, columns), fields.values(), strict=True))
        if not named.keys() >= set(columns):
            raise no_column_error(place, columns, list(fields))
        if any(isinstance(named[column], dict | list) for column in columns):
            raise InputError(f"{place} holds a list or an object. Give {columns[0]} as text.")
        yield TableRow(place, {name: cell_text(value) for name, value in named.items()})


def json_entries(path: Path, columns: Sequence[str]) -> Iterator[tuple[str, Any]]:
    if suffix_of(path) != ".json":
        for number, line in _lines(path):
            yield f"{path}, line {number}", _parse_json(line, path, number)
        return
    content = _parse_json(resources.read_unfenced(path).rstrip() or "[]", path, 1)
    entries = content if isinstance(content, list) else [content]
    if isinstance(content, dict):
        # {"topics": [...]} wraps the list, but {"topic": "tea", "tags": [...]} is one entry.
        lists = [value for value in content.values() if isinstance(value, list)]
        plain = {column_name(key) for key, value in content.items() if not isinstance(value, list)}
        entries = lists[0] if len(lists) == 1 and columns[0] not in plain else entries
    for number, entry in enumerate(entries, 1):
        yield f"{path}, entry {number}", entry


def _parse_json(text: str, path: Path, first_line: int) -> Any:
    try:
        return json.loads(text, parse_int=str, parse_float=str)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {first_line + error.lineno - 1}, is not valid JSON ({error.msg}). "
            "A .json file holds one list, and a .jsonl file one entry on each line."
        ) from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply. Give a flat list.") from None


def _from_delimited(path: Path, columns: Sequence[str], above: bool) -> Iterator[TableRow]:
    text = resources.read_text(path)
    within = None if above else _HEADER_WITHIN

    def grid(separator: str, *, strict: bool) -> Iterator[Line]:
        reader = csv.reader(
            io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict
        )
        start = 1
        try:
            for cells in reader:
                if any(cells := [cell.strip() for cell in cells]):
                    yield start, cells
                start = reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{path}, row {start}, has a stray quotation mark ({error}). Put the cell in "
                "quotes, and double each quotation mark inside it."
            ) from None

    # The separator is the one that shows the widest header. A tie means a single column,
    # where the tab wins and a comma stays part of the text.
    tops = {s: list(islice(grid(s, strict=False), within)) for s in _SEPARATORS}
    headers = {s: found for s, top in tops.items() if (found := find_header(top, columns, path))}
    if not headers:
        rows = (row for top in tops.values() for row in top)
        if widest := likeliest_header(rows, columns):
            raise no_column_error(str(path), columns, widest)
        return
    separator = max(headers, key=lambda s: len(headers[s][1]))
    yield from _under(headers[separator], grid(separator, strict=True), columns, str(path), above)


def _from_sheets(path: Path, columns: Sequence[str], above: bool) -> Iterator[TableRow]:
    sheets = read_sheets(path)
    within = None if above else _HEADER_WITHIN
    headers = {
        title: found
        for title, grid in sheets.items()
        if (found := find_header(grid[:within], columns, path))
    }
    if len(headers) > 1:
        raise InputError(
            f"{path} has the table on several sheets ({', '.join(headers)}). Keep one."
        )
    for title, header in headers.items():
        yield from _under(header, sheets[title], columns, str(path), above)
    tops = (row for grid in sheets.values() for row in grid[:_HEADER_WITHIN])
    if not headers and (widest := likeliest_header(tops, columns)):
        raise no_column_error(str(path), columns, widest)


def _under(
    header: Line,
    grid: Iterable[Line],
    columns: Sequence[str],
    file: str,
    above: bool,
) -> Iterator[TableRow]:
    names = column_names(header[1], columns)
    if twice := [column for column in columns if names.count(column) > 1]:
        raise InputError(f"{file} has two columns named {twice[0]!r}. Keep one.")
    rows: Iterable[Line]
    rows = (row for row in grid if (above or row[0] > header[0]) and row[1] != header[1])
    trailer: list[Line] = []
    if not above:  # Rows that were sorted have no end, and their reader knows them by their ids.
        rows = without_trailer(unfenced(rows, f"{file}, row"), sum(map(bool, names)), trailer)
    for number, cells in rows:
        if any(cells[len(names) :]):
            raise InputError(
                f"{file}, row {number}, has more cells than the header. Put quotes around text "
                "that holds the separator."
            )
        named = {name: cell for name, cell in zip(names, cells, strict=False) if name}
        for name in [name for name, cell in named.items() if isinstance(cell, UnsavedFormula)]:
            if name in columns:
                raise InputError(
                    f"{file}, row {number}, has a formula with no saved value as its {name}. Open "
                    "the workbook in a spreadsheet program, and save it."
                )
            named[name] = ""
        if any(named.values()):
            yield TableRow(f"{file}, row {number}", named)
    for number, cells in trailer:
        yield _Trailing(f"{file}, row {number}", {"text": " ".join(filter(None, cells))[:40]})
