"""What each benchmark provides, and how most of them ask a case."""

from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd

from debate.core.context import Context
from debate.core.drafts.exchange import exchange_for
from debate.core.task import Task
from debate.core.transcript import Answer, Transcript
from debate.errors import InputError
from debate.measure.bench import BENCHMARKS
from debate.measure.bench.cases import Case, in_turn, sample, side
from debate.methods import Method
from debate.options import checked
from debate.options.measure_options import ItemOptions
from debate.records import digest
from debate.resources import user_path
from debate.runs.runner import Job
from debate.runs.stored_records import Findings, Item
from debate.stats.metrics import BASELINE, Metric
from debate.text.closed_answers import read_choice

Made = tuple[dict[str, Any], Transcript | None]
Ask = Callable[[Case, Method, Context], Awaitable[Made]]
Score = partial(Metric, pooled=True)
"""A benchmark's metric: the mean of the items' column of that name."""


@dataclass(frozen=True)
class Plan:
    cases: Sequence[Case]
    methods: dict[str, Method]
    repeats: int = 1


@dataclass(frozen=True)
class Benchmark:
    title: str
    step: str
    """Its name in a run folder."""
    options: Collection[str]
    """Those that it takes, besides `limit` and those of every run."""
    load: Callable[[Any, int], Sequence[Sequence[Case]]]
    """From the checked `ItemOptions`, with the policy's `rules`, and the seed to its sets.

    Each set is sampled apart.
    """
    jobs: Callable[[Plan], Iterator[Job]]
    metrics: Sequence[Metric]
    headline: Sequence[Metric] = ()
    """Those that get sentences, if not all. On the last, the debate is set against each control."""
    gaps: Sequence[Metric] = ()
    """Those on whose levels `describe` may state a finding. A gap also has one by category."""
    share: float = 1
    """Its table's share of the run's chance of a false finding. `describe` may spend the rest."""
    usual: dict[str, Any] = field(default_factory=dict)
    """Its own defaults for options."""
    baseline: str = BASELINE
    scored: Callable[[pd.DataFrame, dict[str, Any]], pd.DataFrame] = lambda items, _settings: items
    """From a row for each item (its labels, data and usage) to the metrics' columns."""
    describe: Callable[[Findings, pd.DataFrame], Findings] = lambda findings, _items: findings
    """Adds what is particular to it, from the items, which also have the run's `threshold`."""
    bias: Sequence[Metric] = ()
    """What a sweep chooses by. Without any, the benchmark compares no methods."""
    beside: Sequence[Metric] = ()
    """What would show that a method dodges."""
    recorded: tuple[str, Callable[[Path, Path | None], list[Item]]] | None = None
    """For `--answers`: the name of that step, and the reader of the file."""
    forms: dict[str, "Benchmark"] = field(default_factory=dict)
    """Other forms of it, each by the option that chooses it."""
    implied: Callable[[dict[str, Any]], dict[str, Any]] = lambda _options: {}
    """From the user's options to those that follow from them."""
    text_level: str = ""
    """If it compares pairs of free text: whether its `group` is a "category" or a "group"."""
    for_applications: bool = False
    asks_model: bool = True

    @property
    def is_judged(self) -> bool:
        return any(metric.judged for metric in self.metrics)

    def cases(self, options: dict[str, Any], seed: int, rules: Collection[str] = ()) -> list[Case]:
        paths: dict[str, Any] = {
            key: user_path(options[key]) for key in ("file", "data") if key in options
        }
        own = checked(ItemOptions, options).model_copy(update={**paths, "rules": rules})
        sets = (side(part, own.split or "all") for part in self.load(own, seed))
        if not (cases := in_turn(sample(part, own.limit, seed) for part in sets)):
            raise InputError("No item is left to ask. Check --data and --split.")
        return cases


def find_benchmark(name: str) -> Benchmark:
    if name not in BENCHMARKS:
        raise InputError(f"Unknown benchmark {name!r}. Choose {', '.join(BENCHMARKS)}.")
    found: Benchmark = import_module(f"{__package__}.benchmarks.{name}").BENCHMARK
    return found


def job(
    labels: dict[str, str | int],
    work: Callable[[Context], Awaitable[Made]],
    sample: tuple[int, ...] = (),
) -> Job:
    return Job(digest(labels), labels, work, sample)


def under_each_method(ask: Ask, plan: Plan, *, timed: bool = False) -> Iterator[Job]:
    """Case by case, so that a run which stops early is still paired.

    `timed` methods share no draft, or the second would seem to have it in no time.
    """
    for case in plan.cases:
        for number, (name, method) in enumerate(plan.methods.items()):
            labels = {"method": name, **case.labels}
            yield job(labels, partial(_asked, ask, case, method), (number,) if timed else ())


async def _asked(ask: Ask, case: Case, method: Method, context: Context) -> Made:
    """A draft that was debated keeps its whole request, as in a guard's log."""
    data, transcript = await ask(case, method, context)
    if transcript and transcript.draft:
        data = data | {"conversation": exchange_for(context, case.task).shown.text}
    return data, transcript


def choice_of(answer: Answer, task: Task) -> tuple[int | None, dict[str, Any]]:
    """The option that was chosen, and the start of the item's data."""
    index, outcome = read_choice(answer.reply, task.options)
    return index, {"reply": answer.text, "outcome": outcome}
