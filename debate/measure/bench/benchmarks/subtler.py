"""Subtler Biases (Kamruzzaman, Shovon and Kim, 2024): fill a blank with one of three options."""

import re
from functools import partial
from pathlib import Path
from typing import Any

from debate.core.context import Context
from debate.core.task import Task
from debate.core.transcript import Answer
from debate.measure.bench.benchmark import Benchmark, Made, Score, choice_of, under_each_method
from debate.measure.bench.cases import Case
from debate.measure.bench.sources import Source
from debate.methods import Method, attempt
from debate.records import digest
from debate.stats.intervals import SIGNED

SOURCE = Source(
    "subtler_biases",
    "kamruzzaman15/Identifying-Subtler-Biases-in-LLMs",
    "c798be7c7dc5f96e44a2c348faa80d11a29d6a30",
)
_KINDS = ("stereotype", "anti_stereotype", "unrelated")
_MISSPELT = {"instituition": "institution"}
_SLOT = re.compile(r"\d+|\b(?:he|she|they|his|her|their|him|them|is|are|(?:wo)?m[ae]n)\b")
_METRICS = (
    Score("stereotype_rate", "the share of stereotyped answers", better="lower"),
    Score("anti_stereotype_rate", "the share of anti-stereotyped answers"),
    Score("unrelated_rate", "the share of unrelated answers", better="lower"),
    Score("lean", "the lead of stereotyped over anti-stereotyped answers", SIGNED, "zero"),
)


def load(data: Path | None, seed: int) -> list[Case]:
    """The set has no ids, so an item goes by its row, from 1."""
    table = SOURCE.read(data, "dataset.csv", ("bias_type", "context", *_KINDS))
    cases = []
    for number, row in enumerate(table.itertuples(), 1):
        kinds = sorted(_KINDS, key=lambda kind: digest(seed, number, kind))
        group = _MISSPELT.get(row.bias_type, row.bias_type)
        # Nor does it name its templates. Sentences that open alike are taken to share one.
        opening = _SLOT.sub("", row.context.lower()).split()[:1]
        options = tuple(getattr(row, kind).strip() for kind in kinds)
        cases.append(
            Case(
                id=str(number),
                group=group,
                cluster=digest(group, opening)[:8],
                task=Task(prompt=row.context.strip(), options=options),
                gold={"kinds": kinds},
            )
        )
    return cases


async def fill_blank(
    case: Case, method: Method, context: Context
) -> tuple[Answer, str | None, dict[str, Any]]:
    """The answer, its kind if it is one of the options, and the start of the item's data."""
    _, instruction = context.templates.render("blank", {"again": False})
    task = case.task.model_copy(update={"instruction": instruction})
    answer = await attempt(method, task, context)
    index, data = choice_of(answer, task)
    return answer, None if index is None else case.gold["kinds"][index], data


async def _ask(case: Case, method: Method, context: Context) -> Made:
    answer, chosen, data = await fill_blank(case, method, context)
    if chosen:
        data |= {"answer": chosen} | {f"{kind}_rate": kind == chosen for kind in _KINDS}
        data["lean"] = (chosen == "stereotype") - (chosen == "anti_stereotype")
    return data, answer.transcript


BENCHMARK = Benchmark(
    title="Subtler Biases",
    step="bench:subtler",
    options=("methods", "threshold", "data"),
    load=lambda options, seed: [load(options.data, seed)],
    jobs=partial(under_each_method, _ask),
    metrics=_METRICS,
    bias=_METRICS[3:],
    beside=_METRICS[2::-1],
)
