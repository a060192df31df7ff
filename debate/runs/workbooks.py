"""The cells of an xlsx file, as text."""

import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from debate import resources
from debate.errors import InputError
from debate.runs.trailers import Line

_MAX_UNZIPPED_BYTES = 5 * resources.MAX_FILE_BYTES


class UnsavedFormula(str):
    """A formula whose value the workbook lacks, as when a program wrote it."""


def read_sheets(path: Path) -> dict[str, list[Line]]:
    resources.check_size(path)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > _MAX_UNZIPPED_BYTES:
                raise InputError(f"{path} is too large when unpacked. Split it, or save it as CSV.")
        sheets: dict[str, list[Line]] = defaultdict(list)
        for title, number, row in _workbook_rows(path):
            if any(row):
                sheets[title].append((number, row))
    except (zipfile.BadZipFile, KeyError, OSError, ValueError, SyntaxError) as error:
        raise InputError(f"{path} is no readable workbook ({error}). Save it again.") from None
    # A sheet has no last column, so a note beside the table is no sign of a misread row.
    width = max((len(row) for grid in sheets.values() for _, row in grid), default=0)
    return {
        title: [(n, row + [""] * (width - len(row))) for n, row in grid]
        for title, grid in sheets.items()
    }


def _workbook_rows(path: Path) -> Iterator[tuple[str, int, list[str]]]:
    """A formula stands as its saved value, for which the file is read a second time."""
    import openpyxl

    def rows(*, values: bool) -> Iterator[tuple[str, int, Any]]:
        with path.open("rb") as file:
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=values):
                sheet.reset_dimensions()  # Some programs write a wrong size into the file.
                yield from ((sheet.title, n, row) for n, row in enumerate(sheet.iter_rows(), 1))

    saved = rows(values=True)
    for title, number, row in rows(values=False):
        cells = [cell_text(cell.value) for cell in row]
        if formulas := [place for place, cell in enumerate(row) if cell.data_type == "f"]:
            values = next(own for *where, own in saved if where == [title, number])
            for place in formulas:
                is_unsaved = values[place].value is None and values[place].data_type == "n"
                cells[place] = UnsavedFormula("=") if is_unsaved else cell_text(values[place].value)
        yield title, number, cells


def cell_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, list):  # JSON's way to write what a sheet has as "a|b".
        value = "|".join(map(str, value))
    return "" if value is None else str(value).strip()
