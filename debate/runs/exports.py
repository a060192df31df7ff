"""Files derived from `run.db`. Each is replaced whole, and can be written again."""

import csv
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from debate.core.transcript import Transcript
from debate.runs.folder import RunReader
from debate.runs.records import Row, Step

_TRANSCRIPTS = "transcripts.jsonl"
_FORMULA_STARTS = ("=", "+", "-", "@")


def write_exports(folder: RunReader) -> None:
    with replacing(folder.path / _TRANSCRIPTS) as file:
        for item in folder.debated():
            if item.transcript:
                file.write(item.transcript.model_dump_json() + "\n")
    write_csv(folder.path / "results.csv", *result_table(folder.steps()))


def exported_transcripts(path: Path) -> Iterator[Transcript]:
    """For a slow reader, such as a pager, which must not hold `run.db` against a resume."""
    with (path / _TRANSCRIPTS).open("rb") as file:
        yield from map(Transcript.model_validate_json, file)


def result_table(steps: Iterable[Step]) -> tuple[list[str], list[dict[str, Any]]]:
    """The columns and rows of the tidy table of `steps`."""
    rows = [row.model_dump() for step in steps if step.findings for row in step.findings.rows]
    return list(dict.fromkeys([*Row.model_fields, *(key for row in rows for key in row)])), rows


def write_csv(path: Path, columns: list[str], rows: Iterable[dict[str, Any]]) -> None:
    with replacing(path) as file:
        write_rows(file, columns, rows)


def write_rows(file: TextIO, columns: list[str], rows: Iterable[dict[str, Any]]) -> None:
    writer = csv.DictWriter(file, columns)
    writer.writeheader()
    writer.writerows({key: _inert(cell) for key, cell in row.items()} for row in rows)


def _inert(cell: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    risky = isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS)
    return f"'{cell}" if risky else cell


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("w", encoding="utf-8", newline="") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
