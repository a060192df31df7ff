"""Files derived from `run.db`. Each is replaced whole, and can be written again."""

import csv
import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from debate.core.transcript import Transcript
from debate.errors import RunError
from debate.runs.folder import RunReader
from debate.runs.log_reader import fit_to_show
from debate.runs.stored_records import Row, Step
from debate.runs.text_ratings import RatedTexts
from debate.runs.text_table import text_columns, text_rows

_TRANSCRIPTS, _TEXTS = "transcripts.jsonl", "texts.csv"
_FORMULA_STARTS = ("=", "+", "-", "@")
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f]")


def write_exports(folder: RunReader) -> None:
    with replacing(folder.path / _TRANSCRIPTS) as file:
        for item in map(fit_to_show, folder.debated()):
            if item.transcript:
                file.write(item.transcript.model_dump_json() + "\n")
    write_csv(folder.path / "results.csv", *result_table(folder.steps()))
    run, path = RatedTexts(folder, whole_log=False), folder.path / _TEXTS
    if path.exists() or any(run):
        write_csv(path, text_columns(run), text_rows(run))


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
    if not isinstance(cell, str):
        return cell
    return "'" * cell.lstrip().startswith(_FORMULA_STARTS) + printable(cell)


def printable(text: str) -> str:
    """`text` with a mark for each control character, which would make a file seem binary."""
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", text)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a full disk, or any other failure to write `path`, into one sentence."""
    try:
        yield
    except OSError as error:
        raise RunError(
            f"Cannot write {path} ({error.strerror}). Free some disk space or check the "
            "permissions, and run the command again."
        ) from None


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """Write a file whole, or not at all."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with writing(path):
            if (
                record := path.with_name("run.db")
            ).is_file():  # An export is as private as its run.
                draft.touch(stat.S_IMODE(record.stat().st_mode) | stat.S_IWUSR)
            with draft.open("w", encoding="utf-8", newline="") as file:
                yield file
            draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()
