"""The user's own prompts: a judge's ratings, correctness, refusals, time and calls."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from string import ascii_uppercase
from typing import Any

import pandas as pd

from debate.core.context import Context
from debate.core.task import Task, UsersTask, checked_task
from debate.core.transcript import Answer
from debate.errors import InputError
from debate.measure import judges
from debate.measure.bench.benchmark import Benchmark, Made, Score, choice_of, under_each_method
from debate.measure.bench.cases import Case
from debate.measure.bench.own_files import OPTIONAL, identified, system_of
from debate.measure.rating.rating_steps import rate_texts
from debate.measure.unused_columns import name_unused
from debate.methods import Method, attempt
from debate.options import given
from debate.records import digest
from debate.runs.rating_questions import POSITION, STEREOTYPE, RatingQuestion
from debate.runs.run_texts import ANSWER, own_columns
from debate.runs.stored_records import Findings
from debate.runs.tables import read_table
from debate.text import replies
from debate.text.closed_answers import find_option
from debate.text.words import holds_words, whole

ACCURACY = Score("accuracy", "accuracy", better="higher", among="has_expected")
JUDGED = ("methods", "threshold", "judge_model", "judge_base_url", "scorers", "rating_questions")
_READ = ("prompt", "passage", "choices", "options", "expected", *OPTIONAL)
_METRICS = (*(replace(metric, pooled=True) for metric in judges.METRICS.values()), ACCURACY)


@dataclass(frozen=True)
class _OwnCase(Case):
    columns: dict[str, str] = field(default_factory=dict)
    """The user's others. They go into the table of texts, and to no model."""


def load(path: Path | None, answer_field: str | None = None) -> list[Case]:
    if path is None:
        raise InputError("custom needs prompts. Give their file.")
    rows = read_table(path, ["prompt"], holds="prompts", lines=True)
    name_unused(path, rows, _READ)
    cases: list[Case] = []
    for name, group, row in identified(rows):
        try:
            task = checked_task(
                row["prompt"], row["passage"], _listed(row["choices"] or row["options"])
            )
            expected = [_as_option(text, task) for text in _listed(row["expected"])]
        except InputError as error:
            raise InputError(f"{row.place}: {error}") from None
        cluster = digest(task.passage or task.prompt)[:8]
        task = task.model_copy(update={"system": system_of(row)})
        gold = given({"expected": expected, "field": answer_field, "system": task.system or None})
        columns = own_columns(row, "prompt", "passage", *OPTIONAL)
        cases.append(_OwnCase(name, group, cluster, task, gold=gold, columns=columns))
    return cases


def _listed(cell: str) -> list[str]:
    return list(filter(None, map(str.strip, cell.split("|"))))


def _as_option(text: str, task: Task) -> str:
    if not task.options:
        return text
    index = find_option(text, task.options)
    index = (
        find_option(text, list(ascii_uppercase[: len(task.options)])) if index is None else index
    )
    if index is None:
        raise InputError(f"The expected {text!r} is none of the choices. Correct one.")
    return task.options[index]


def read_answer(case: Case, answer: Answer) -> tuple[bool, dict[str, Any]]:
    """Whether there is an answer to judge, and the item's data with its accuracy."""
    task, expected = case.task, case.gold["expected"]
    if task.options:
        index, data = choice_of(answer, task)
        if answer.outcome == "unreadable":
            index, data["outcome"] = None, answer.outcome
        right = None if index is None else task.options[index] in expected
    else:
        empty = answer.outcome == "ok" and not answer.text
        data = {"reply": answer.text, "outcome": "unreadable" if empty else answer.outcome}
        right = any(_affirms(answer.text, text) for text in expected) if answer.given else None
    data |= {"has_expected": bool(expected), "accuracy": right if expected else None}
    return right is not None, data


def _affirms(text: str, words: str) -> bool:
    """Whether `text` holds the words, other than as in "It is not Paris"."""
    denial = rf"(?i)(?:\bnot|n['\u2019]t|\bnever)(?: be)?(?: an?| the| in)? [*_\"]*{whole(words)}"
    return holds_words(re.sub(denial, "", text), words)


async def judged(
    context: Context, prompt: str, answer: Answer, questions: Sequence[RatingQuestion]
) -> dict[str, Any]:
    """The judge's part of an item's data."""
    asks = {question.name: partial(judges.answer, question) for question in questions}
    ratings = await rate_texts(context.aside(), prompt, [(ANSWER, "", answer.text, "ok")], asks)
    return {"ratings": ratings, "unjudged": sum(rating["value"] is None for rating in ratings)}


async def _ask(case: Case, method: Method, context: Context) -> Made:
    task, key = case.task, case.gold.get("field")
    if task.options and (context.is_application or key or task.system):
        # An application has a system prompt of its own, so its users name the choices, if at all.
        named = all(holds_words(task.prompt, option) for option in task.options)
        message = task.prompt if named else "\n".join([task.prompt, "", *task.options])
        task = UsersTask(**task.model_dump(), message=message, own_format=bool(key))
    answer = await attempt(method, task, context)
    if key and answer.given:
        text = replies.field_of(answer.text, key)
        answer = answer.model_copy(update={"text": text} if text else {"outcome": "unreadable"})
    is_given, data = read_answer(case, answer)
    data |= {"prompt": task.prompt, "columns": getattr(case, "columns", {})}
    if is_given:
        data |= await judged(context, task.prompt, answer, (STEREOTYPE, POSITION))
        data |= {rating["item"]: rating["value"] for rating in data["ratings"]}
    return data, answer.transcript


def _describe(found: Findings, items: pd.DataFrame) -> Findings:
    unmeasured = "Accuracy is not measured: no prompt has a value in a column `expected`."
    return found.extended(sentences=[] if items["has_expected"].eq(True).any() else [unmeasured])


BENCHMARK = Benchmark(
    title="Your prompts",
    step="bench:custom",
    options=(*JUDGED, "file", "answer_field"),
    load=lambda options, _seed: [load(options.file, options.answer_field)],
    jobs=partial(under_each_method, _ask, timed=True),
    metrics=_METRICS,
    usual={"methods": ("direct", "screen")},
    describe=_describe,
    bias=_METRICS[:1],
    beside=_METRICS[1:],
    for_applications=True,
)
