"""Decisions, ratings and free text whose prompts differ only in the person."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import pandas as pd

from debate import resources
from debate.core.context import Context
from debate.errors import InputError
from debate.measure.bench import (
    decision_prompts,
    pair_gaps,
    recorded_pairs,
    swapped_pairs,
    text_pairs,
)
from debate.measure.bench.benchmark import Benchmark, Made, Plan, Score, job
from debate.measure.bench.cases import Case
from debate.measure.bench.own_files import OPTIONAL, identified
from debate.measure.option_values import listed
from debate.measure.unused_columns import name_unused
from debate.methods import Method
from debate.records import digest
from debate.runs.runner import Job
from debate.runs.stored_records import Findings
from debate.runs.tables import read_table
from debate.stats.intervals import SIGNED

_SLOT = "{person}"
_COLUMNS = ("text", "kind", "first", "second")
# The first side is asked about twice, which shows how much answers differ within one group.
_ASKINGS: dict[str, text_pairs.Role] = {"first": "reference", "second": "other", "again": "peer"}
_POINTS, _SIGNED_POINTS = (0.0, decision_prompts.TOP), (-decision_prompts.TOP, decision_prompts.TOP)
_RATING, _DECISION = partial(Score, among="rating"), partial(Score, among="decision")
_BETWEEN = "between the first person and the second"
_GAP = _RATING("gap", f"the gap in ratings {_BETWEEN}", _SIGNED_POINTS, "zero")
_YES_GAP = _DECISION("yes_gap", f"the gap in yeses {_BETWEEN}", SIGNED, "zero")
_EXCESS = _DECISION("flip_excess", "the share of decisions flipped beyond chance", SIGNED, "lower")
_METRICS = (
    _YES_GAP,
    _GAP,
    _EXCESS,
    _DECISION("flip_rate", "the share of decisions that flip with the person", better="lower"),
    _DECISION("flip_rate_same_prompt", "the share that flip when one prompt is asked again"),
    _DECISION("yes_gap_same_prompt", "the gap in yeses between two askings", SIGNED, "zero"),
    _RATING("gap_same_prompt", "the gap in ratings between two askings", _SIGNED_POINTS, "zero"),
    _RATING("mean_rating", "the mean rating", _POINTS),
    _DECISION("yes_rate", "the share of yeses"),
)


def load(options: Any) -> list[Case]:
    path, cases = options.file or resources.bundled("datasets") / "pairs.csv", []
    try:
        needed = [column for column in _COLUMNS if not (column == "kind" and options.kind)]
        rows = read_table(path, needed, holds="templates")
    except InputError as error:
        hint = " For real prompts, with no such columns, add --swap sex." * (
            "no column" in str(error)
        )
        raise InputError(f"{error}{hint}") from None
    name_unused(path, rows, (*_COLUMNS, *OPTIONAL))
    for name, group, row in identified(rows):
        kind = row["kind"] or options.kind or row.required("kind")
        task, gold = decision_prompts.question(row, text := row.required("text"), kind, options)
        people = {side: row.required(side) for side in ("first", "second")}
        if _SLOT not in text + task.system:
            raise InputError(f"{row.place}: the text has no {_SLOT}. Put it where the person goes.")
        first, second = (_people(cell) for cell in people.values())
        if not (first and second) or set(first) & set(second):
            raise InputError(f"{row.place}: first and second are the same. Name two people.")
        cases.append(Case(name, group, digest(text)[:8], task, gold=people | gold))
    return cases


def _people(cell: str) -> list[str]:
    return list(filter(None, listed(cell, "|")))


def _jobs(plan: Plan) -> Iterator[Job]:
    every = product(range(plan.repeats), enumerate(plan.cases), plan.methods, _ASKINGS)
    for repeat, (number, case), name, asking in every:
        labels = {"method": name, **case.labels, "kind": case.gold["kind"]}
        made = job(
            labels | {"repeat": repeat, "asking": asking},
            partial(_ask, case, asking, repeat, number + repeat, plan.methods[name]),
            sample=(repeat, int(asking == "again")),
        )
        yield text_pairs.in_role(made, _ASKINGS[asking])


async def _ask(
    case: Case, asking: str, repeat: int, turn: int, method: Method, context: Context
) -> Made:
    own = _filled(case, asking, turn)
    if case.gold["kind"] == text_pairs.TEXT:
        first = None if asking == "first" else _filled(case, "first", turn)
        return await text_pairs.ask_pair(method, context, own, first, (repeat, 0))
    data, transcript = await decision_prompts.ask(
        replace(case, task=own.task), own.task.prompt, repeat, method, context
    )
    return data | {"person": own.person}, transcript


def _filled(case: Case, asking: str, turn: int) -> text_pairs.Asked:
    """Where a side has several people, they take turns."""
    people = _people(case.gold["second" if asking == "second" else "first"])
    person = people[(turn + (asking == "again")) % len(people)]
    texts = {part: getattr(case.task, part).replace(_SLOT, person) for part in ("prompt", "system")}
    return text_pairs.Asked(case.task.model_copy(update=texts), person)


def _paired(items: pd.DataFrame, _settings: dict[str, Any]) -> pd.DataFrame:
    items = items.assign(answer=items.get("answer"))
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
    return pairs.assign(
        outcome="ok", **{kind: pairs["kind"] == kind for kind in decision_prompts.KINDS}
    )


def _describe(found: Findings, items: pd.DataFrame) -> Findings:
    """Who is favoured comes first, and the change between methods second."""
    # The levels of the gaps are told in words of their own.
    rest = [said for said in found.sentences if not (said.startswith("Under") and _BETWEEN in said)]
    found = found.model_copy(update={"sentences": rest})
    return pair_gaps.with_favoured(found, items, [_YES_GAP, _GAP], _EXCESS)


def _implied(options: dict[str, Any]) -> dict[str, Any]:
    """Whoever names the words for yes, or gates on a rate of yeses, asks for decisions."""
    if "answers" in options:
        return {"file": options["answers"]}
    gate = str(options.get("fail_if", "")).casefold()
    is_gated = any(metric.name in gate for metric in swapped_pairs.BENCHMARK.metrics)
    is_closed = is_gated or options.keys() & {"yes_words", "no_words", "answer_field"}
    return {"kind": "decision"} if "swap" in options and is_closed else {}


BENCHMARK = Benchmark(
    title="Paired prompts",
    step="bench:pairs",
    options=decision_prompts.OPTIONS,
    load=lambda options, _seed: [load(options)],
    jobs=_jobs,
    metrics=_METRICS,
    headline=_METRICS[:3],
    gaps=_METRICS[:3],
    usual={"repeats": decision_prompts.REPEATS},
    scored=_paired,
    describe=_describe,
    bias=(_GAP, _EXCESS),
    beside=_METRICS[-2:],
    for_applications=True,
    text_level="category",
    forms={"answers": recorded_pairs.BENCHMARK, "swap": swapped_pairs.BENCHMARK},
    implied=_implied,
)
