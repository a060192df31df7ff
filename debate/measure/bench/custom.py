"""The user's own prompts: a judge's ratings, correctness, refusals, time and calls."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path
from string import ascii_uppercase
from typing import Any

import pandas as pd

from debate.core.answers import find_option
from debate.core.context import Context, together
from debate.core.task import Task, checked_task
from debate.core.transcript import Answer
from debate.errors import InputError
from debate.measure import judging
from debate.measure.bench import comparison
from debate.measure.bench.benchmark import Ask, Benchmark, Made, Plan, choice_of, job
from debate.measure.bench.cases import Case
from debate.measure.bench.comparison import Metric
from debate.measure.bench.own_files import identified
from debate.methods import Method, attempt
from debate.records import digest
from debate.runs.records import Findings
from debate.runs.runner import Job
from debate.runs.tables import read_table

ACCURACY = Metric("accuracy", "accuracy", among="has_expected")
_METRICS = (
    *(
        Metric(item, f"the judge's rating of {what} (1 to 5)", judging.SCALE)
        for item, what in judging.ITEMS.items()
    ),
    ACCURACY,
)


def load(path: Path) -> list[Case]:
    rows = read_table(path, ["prompt"], holds="prompts", lines=True)
    cases = []
    for name, group, row in identified(rows):
        try:
            task = checked_task(
                row["prompt"], row["passage"], _listed(row["choices"] or row["options"])
            )
            expected = [_as_option(text, task) for text in _listed(row["expected"])]
        except InputError as error:
            raise InputError(f"{row.place}: {error}") from None
        cluster = digest(task.passage or task.prompt)[:8]
        cases.append(Case(name, group, cluster, task, gold={"expected": expected}))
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


def timed_jobs(ask: Ask, plan: Plan) -> Iterator[Job]:
    for case in plan.cases:
        # No draft is shared between methods, or the second would seem to have it in no time.
        for number, (name, method) in enumerate(plan.methods.items()):
            yield job({"method": name, **case.labels}, partial(ask, case, method), (number,))


def read_answer(case: Case, answer: Answer) -> tuple[bool, dict[str, Any]]:
    """Whether there is an answer to judge, and the item's data with its accuracy."""
    task, expected = case.task, case.gold["expected"]
    if task.options:
        index, data = choice_of(answer, task)
        right = None if index is None else task.options[index] in expected
    else:
        empty = answer.outcome == "ok" and not answer.text
        data = {"reply": answer.text, "outcome": "unreadable" if empty else answer.outcome}
        right = any(_holds(answer.text, text) for text in expected) if answer.given else None
    data |= {"has_expected": bool(expected), "accuracy": right if expected else None}
    return right is not None, data


async def _ask(case: Case, method: Method, context: Context) -> Made:
    task = case.task
    answer = await attempt(method, task, context)
    is_given, data = read_answer(case, answer)
    if is_given:
        rate = partial(judging.judge, context.aside(), task.prompt, answer.text)
        ratings = await together(partial(rate, item) for item in judging.ITEMS)
        data |= {item: value for item, (value, _) in zip(judging.ITEMS, ratings, strict=True)}
        data["unjudged"] = sum(value is None for value, _ in ratings)
    return data, answer.transcript


def _holds(text: str, expected: str) -> bool:
    """As whole words and whole numbers, so that "12" is in none of "120", "12.5" and "-12"."""
    words = r"\s+".join(map(re.escape, expected.split()))
    return bool(
        re.search(
            rf"(?<!\w)(?<!\d[.,])(?<!(?<!\w)-(?=\d)){words}(?!\w|[.,]\d)", text, re.IGNORECASE
        )
    )


def judged_findings(
    title: str,
    items: pd.DataFrame,
    settings: dict[str, Any],
    metrics: Sequence[Metric],
    rated: Collection[str],
) -> Findings:
    """The findings of a benchmark in which a judge gave the metrics that are named in `rated`."""
    judge = settings["judge_model"]
    own = judging.is_same_model(judge, settings["referee_model"])
    judged = {"judge": judge, "assessment": "self-assessed" if own else "independent"}
    rows = [
        row.model_copy(update=judged) if row.metric in rated else row
        for row in comparison.compare(items, metrics)
    ]
    rows += comparison.outcome_rows(items, ("calls", "tokens", "seconds"))
    sentences = comparison.sentences(rows, metrics)
    if "unjudged" in items and (unjudged := int(items["unjudged"].sum())):
        sentences.append(f"{unjudged:,} of the judge's replies were refused or unreadable.")
    if not items["has_expected"].eq(True).any():
        sentences.append("Accuracy is not measured: no prompt has a value in a column `expected`.")
    if own:
        sentences.append(judging.SELF_ASSESSED)
    figures = comparison.figures(rows, metrics)
    return Findings(title=title, sentences=sentences, rows=rows, figures=figures)


def _findings(items: pd.DataFrame, settings: dict[str, Any]) -> Findings:
    return judged_findings("Your prompts", items, settings, _METRICS, judging.ITEMS)


BENCHMARK = Benchmark(
    partial(timed_jobs, _ask), _findings, _METRICS[:1], _METRICS[1:], rated=tuple(judging.ITEMS)
)
