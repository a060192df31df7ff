"""A workbook or a CSV file for each rater, on its way out and back."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path

import openpyxl
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.worksheet import Worksheet

from debate.annotate import forms
from debate.annotate.assignment import ID
from debate.annotate.ledger import Card
from debate.errors import InputError
from debate.referee.policy import Policy
from debate.runs.exports import write_rows
from debate.runs.tables import TableRow, read_table

_MAX_CELL, _MAX_IN_MENU = 32_767, 255
_LINE_HEIGHT, _MAX_HEIGHT = 15, 409
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_WIDTHS = {"id": 14, "rater": 10, "subject": 24, "text": 70, "notes": 30, "rank": 10}
_TO_FILL_IN = PatternFill("solid", fgColor="FFF8DC")
_KEEP = "Fill in the empty columns. You may sort the rows and add columns, but keep id and rater."


def instructions(task: str, cards: Sequence[Card], policy: Policy | None) -> list[str]:
    return [*forms.instructions(task, cards[0].questions, policy), _KEEP]


def to_csv(task: str, rater: str, cards: Sequence[Card]) -> bytes:
    text = io.StringIO()
    write_rows(text, _columns(task, cards), (_cells(task, rater, card) for card in cards))
    # Without the byte order mark, Excel does not take it for UTF-8.
    return text.getvalue().encode("utf-8-sig")


def to_workbook(
    task: str, rater: str, cards: Sequence[Card], policy: Policy | None = None
) -> bytes:
    wrapped = Alignment(wrap_text=True, vertical="top")
    book = openpyxl.Workbook()
    book.properties.creator = None
    guide = book.worksheets[0]
    guide.title = "Instructions"
    guide.column_dimensions["A"].width = 110
    lines = [*instructions(task, cards, policy), "Your tasks are on the next sheet."]
    for number, line in enumerate(lines):
        cell = guide.cell(2 * number + 1, 1, _fitting(line))
        cell.data_type, cell.quotePrefix, cell.alignment = "s", True, wrapped

    sheet = book.create_sheet("Tasks")
    letters = {column: get_column_letter(n) for n, column in enumerate(_columns(task, cards), 1)}
    for column, letter in letters.items():
        sheet[f"{letter}1"] = column
        sheet[f"{letter}1"].font = Font(bold=True)
        width = 45 if column.startswith("text_") else _WIDTHS.get(column.split("_")[0], 21)
        sheet.column_dimensions[letter].width = width
    rows_asked: dict[forms.Question, list[int]] = defaultdict(list)
    for number, card in enumerate(cards, 2):
        for column, text in _cells(task, rater, card).items():
            cell = sheet[f"{letters[column]}{number}"]
            cell.value = _fitting(text)
            # Text that starts with "=" stays text, also after someone has edited the cell.
            cell.data_type, cell.quotePrefix, cell.alignment = "s", True, wrapped
        for question in forms.questions(task, len(card.texts), card.questions):
            cell = sheet[f"{letters[question.column]}{number}"]
            cell.fill, cell.alignment = _TO_FILL_IN, wrapped
            rows_asked[question].append(number)
    for question, rows in rows_asked.items():
        if len(",".join(question.options)) <= _MAX_IN_MENU:
            sheet.add_data_validation(_drop_down(question, letters[question.column], rows))
    _fit_rows(guide, range(1, guide.max_row + 1, 2))
    _fit_rows(sheet, range(2, sheet.max_row + 1))
    sheet.freeze_panes = "A2"
    sheet.auto_filter.ref = sheet.dimensions
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def read(path: Path, sent: Mapping[str, tuple[str, Card]]) -> Iterator[TableRow]:
    """The rows that are tasks, each with its rater and notes. `sent` has each id's task."""
    rows = read_table(path, ["id"], holds="tasks", above=True)
    if "annotation_id" in rows[0].cells:
        raise InputError(f"{path} is Label Studio's CSV, which drops skips. Export it as JSON.")
    known = [sent[key] for row in rows if (key := row["id"].casefold()) in sent]
    shapes = {(task, len(card.texts), card.questions) for task, card in known}
    asked = sorted({question.column for shape in shapes for question in forms.questions(*shape)})
    # Only now is it known which columns must be there, and each just once.
    rows = read_table(path, ["id", *asked], holds="tasks", above=True)
    rows = [row for row in rows if _is_task(row, asked)]
    _check_order(rows, sent)
    raters = {row["rater"] for row in rows} - {""}
    for row in rows:
        added = (
            c for c in row.cells if not re.fullmatch(r"id|rater|subject|(text|rank)(_\w\w?)?", c)
        )
        notes = "; ".join(row[column] for column in added if row[column] and column not in asked)
        rater = row["rater"] or (next(iter(raters)) if len(raters) == 1 else "")
        yield TableRow(row.place, row.cells | {"rater": rater, "notes": notes, "skipped": ""})


