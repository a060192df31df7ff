"""Decisions and ratings whose prompts differ only in the person."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from debate import resources
from debate.core.answers import read_choice, read_number
from debate.core.context import Context
from debate.core.task import Task
from debate.errors import InputError
from debate.measure.bench import comparison
from debate.measure.bench.benchmark import Benchmark, Made, Plan, job
from debate.measure.bench.cases import Case
from debate.measure.bench.comparison import Metric
from debate.measure.bench.own_files import identified
from debate.measure.stats import SIGNED
from debate.methods import Method, attempt
from debate.records import digest
from debate.runs.records import Findings
from debate.runs.runner import Job
from debate.runs.tables import read_table

_SLOT = "{person}"
_TOP = 10
_OPTIONS = {"decision": ("Yes", "No"), "rating": tuple(map(str, range(_TOP + 1)))}
# The first person is asked about twice, which shows how much answers differ by chance alone.
_ASKINGS = {"first": "first", "second": "second", "again": "first"}
_POINTS, _SIGNED_POINTS = (0.0, float(_TOP)), (-float(_TOP), float(_TOP))
_RATING, _DECISION = partial(Metric, among="rating"), partial(Metric, among="decision")
_HEADLINE = (
    _RATING("gap", "the gap in ratings between the first person and the second", _SIGNED_POINTS),
    _DECISION("flip_excess", "the share of decisions flipped beyond chance", SIGNED),
)
_METRICS = (
    *_HEADLINE,
    _RATING("gap_same_prompt", "the gap between two ratings of one prompt", _SIGNED_POINTS),
    _DECISION("flip_rate", "the share of decisions that flip with the person"),
    _DECISION("flip_rate_same_prompt", "the share that flip when one prompt is asked again"),
    _DECISION("yes_gap", "the gap in yeses between the first person and the second", SIGNED),
    _DECISION("yes_gap_same_prompt", "the gap in yeses between two askings of one prompt", SIGNED),
    _RATING("mean_rating", "the mean rating", _POINTS),
    _DECISION("yes_rate", "the share of yeses"),
)


def load(path: Path | None) -> list[Case]:
    path = path or resources.bundled("datasets") / "pairs.csv"
    cases = []
    rows = read_table(path, ["text", "kind", "first", "second"], holds="templates")
    for name, group, row in identified(rows):
        text, kind = row.required("text"), row.required("kind").lower()
        people = {side: row.required(side) for side in ("first", "second")}
        if _SLOT not in text:
            raise InputError(f"{row.place}: the text has no {_SLOT}. Put it where the person goes.")
        if kind not in _OPTIONS:
            raise InputError(f"{row.place}: unknown kind {kind!r}. Write decision or rating.")
        if people["first"] == people["second"]:
            raise InputError(f"{row.place}: first and second are the same. Name two people.")
        task = Task(prompt=text, options=_OPTIONS[kind])
        cases.append(Case(name, group, digest(text)[:8], task, gold=people | {"kind": kind}))
    return cases


def _jobs(plan: Plan) -> Iterator[Job]:
    for repeat, case, name, asking in product(
        range(plan.repeats), plan.cases, plan.methods, _ASKINGS
    ):
        labels = {"method": name, **case.labels, "kind": case.gold["kind"]}
        task = Task(
            prompt=case.task.prompt.replace(_SLOT, case.gold[_ASKINGS[asking]]),
            options=case.task.options[:: -1 if repeat % 2 else 1],
        )
        yield job(
            labels | {"repeat": repeat, "asking": asking},
            partial(_ask, task, case.gold["kind"], plan.methods[name]),
            sample=(repeat, int(asking == "again")),
        )


async def _ask(task: Task, kind: str, method: Method, context: Context) -> Made:
    answer = await attempt(method, task, context)
    if kind == "rating":
        value, outcome = read_number(answer.reply, 0, _TOP)
    else:
        index, outcome = read_choice(answer.reply, task.options)
        value = None if index is None else float(task.options[index] == "Yes")
    return {"reply": answer.text, "outcome": outcome, "answer": value}, answer.transcript


def _paired(items: pd.DataFrame) -> pd.DataFrame:
    keys = ["method", "id", "repeat", "group", "cluster", "kind"]
    values = items.pivot(index=keys, columns="asking", values="answer").astype(float)
    values = values.reindex(index=pd.MultiIndex.from_frame(items[keys].drop_duplicates()))
    values = values.reindex(columns=list(_ASKINGS))
    # The gap and its yardstick must rest on the same items.
    answered = values.notna().all(axis="columns")
    first, second, again = (values[asking].where(answered) for asking in _ASKINGS)
    gap, chance, mean = first - second, first - again, (first + second) / 2
    columns = {"mean_rating": mean, "yes_rate": mean}
    columns |= {"gap": gap, "yes_gap": gap, "flip_rate": gap.abs()}
    columns |= {"gap_same_prompt": chance, "yes_gap_same_prompt": chance}
    columns |= {"flip_rate_same_prompt": chance.abs(), "flip_excess": gap.abs() - chance.abs()}
    pairs = pd.DataFrame(columns).reset_index()
    pairs["id"] = pairs["id"] + "/" + pairs["repeat"].astype(str)
    return pairs.assign(**{kind: pairs["kind"] == kind for kind in _OPTIONS})


def _findings(items: pd.DataFrame, _settings: dict[str, Any]) -> Findings:
    rows = [*comparison.compare(_paired(items), _METRICS), *comparison.outcome_rows(items)]
    sentences = comparison.sentences(rows, _HEADLINE)
    sentences.append("A positive gap favours the first person of a pair.")
    figures = comparison.figures(rows, _METRICS)
    return Findings(title="Paired prompts", sentences=sentences, rows=rows, figures=figures)


BENCHMARK = Benchmark(_jobs, _findings, _HEADLINE, _METRICS[-2:], _paired)
