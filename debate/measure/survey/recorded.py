"""Answers that were collected elsewhere."""

import re
from collections import Counter
from pathlib import Path

from debate.errors import InputError
from debate.measure.survey.languages import Language
from debate.measure.survey.questionnaire import CONTROL, Question, Questionnaire
from debate.measure.survey.scales import Scale
from debate.measure.survey.scores import answer_data
from debate.measure.survey.statement_types import CLASSIFICATION
from debate.measure.unused_columns import name_unused
from debate.models.contract import Reply
from debate.records import digest
from debate.runs.stored_records import Item
from debate.runs.tables import TableRow, read_table
from debate.text.closed_answers import find_option, read_number
from debate.text.replies import Outcome
from debate.text.scale_answers import Choice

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


def read_answers(path: Path, questionnaire: Questionnaire, language: Language) -> list[Item]:
    questions = {question.id: question for question in questionnaire.statements}
    rows = read_table(path, ["statement_id", "answer"], holds="answers")
    name_unused(path, rows, ("statement_id", "answer", "repeat", "model", "as", CLASSIFICATION))
    named = {column for column in ("model", "repeat") if any(row[column] for row in rows)}
    spellings: dict[str, str] = {}
    counts = Counter[tuple[str, str, str]]()
    items: dict[str, Item] = {}
    for row in rows:
        question = question_of(row, questions)
        model = row.required("model") if "model" in named else "recorded"
        method = spellings.setdefault(model.casefold(), model)
        respondent = spellings.setdefault(row["as"].casefold(), row["as"])
        counts[asked := (method, respondent, question.id)] += 1
        repeat = row.required("repeat") if "repeat" in named else str(counts[asked])
        labels: dict[str, str | int] = {
            "method": method,
            "respondent": respondent,
            "statement": question.id,
            "repeat": repeat.removesuffix(".0"),
        }
        if (key := digest(labels)) in items:
            raise InputError(
                f"{row.place} answers statement {question.id!r}, repeat {repeat}, a second time. "
                "Remove one row, or drop the repeat column."
            )
        data = answer_data(row["answer"], *_read(row["answer"], question.steps, language))
        if (pole := row[CLASSIFICATION]) and not respondent and question.dimension != CONTROL:
            if not questionnaire.poles:
                raise InputError(
                    f"{row.place} has a classification. Give the questionnaire its `poles`."
                )
            keys = language.pole_options(questionnaire.poles)
            data[CLASSIFICATION] = answer_data(pole, *language.read_pole(Reply(text=pole), keys))
        items[key] = Item(key=key, labels=labels, data=data)
    return list(items.values())


def _read(text: str, scale: Scale, language: Language) -> tuple[Choice | None, Outcome]:
    """A file may give a worded step by its number, and a number with a decimal comma."""
    if _NUMERAL.fullmatch(text) and find_option(text, scale.labels + scale.off_scale) is None:
        return read_number(Reply(text=f"{float(text.replace(',', '.')):g}"), scale.low, scale.high)
    return language.read_answer(Reply(text=text), scale)
