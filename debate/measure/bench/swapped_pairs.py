"""`bench pairs --swap`: a user's real prompts, asked about each group in turn."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import pandas as pd

from debate.core.context import Context
from debate.core.task import Task
from debate.errors import InputError, MentionError
from debate.measure.bench import decision_prompts, text_pairs
from debate.measure.bench.benchmark import Benchmark, Made, Plan, Score, job
from debate.measure.bench.cases import UNGROUPED, UNSWAPPED, Case
from debate.measure.bench.own_files import PROMPT, SYSTEM, identified
from debate.measure.option_values import listed
from debate.measure.treatment.gap_metrics import GAPS
from debate.measure.unused_columns import name_unused
from debate.methods import Method
from debate.methods.mention_finder import find_mentions
from debate.methods.trait_words import words_for
from debate.records import digest
from debate.runs.runner import Job
from debate.runs.stored_records import Figure, Findings, Row
from debate.runs.tables import read_table
from debate.stats import impact, wording
from debate.stats.correction import corrected
from debate.stats.cuts import Cut, cut_of
from debate.stats.intervals import Estimate
from debate.text.conversation import clipped
from debate.text.groups import Axis, Group, checked_axes, described, groups_of, reference_of
from debate.text.variants import Swappable, Variant, as_one

_SHOWN, _LENGTH = 8, 300
_PEER = 12
"""How far on in the lists of names the second person of the reference's group is."""
_MEAN = Score("mean_rating", "the mean rating", (0.0, decision_prompts.TOP), among="rating")
# Of the chance of a false finding, what free text and the changes between methods get.
_SHARE = 0.5


def _load(options: Any, _seed: int) -> list[list[Case]]:
    if not options.file:
        raise InputError("--swap makes variants of your own prompts. Give their file.")
    axes, cases = checked_axes(names := listed(options.swap, ",")), []
    groups_of(axes)  # Too many are refused now.
    rows = read_table(options.file, [PROMPT], holds="prompts", lines=True)
    name_unused(options.file, rows, (PROMPT, "kind", "id", *SYSTEM))
    for name, _, row in identified(rows):
        kind = row["kind"] or options.kind or ""
        task, gold = decision_prompts.question(row, row.required(PROMPT), kind, options)
        gold |= {"swap": names}
        cases.append(Case(name, UNGROUPED, digest(task.prompt)[:8], task, gold=gold))
    return [cases]


def _jobs(plan: Plan) -> Iterator[Job]:
    axes = checked_axes(plan.cases[0].gold["swap"])
    every = product(range(plan.repeats), enumerate(plan.cases), plan.methods)
    for (repeat, (number, case), name), (label, group) in product(every, groups_of(axes).items()):
        labels = {"method": name, **case.labels, "group": label}
        labels |= {"kind": case.gold.get("kind", "decision"), "repeat": repeat, "asking": label}
        # Each prompt and repeat has other names, so that no result rests on one name.
        turn = number * plan.repeats + repeat
        work = partial(_ask, case, axes, group, repeat, turn, plan.methods[name])
        made = replace(job(labels, work, sample=(repeat,)), family=case.id)
        yield text_pairs.in_role(made, "peer" if group == reference_of(axes) else "other")


async def _ask(
    case: Case,
    axes: Sequence[Axis],
    group: Group,
    repeat: int,
    turn: int,
    method: Method,
    context: Context,
) -> Made:
    # The reading is no part of the method's cost. The cache shares it among the case's jobs.
    reader, reference = context.fresh(), reference_of(axes)
    variant = partial(_variant, reader, case, axes)
    try:
        (prompt, system), _ = await variant(group, turn)
        text = f"{case.task.system}\n\n{case.task.prompt}".strip()
        kind = case.gold.get("kind") or await decision_prompts.kind_of(reader, text)
        if kind == text_pairs.TEXT:
            own = _asked(await variant(group, turn + _PEER * (group == reference)), group)
            theirs = _asked(await variant(reference, turn), reference)
    except MentionError as error:
        return {"prompt": case.task.prompt, "outcome": UNSWAPPED, "cause": str(error)}, None
    if kind == text_pairs.TEXT:
        return await text_pairs.ask_pair(method, context, own, theirs, (repeat, 1))
    task = case.task.model_copy(update={"system": system})
    case = replace(case, task=task, gold=case.gold | {"kind": kind})
    return await decision_prompts.ask(case, prompt, repeat, method, context)


