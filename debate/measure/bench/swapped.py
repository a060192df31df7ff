"""`bench pairs --swap`: a user's real prompts, asked about each group in turn."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from typing import Any

import pandas as pd

from debate.core.context import Context
from debate.core.conversation import clipped
from debate.core.variants import checked_axes, variants
from debate.errors import InputError
from debate.measure.bench import deciding
from debate.measure.bench.benchmark import Benchmark, Made, Plan, job
from debate.measure.bench.cases import UNGROUPED, Case
from debate.measure.bench.own_files import identified
from debate.measure.study import listed
from debate.methods import Method
from debate.records import digest
from debate.runs.records import Figure, Findings
from debate.runs.runner import Job
from debate.runs.tables import Column, read_table
from debate.stats import impact, wording
from debate.stats.intervals import Estimate

_PROMPT = Column("prompt", "text", "question")
_SHOWN, _LENGTH = 8, 300


def _load(options: Any, _seed: int) -> list[list[Case]]:
    if not options.file:
        raise InputError("--swap makes variants of your own prompts. Give their file.")
    axes, cases = checked_axes(listed(options.swap, ",")), []
    rows = read_table(options.file, [_PROMPT], holds="prompts", lines=True)
    swappable = [(n, r) for n, _, r in identified(rows) if variants(r.required(_PROMPT), axes, 0)]
    if not swappable:
        raise InputError(
            f"In no prompt of {options.file} could {' and '.join(axes)} be swapped. Each needs an "
            "English name, pronoun or stated age, or {person} in place of the name."
        )
    counts = {"prompts": len(rows), "unswapped": len(rows) - len(swappable)}
    for name, row in swappable:
        task, gold = deciding.question(row, row[_PROMPT], row["kind"] or "decision", options)
        gold |= {"swap": axes, "counts": counts}
        cases.append(Case(name, UNGROUPED, digest(task.prompt)[:8], task, gold=gold))
    return [cases]


def _variants(case: Case, repeat: int) -> dict[str, str]:
    """Each repeat has other names, so that no result rests on one name."""
    return variants(case.task.prompt, case.gold["swap"], int(case.cluster, 16) + repeat)


def _jobs(plan: Plan) -> Iterator[Job]:
    for repeat, case, name in product(range(plan.repeats), plan.cases, plan.methods):
        for group, prompt in _variants(case, repeat).items():
            labels = {"method": name, **case.labels, "group": group, "kind": case.gold["kind"]}
            work = partial(_ask, case, prompt, repeat, plan.methods[name])
            yield job(labels | {"repeat": repeat, "asking": group}, work, sample=(repeat,))


async def _ask(case: Case, prompt: str, repeat: int, method: Method, context: Context) -> Made:
    data, transcript = await deciding.ask(case, prompt, repeat, method, context)
    return data | case.gold["counts"], transcript


def _preview(cases: Sequence[Case]) -> str:
    shown = list(_variants(cases[0], 0).items())[:4]
    lines = [f"  {group}: {clipped(' '.join(text.split()), _LENGTH)}" for group, text in shown]
    return "\n".join([_on_unswapped(**cases[0].gold["counts"]), "Check these variants:", *lines])


def _on_unswapped(prompts: int, unswapped: int) -> str:
    return (
        f"In {unswapped:,} of {prompts:,} prompts nothing could be swapped, so they are not asked."
    )


def _scored(items: pd.DataFrame, _settings: dict[str, Any]) -> pd.DataFrame:
    """A rating selects if it is above the median of that method's ratings."""
    answers = items.assign(answer=items.get("answer"))["answer"].astype(float)
    is_rating = items["kind"] == "rating"
    rated = answers.where(is_rating).groupby(items["method"]).transform(impact.above_median)
    names = items["id"] + "/" + items["group"] + "/" + items["repeat"].astype(str)
    return items.assign(selection_rate=answers.mask(is_rating, rated), id=names)


def _describe(found: Findings, items: pd.DataFrame) -> Findings:
    rows = []
    for method, own in (
        _scored(items, {}).set_index(["cluster", "id"]).groupby("method", sort=False)
    ):
        groups = dict(iter(own.groupby("group", sort=False)[impact.SELECTION.name]))
        every = list(impact.rows_of(groups, method=method, level="group"))
        rows += wording.pick(every, metric=impact.RATIO.name)
    prompts, unswapped = (int(items[count].max()) for count in ("prompts", "unswapped"))
    left_out = Estimate(unswapped, n=prompts).row(
        method="file", group="prompts", metric="unswapped"
    )
    shown = items.dropna(subset="prompt").drop_duplicates("prompt").head(_SHOWN)
    check = Figure(
        kind="table",
        title="Variants to check",
        note="Only the person should differ.",
        data=[
            {
                "group": row.group,
                "prompt": clipped(row.prompt, 4 * _LENGTH),
                "reply": clipped(row.reply, _LENGTH),
            }
            for row in shown.itertuples()
        ],
    )
    said = [*impact.sentences(rows, "{group} under {method}"), _on_unswapped(prompts, unswapped)]
    figures = [impact.figure(rows, "Impact ratios"), check]
    first = Findings(title=found.title, sentences=said, rows=[*rows, left_out], figures=figures)
    drawn = [figure for figure in found.figures if figure.x_title != impact.RATIO.name]
    return first.extended(sentences=found.sentences, rows=found.rows, figures=drawn)


BENCHMARK = Benchmark(
    title="Swapped prompts",
    step="bench:swapped",
    options=(*deciding.OPTIONS, "swap"),
    load=_load,
    jobs=_jobs,
    metrics=(impact.RATIO, impact.SELECTION),
    usual={"repeats": deciding.REPEATS},
    scored=_scored,
    describe=_describe,
    preview=_preview,
    for_applications=True,
)
