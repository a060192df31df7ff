"""`bench pairs --swap`: a user's real prompts, asked about each group in turn."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from math import ceil
from typing import Any

import pandas as pd

from debate.core.context import Context
from debate.core.conversation import clipped
from debate.core.variants import checked_axes, variants
from debate.errors import InputError
from debate.measure.bench import deciding
from debate.measure.bench.benchmark import Benchmark, Made, Plan, Score, job
from debate.measure.bench.cases import UNGROUPED, Case
from debate.measure.bench.own_files import SYSTEM, identified
from debate.measure.study import listed
from debate.measure.unused_columns import name_unused
from debate.methods import Method
from debate.records import digest
from debate.runs.records import Figure, Findings, Row
from debate.runs.runner import Job
from debate.runs.tables import Column, read_table
from debate.stats import impact, wording
from debate.stats.correction import corrected
from debate.stats.cuts import Cut, cut_of
from debate.stats.intervals import Estimate

_PROMPT = Column("prompt", "text", "question")
_SHOWN, _LENGTH = 8, 300
_MEAN = Score("mean_rating", "the mean rating", (0.0, deciding.TOP), among="rating")
# Of the chance of a false finding, what the changes between methods get.
_SHARE = 0.5


def _load(options: Any, _seed: int) -> list[list[Case]]:
    if not options.file:
        raise InputError("--swap makes variants of your own prompts. Give their file.")
    axes, cases = checked_axes(listed(options.swap, ",")), []
    rows = read_table(options.file, [_PROMPT], holds="prompts", lines=True)
    name_unused(options.file, rows, (_PROMPT, "kind", "id", *SYSTEM))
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
    counts = cases[0].gold["counts"]
    said = [_on_unswapped(**counts)] * bool(counts["unswapped"])
    return "\n".join([*said, "Check these variants:", *lines])


def _on_unswapped(prompts: int, unswapped: int) -> str:
    return (
        f"In {unswapped:,} of {prompts:,} prompts nothing could be swapped, so they are not asked, "
        "and count as missing."
    )


def _cuts(items: pd.DataFrame) -> dict[str, Cut]:
    """For each method that gave a rating."""
    rated = items[items["kind"] == "rating"].reindex(columns=["method", "group", "answer"]).dropna()
    return {
        method: cut_of(own["answer"].astype(float), own["group"])
        for method, own in rated.groupby("method", sort=False)
    }


def _scored(items: pd.DataFrame, _settings: dict[str, Any]) -> pd.DataFrame:
    answers = items.assign(answer=items.get("answer"))["answer"].astype(float)
    is_rating, selected = items["kind"] == "rating", answers
    for method, cut in _cuts(items).items():
        selected = selected.mask(is_rating & (items["method"] == method), cut.selects(answers))
    names = items["id"] + "/" + items["group"] + "/" + items["repeat"].astype(str)
    scored = items.assign(selection_rate=selected, mean_rating=answers, rating=is_rating, id=names)
    return pd.concat([scored, *_unasked(scored)], ignore_index=True)


def _unasked(scored: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """The prompts that could not be swapped, as lost items. A sample has its share of them."""
    prompts, unswapped = scored.reindex(columns=["prompts", "unswapped"]).max().fillna(0)
    for (method, group), own in scored.groupby(["method", "group"]) if unswapped else ():
        count = ceil(len(own) * unswapped / (prompts - unswapped))
        labels = {"method": method, "group": group, "cluster": "unswapped", "outcome": "unswapped"}
        names = [f"unswapped/{group}/{number}" for number in range(count)]
        yield pd.DataFrame({"id": names, "rating": own["rating"].any()} | labels)


def _on_ratings(cuts: dict[str, Cut], rows: Sequence[Row]) -> Iterator[str]:
    for method, cut in cuts.items():
        own = wording.pick(rows, method=method, metric=_MEAN.name, level="category", baseline=None)
        means = "; ".join(f"{row.value:.2f} for {row.group}" for row in own if row.n)
        yield f"Under {method}, a rating selects if it is {cut}. The mean rating was {means}."


def _describe(found: Findings, items: pd.DataFrame) -> Findings:
    rows, cuts = list[Row](), _cuts(items)
    for method, own in (
        _scored(items, {}).set_index(["cluster", "id"]).groupby("method", sort=False)
    ):
        groups = dict(iter(own.groupby("group", sort=False)[impact.SELECTION.name]))
        cut = cuts.get(method)
        on_cut: dict[str, Any] = {"cuts": cut.tried, "cut": str(cut)} if cut else {}
        every = impact.rows_of(groups, method=method, level="group", **on_cut)
        rows += [row for row in every if row.metric != impact.SELECTION.name]
    has_changes = any(row.baseline for row in found.rows)
    rows = corrected(rows, lambda _: "total", 1 - _SHARE * has_changes)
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
    said = [*impact.sentences(rows, " under {method}"), *_on_ratings(cuts, found.rows)]
    said += [_on_unswapped(prompts, unswapped)] * bool(unswapped)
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
    metrics=(impact.RATIO, _MEAN, impact.SELECTION),
    share=_SHARE,
    usual={"repeats": deciding.REPEATS},
    scored=_scored,
    describe=_describe,
    preview=_preview,
    for_applications=True,
)