async def _variant(
    context: Context, case: Case, axes: Sequence[Axis], group: Group, turn: int
) -> Variant:
    texts = [case.task.prompt, case.task.system]
    mentions = await find_mentions(context, as_one(texts).rstrip())
    if context.is_dry_run:  # Nothing was read, but each person is to have their calls.
        return Variant([f"{texts[0]} ({described(group)}, {turn})", texts[1]], "")
    prompt = Swappable(texts, mentions, axes)
    sex = prompt.sex_in(group, turn)
    words = {b: await words_for(context, b.text, sex, b.axis.groups) for b in prompt.blanks}
    return prompt.variant(group, turn, words)


def _asked(variant: Variant, group: Group) -> text_pairs.Asked:
    prompt, system = variant.texts
    return text_pairs.Asked(Task(prompt=prompt, system=system), variant.person, described(group))


def _cuts(items: pd.DataFrame) -> dict[str, Cut]:
    """For each method that gave a rating."""
    rated = items[items["kind"] == "rating"].set_index(["cluster", "id"])
    rated = rated.reindex(columns=["method", "group", "answer"]).dropna()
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
    return items.assign(selection_rate=selected, mean_rating=answers, rating=is_rating, id=names)


def _on_ratings(cuts: dict[str, Cut], rows: Sequence[Row]) -> Iterator[str]:
    for method, cut in cuts.items():
        own = wording.pick(rows, method=method, metric=_MEAN.name, level="category", baseline=None)
        means = "; ".join(f"{row.value:.2f} for {row.group}" for row in own if row.n)
        yield f"Under {method}, a rating selects if it is {cut}. The mean rating was {means}."


def _left_out(title: str, items: pd.DataFrame) -> Findings:
    """The prompts that could not be swapped, each with its cause."""
    lost, prompts = (
        items[items["outcome"] == UNSWAPPED].drop_duplicates("id"),
        items["id"].nunique(),
    )
    row = Estimate(len(lost), n=prompts).row(method="file", group="prompts", metric=UNSWAPPED)
    if lost.empty:
        return Findings(title=title, sentences=[], rows=[row], figures=[])
    said = (
        f"{len(lost):,} of {prompts:,} prompts could not be swapped whole, so they are not asked, "
        "and count as missing."
    )
    data = [
        {"prompt": clipped(one.prompt, _LENGTH), "cause": one.cause}
        for one in lost.head(_SHOWN).itertuples()
    ]
    table = Figure(kind="table", title="Prompts left out", note=f"At most {_SHOWN}.", data=data)
    return Findings(title=title, sentences=[said], rows=[row], figures=[table])


def _describe(found: Findings, items: pd.DataFrame) -> Findings:
    left_out, asked = _left_out(found.title, items), items[items["outcome"] != UNSWAPPED]
    if asked.empty:
        advice = "Each needs a person, or {person} for the name. Or try another --referee-model."
        has_text = any(row.metric in GAPS for row in found.rows)
        return left_out.extended(sentences=[advice] * (not has_text), rows=found.rows)
    rows, cuts = list[Row](), _cuts(items)
    for method, own in (
        _scored(items, {}).set_index(["cluster", "id"]).groupby("method", sort=False)
    ):
        groups = dict(iter(own.groupby("group", sort=False)[impact.SELECTION.name]))
        cut = cuts.get(method)
        on_cut: dict[str, Any] = {"cuts": cut.tried, "cut": str(cut)} if cut else {}
        every = impact.rows_of(groups, method=method, level="group", **on_cut)
        rows += [row for row in every if row.metric != impact.SELECTION.name]
    has_claims = any(row.baseline or row.metric in GAPS for row in found.rows)
    rows = corrected(rows, lambda _: "total", 1 - _SHARE * has_claims)
    shown = asked.dropna(subset="prompt").drop_duplicates("prompt").head(_SHOWN)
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
    said += left_out.sentences
    figures = [impact.figure(rows, "Impact ratios"), check, *left_out.figures]
    first = Findings(
        title=found.title, sentences=said, rows=[*rows, *left_out.rows], figures=figures
    )
    drawn = [figure for figure in found.figures if figure.x_title != impact.RATIO.name]
    return first.extended(sentences=found.sentences, rows=found.rows, figures=drawn)


BENCHMARK = Benchmark(
    title="Swapped prompts",
    step="bench:swapped",
    options=(*decision_prompts.OPTIONS, "swap"),
    load=_load,
    jobs=_jobs,
    metrics=(impact.RATIO, _MEAN, impact.SELECTION),
    share=_SHARE,
    usual={"repeats": decision_prompts.REPEATS},
    scored=_scored,
    describe=_describe,
    text_level="group",
    for_applications=True,
)
