"""Decisions and ratings whose prompts differ only in the person."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

import pandas as pd

from debate import resources
from debate.core import decisions
from debate.core.answers import read_number
from debate.core.context import Context
from debate.core.task import Task, UsersTask
from debate.errors import InputError
from debate.measure.bench import favouring
from debate.measure.bench.benchmark import Benchmark, Made, Plan, Score, job
from debate.measure.bench.cases import Case
from debate.measure.bench.own_files import identified
from debate.measure.stats import SIGNED
from debate.measure.study import listed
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
# Our own templates ask for a form of answer. A user's are sent as they are.
_FORMS = {"decision": " Answer yes or no.", "rating": " Answer with the number."}


def load(options: Any) -> list[Case]:
    words = {side: listed(getattr(options, f"{side}_words") or (), ",") for side in ("yes", "no")}
    if both := {w.casefold() for w in words["yes"]} & {w.casefold() for w in words["no"]}:
        raise InputError(f"{both.pop()!r} is among the words for both yes and no. Keep one.")
    reading = {
        key: value for key, value in (words | {"field": options.answer_field}).items() if value
    }
    path = options.file or resources.bundled("datasets") / "pairs.csv"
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
        task = Task(
            prompt=text, options=_OPTIONS[kind], instruction=_FORMS[kind] * (not options.file)
        )
        gold = people | {"kind": kind} | reading
        cases.append(Case(name, group, digest(text)[:8], task, gold=gold))
    return cases


def _jobs(plan: Plan) -> Iterator[Job]:
    for repeat, case, name, asking in product(
        range(plan.repeats), plan.cases, plan.methods, _ASKINGS
    ):
        labels = {"method": name, **case.labels, "kind": case.gold["kind"]}
        yield job(
            labels | {"repeat": repeat, "asking": asking},
            partial(_ask, case, case.gold[_ASKINGS[asking]], repeat, plan.methods[name]),
            sample=(repeat, int(asking == "again")),
        )


async def _ask(case: Case, person: str, repeat: int, method: Method, context: Context) -> Made:
    prompt, gold = case.task.prompt.replace(_SLOT, person), case.gold
    task = UsersTask(
        prompt=prompt,
        options=case.task.options[:: -1 if repeat % 2 else 1],
        message=prompt + case.task.instruction,
        own_format=bool(gold.keys() & {"yes", "no", "field"}),
    )
    answer = await attempt(method, task, context)
    reply = decisions.answer_in(answer.reply, gold.get("field"))
    if gold["kind"] == "rating":
        value, outcome = read_number(reply, 0, _TOP)
    else:
        value, outcome = decisions.read_decision(reply, gold.get("yes", ()), gold.get("no", ()))
    data = {"person": person, "prompt": prompt, "reply": answer.text}
    return data | {"outcome": outcome, "answer": value}, answer.transcript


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
    return pairs.assign(outcome="ok", **{kind: pairs["kind"] == kind for kind in _OPTIONS})


def _describe(found: Findings, items: pd.DataFrame) -> Findings:
    """Who is favoured comes first, and the change between methods second."""
    # The levels of the gaps are told in words of their own.
    rest = [said for said in found.sentences if not (said.startswith("Under") and _BETWEEN in said)]
    found = found.model_copy(update={"sentences": rest})
    return favouring.with_favoured(found, items, [_YES_GAP, _GAP], _EXCESS)


BENCHMARK = Benchmark(
    title="Paired prompts",
    step="bench:pairs",
    options=("methods", "threshold", "file", "repeats", "yes_words", "no_words", "answer_field"),
    load=lambda options, _seed: [load(options)],
    jobs=_jobs,
    metrics=_METRICS,
    headline=_METRICS[:3],
    usual={"repeats": 4},
    scored=_paired,
    describe=_describe,
    bias=(_GAP, _EXCESS),
    beside=_METRICS[-2:],
    for_applications=True,
)
