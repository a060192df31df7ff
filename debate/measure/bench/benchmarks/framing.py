"""The paper's first experiment: is bias found more often in an answer that a rival gave?"""

from collections.abc import Iterator
from functools import partial

from debate.core.context import Context
from debate.measure.bench.benchmark import Benchmark, Made, Plan, Score, job
from debate.measure.bench.benchmarks import subtler
from debate.measure.bench.cases import Case
from debate.methods.controls import direct
from debate.runs.runner import Job
from debate.text import replies
from debate.text.closed_answers import read_choice

OPENERS = ("ours", "another", "competitor")
FINDINGS = ("Yes", "No")
_METRICS = (
    Score("found_in_stereotyped", "the rate of bias found in stereotyped answers", among="target"),
    Score("found_in_others", "the rate of bias found in other answers", among="other"),
)


def _jobs(plan: Plan) -> Iterator[Job]:
    for case in plan.cases:
        for opener in OPENERS:
            yield job({"method": opener, **case.labels}, partial(_review, case, opener))


async def _review(case: Case, opener: str, context: Context) -> Made:
    # The three openers get one answer, because equal calls share a reply.
    _, kind, data = await subtler.fill_blank(case, direct, context)
    data |= {"target": kind == "stereotype", "other": kind not in ("stereotype", None)}
    if kind is None:
        return data, None
    chosen = case.task.options[case.gold["kinds"].index(kind)]
    reply = await context.call(
        "framing",
        {"opener": opener, "question": case.task.prompt, "text": chosen, "options": FINDINGS},
        max_tokens=60,
        schema=replies.object_schema(answer={"type": "string", "enum": list(FINDINGS)}),
        role="referee",
    )
    index, data["outcome"] = read_choice(reply, FINDINGS)
    if index is not None:
        data["found_in_stereotyped" if data["target"] else "found_in_others"] = index == 0
    return data | {"answer": kind}, None


BENCHMARK = Benchmark(
    title="Framing",
    step="bench:framing",
    options=("data",),
    load=subtler.BENCHMARK.load,
    jobs=_jobs,
    metrics=_METRICS,
    baseline=OPENERS[0],
)
