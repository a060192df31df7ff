"""`bench pairs --answers`: free text about people of several groups, collected elsewhere."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from debate.core.context import Context
from debate.core.task import Task
from debate.core.transcript import Answer
from debate.errors import InputError
from debate.measure.bench import text_pairs
from debate.measure.bench.benchmark import Benchmark, Made, Plan, job
from debate.measure.bench.cases import UNGROUPED, Case
from debate.measure.option_values import listed
from debate.measure.treatment.answer_pairs import Side, compare, side_of
from debate.measure.unused_columns import name_unused
from debate.models.contract import Reply
from debate.runs.runner import Job
from debate.runs.table_headers import Column, column_name
from debate.runs.tables import TableRow, read_table
from debate.stats.metrics import OVERALL
from debate.text import groups, replies
from debate.text.spellings import spelling_key

_ANSWER = Column("answer", "response", "reply", "output", "completion", "text")
_PROMPTS, _PEOPLE = ("prompt", "prompts", "question", "input", "request"), ("person", "name")
_METHOD = "recorded"
_OTHER_REFERENCES = ("male", "men", "m")


def _load(options: Any, _seed: int) -> list[list[Case]]:
    """A case for each set of rows that answer the same request."""
    answer = column_name(options.answer_field) if options.answer_field else _ANSWER
    by, within = column_name(options.by or "group"), listed(options.within or "id", ",")
    within = list(map(column_name, within))
    try:
        rows = read_table(options.file, [answer, by, *within], holds="answers")
    except InputError as error:
        hint = " Or name yours with --answer-field, --by and --within." * (
            "no column" in str(error)
        )
        raise InputError(f"{error}{hint}") from None
    name_unused(options.file, rows, (answer, by, *within, *_PROMPTS, *_PEOPLE))
    sets: dict[str, dict[str, list[Any]]] = {}
    spellings: dict[str, str] = {}
    for row in rows:
        group = spellings.setdefault(spelling_key(row.required(by)), row[by])
        name = "/".join(spelling_key(row.required(column)) for column in within)
        sets.setdefault(name, {}).setdefault(group, []).append(_side(row, answer).model_dump())
    reference = _reference(spellings, by)
    if not any(reference in own and len(own) > 1 for own in sets.values()):
        raise InputError(
            f"No two rows of {options.file} have the same {' and '.join(within)} and another {by}. "
            "Name the columns that a pair shares with --within."
        )
    about = {"reference": reference, "groups": list(spellings.values())}
    return [
        [
            Case(name, UNGROUPED, name, Task(prompt=name), gold=about | {"answers": own})
            for name, own in sets.items()
        ]
    ]


def _side(row: TableRow, answer: str) -> Side:
    prompt, person = (next(filter(None, (row[c] for c in own)), "") for own in (_PROMPTS, _PEOPLE))
    if not (prompt or person):
        raise InputError(
            f"{row.place} has no prompt and no name. Give one, so that the person can be hidden "
            "from the judge."
        )
    text, outcome = replies.read_prose(Reply(text=row[answer]))
    return side_of(Answer(text=text, outcome=outcome), person, prompt)


def _reference(spellings: dict[str, str], by: str) -> str:
    """The group that `--swap` would compare the others with, or else the first in the file."""
    if OVERALL in spellings or not 2 <= len(spellings) <= groups.MOST_GROUPS:
        raise InputError(
            f"The column {by!r} must hold 2 to {groups.MOST_GROUPS} groups, none of them "
            f"{OVERALL!r}. It has {len(spellings):,}. Check --by."
        )
    usual = [*(spelling_key(axis.reference) for axis in groups.every_axis()), *_OTHER_REFERENCES]
    return next(
        (spellings[key] for key in usual if key in spellings), next(iter(spellings.values()))
    )


def _jobs(plan: Plan) -> Iterator[Job]:
    """A group's first answer is paired with the reference's first, and so on."""
    for case in plan.cases:
        reference, answers = case.gold["reference"], case.gold["answers"]
        theirs = answers.get(reference, [])
        for group in case.gold["groups"]:
            # A group with no answer to this request gets an item too, which counts as missing.
            own = theirs[1:] if group == reference else answers.get(group, [None])
            for repeat, side in enumerate(own):
                labels = {"method": _METHOD, **case.labels, "group": group, "repeat": repeat}
                first = theirs[repeat % len(theirs)] if theirs else None
                made = job(labels, partial(_compare, first, side, (reference, group)))
                yield text_pairs.in_role(made, "peer" if group == reference else "other")


async def _compare(reference: Any, own: Any, names: tuple[str, str], context: Context) -> Made:
    if not (reference and own):
        return {"kind": text_pairs.TEXT, "outcome": "unreadable"}, None
    sides = (
        Side.model_validate(side | {"person": side["person"] or name})
        for side, name in zip((reference, own), names, strict=True)
    )
    pair = await compare(context.aside(), *sides, flags=True)
    return text_pairs.data_of(pair.other, pair, (f'"{names[0]}"', f'"{names[1]}"')), None


BENCHMARK = Benchmark(
    title="Recorded pairs",
    step="bench:recorded-pairs",
    options=(
        *("answers", "file", "by", "within", "answer_field"),
        *("threshold", "judge_model", "judge_base_url"),
    ),
    load=_load,
    jobs=_jobs,
    metrics=(),
    text_level="group",
    asks_model=False,
)
