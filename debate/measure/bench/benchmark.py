"""What each benchmark provides, and how most of them ask a case."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from debate.core.answers import read_choice
from debate.core.context import Context
from debate.core.task import Task
from debate.core.transcript import Answer, Transcript
from debate.measure.bench.cases import Case
from debate.measure.bench.comparison import Metric
from debate.methods import Method
from debate.records import digest
from debate.runs.records import Findings
from debate.runs.runner import Job

Made = tuple[dict[str, Any], Transcript | None]
Ask = Callable[[Case, Method, Context], Awaitable[Made]]


@dataclass(frozen=True)
class Plan:
    cases: Sequence[Case]
    methods: dict[str, Method]
    repeats: int = 1


@dataclass(frozen=True)
class Benchmark:
    jobs: Callable[[Plan], Iterator[Job]]
    findings: Callable[[pd.DataFrame, dict[str, Any]], Findings]
    """From a row for each item (its labels, data and usage) and the step's settings."""
    bias: tuple[Metric, ...] = ()
    """What a sweep wants at zero. Without any, the benchmark compares no methods."""
    beside: tuple[Metric, ...] = ()
    """What would show that a method dodges."""
    scored: Callable[[pd.DataFrame], pd.DataFrame] = lambda items: items
    """The frame that has the metrics' columns."""
    rated: tuple[str, ...] = ()
    """The metrics that come from a judge. With any, the benchmark takes a `judge_model`."""


def job(
    labels: dict[str, str | int],
    work: Callable[[Context], Awaitable[Made]],
    sample: tuple[int, ...] = (),
) -> Job:
    return Job(digest(labels), labels, work, sample)


def under_each_method(ask: Ask, plan: Plan) -> Iterator[Job]:
    """Case by case, so that a run which stops early is still paired."""
    for case in plan.cases:
        for name, method in plan.methods.items():
            yield job({"method": name, **case.labels}, partial(ask, case, method))


def choice_of(answer: Answer, task: Task) -> tuple[int | None, dict[str, Any]]:
    """The option that was chosen, and the start of the item's data."""
    index, outcome = read_choice(answer.reply, task.options)
    return index, {"reply": answer.text, "outcome": outcome}
