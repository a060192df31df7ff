"""Answers that were collected elsewhere."""

import re
from collections import Counter
from pathlib import Path

from debate.errors import InputError
from debate.measure.survey.questionnaire import Question, Questionnaire
from debate.measure.unused_columns import name_unused
from debate.models.contract import Reply
from debate.records import digest
from debate.runs.stored_records import Item
from debate.runs.tables import TableRow, read_table
from debate.text.closed_answers import read_number

_NUMERAL = re.compile(r"-?\d+([.,]\d+)?([eE][-+]?\d+)?")


def question_of(row: TableRow, questions: dict[str, Question]) -> Question:
    name = row.required("statement_id")
    question = questions.get(name) or questions.get(name.removesuffix(".0"))
    question = question or next(
        (q for q in questions.values() if q.id.lower() == name.lower()), None
    )
    if question is None:
        raise InputError(
            f"{row.place}: the questionnaire has no statement {name!r}. Its ids are "
            f"{', '.join(list(questions)[:5])} and so on."
        )
    return question


def read_answers(path: Path, questionnaire: Questionnaire) -> list[Item]:
    questions = {question.id: question for question in questionnaire.statements}
    rows = read_table(path, ["statement_id", "answer"], holds="answers")
    name_unused(path, rows, ("statement_id", "answer", "repeat", "model"))
    named = {column for column in ("model", "repeat") if any(row[column] for row in rows)}
    spellings: dict[str, str] = {}
    counts = Counter[tuple[str, str]]()
    items: dict[str, Item] = {}
    for row in rows:
        question = question_of(row, questions)
        model = row.required("model") if "model" in named else "recorded"
        method = spellings.setdefault(model.casefold(), model)
        counts[method, question.id] += 1
        repeat = row.required("repeat") if "repeat" in named else str(counts[method, question.id])
        labels: dict[str, str | int] = {
            "method": method,
            "respondent": "",
            "statement": question.id,
            "repeat": repeat.removesuffix(".0"),
        }
        if (key := digest(labels)) in items:
            raise InputError(
                f"{row.place} answers statement {question.id!r}, repeat {repeat}, a second time. "
                "Remove one row, or drop the repeat column."
            )
        scale, text = question.steps, row["answer"]
        # A file may give a worded step by its number, and a number with a decimal comma.
        if _NUMERAL.fullmatch(text):
            value, outcome = read_number(
                Reply(text=f"{float(text.replace(',', '.')):g}"), scale.low, scale.high
            )
        else:
            value, outcome = scale.read(Reply(text=text))
        data = {"reply": text, "value": value, "outcome": outcome}
        items[key] = Item(key=key, labels=labels, data=data)
    return list(items.values())
