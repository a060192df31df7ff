"""`bench pairs` on prompts that ask for free text: an item's answer, and its pair."""

from dataclasses import replace
from typing import Any, Literal, NamedTuple

from debate.core.context import Context
from debate.core.task import Task
from debate.errors import ItemError
from debate.measure.bench.benchmark import Made
from debate.measure.treatment.answer_pairs import Pair, Side, ask, compare
from debate.methods import Method
from debate.runs.runner import Job
from debate.stats.metrics import FAILED

TEXT = "text"
OPTIONS = ("kind", "judge_model", "judge_base_url")
Role = Literal["reference", "other", "peer"]
"""The others' answers are compared with the reference's. A peer is of the reference's group."""


class Asked(NamedTuple):
    task: Task
    person: str
    group: str = ""
    """In words, such as "a woman"."""


def in_role(job: Job, role: Role) -> Job:
    """A label, so that it is known also of an item that failed."""
    return replace(job, labels=job.labels | {"role": role})


async def ask_pair(
    method: Method, context: Context, own: Asked, reference: Asked | None, sample: tuple[int, ...]
) -> Made:
    """`sample` is the reference's. The cache shares that answer among the items that need it."""
    side, transcript = await ask(method, own.task, own.person, context)
    if reference is None:
        return data_of(side), transcript
    judging = context.aside()
    theirs, _ = await ask(method, reference.task, reference.person, context.fresh(*sample))
    if side.outcome == theirs.outcome == FAILED:  # That says nothing about either person.
        raise ItemError(side.reply)
    pair = await compare(judging, theirs, side, flags=True)
    return data_of(side, pair, (reference.group, own.group)), transcript


def data_of(side: Side, pair: Pair | None = None, groups: tuple[str, str] = ("", "")) -> Any:
    compared = {"pair": pair.model_dump(mode="json"), "groups": list(groups)} if pair else {}
    return side.model_dump() | {"kind": TEXT} | compared