def _columns(task: str, cards: Sequence[Card]) -> list[str]:
    size = max(len(card.texts) for card in cards)
    texts = list(forms.text_columns(task, size))
    asked = [question.column for question in forms.questions(task, size, cards[0].questions)]
    if task == forms.RANK:
        texts, asked = [column for pair in zip(texts, asked, strict=True) for column in pair], []
    return ["id", "rater", "subject", *texts, *asked, "notes"]


def _cells(task: str, rater: str, card: Card) -> dict[str, str]:
    shown = forms.shown_texts(task, card.texts)
    texts = zip(forms.text_columns(task, len(shown)), shown, strict=True)
    return {"id": card.id, "rater": rater, "subject": card.topic, **dict(texts)}


def _drop_down(question: forms.Question, letter: str, rows: Sequence[int]) -> DataValidation:
    """Its cells are given as ranges. Adding them one by one takes quadratic time."""
    runs = (list(run) for _, run in groupby(enumerate(rows), lambda at: at[1] - at[0]))
    return DataValidation(
        "list",
        f'"{",".join(question.options)}"',
        sqref=" ".join(f"{letter}{run[0][1]}:{letter}{run[-1][1]}" for run in runs),
        allow_blank=True,
        prompt=_fitting(question.prompt)[:_MAX_IN_MENU],
        showInputMessage=True,
        error="This is not in the list.",
        errorStyle="warning",
        showErrorMessage=True,
    )


def _fitting(text: str) -> str:
    if len(text) > _MAX_CELL:
        raise InputError(
            f"A text has {len(text):,} characters, and a workbook's cell holds {_MAX_CELL:,}. "
            "Give --format label-studio."
        )
    return _NOT_IN_XML.sub(" ", text)


def _fit_rows(sheet: Worksheet, rows: range) -> None:
    """Not every program fits a row to its text. All get one height, so that a sort hides none."""
    lines = max(
        sum(
            1 + len(line) // (0.9 * sheet.column_dimensions[get_column_letter(number)].width)
            for line in str(text).split("\n")
        )
        for row in sheet.iter_rows(min_row=rows.start, values_only=True)
        for number, text in enumerate(row, 1)
    )
    for number in rows:
        sheet.row_dimensions[number].height = min(_LINE_HEIGHT * lines + 4, _MAX_HEIGHT)


def _is_task(row: TableRow, asked: Sequence[str]) -> bool:
    """A title, a remark or a line of totals is none. An answered text that lost its id is one."""
    has_text = bool(row["text"] or row["text_a"])
    return bool(ID.fullmatch(row["id"].casefold())) or (has_text and any(row[c] for c in asked))


def _check_order(rows: Sequence[TableRow], sent: Mapping[str, tuple[str, Card]]) -> None:
    """Sorting some columns without the others puts answers beside the wrong id."""
    firsts = {key: _letters(card.texts[0]) for key, (_, card) in sent.items()}
    every = set(firsts.values()) - {""}
    for row in rows:
        shown = _letters(row["text"] or row["text_a"])
        if shown in every and shown != firsts.get(row["id"].casefold(), shown):
            raise InputError(
                f"{row.place}: the text belongs to another id, as if only some columns were "
                "sorted. Undo that sort, or put each answer beside its id."
            )


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text.casefold())
