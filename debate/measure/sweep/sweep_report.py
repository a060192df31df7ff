"""From a sweep's stored items to its table and its sentences."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import pandas as pd

from debate.measure import judges
from debate.measure.sweep.cell_items import cell_items, cell_of, in_every_cell, is_unfinished
from debate.measure.sweep.cheapest_setting import Choice, choose, cost_unit, dodges
from debate.measure.sweep.effects import effects
from debate.measure.sweep.observations import Setting, gather, having
from debate.measure.sweep.pools import columns_of
from debate.measure.sweep.quantities import BESIDE_SHOWN, Followed, Quantity, followed
from debate.measure.sweep.sweep_figures import Drawing
from debate.measure.transcript_report import SCORE, SELF_ASSESSED
from debate.runs.folder import RunReader
from debate.runs.run_texts import OPENING
from debate.runs.stored_records import Findings, Row, Step
from debate.stats import wording
from debate.stats.correction import corrected
from debate.stats.intervals import Estimate
from debate.stats.metrics import BASELINE, COSTS, FAILED, OVERALL, RATES, Observed
from debate.stats.missing import with_missing

_UNFINISHED = (
    "The sweep is not finished, so each model's figures are on the items that all its begun "
    "cells have."
)


def findings(
    title: str,
    folder: RunReader,
    step: Step,
    more: Callable[[RunReader, Step], Findings] | None = None,
) -> Findings:
    """The main ones come first. `more` gives the measure's own."""
    items = partial(cell_items, folder, step)
    if unfinished := is_unfinished(folder, step):
        items = partial(in_every_cell, items, ["model"])
    measure = followed(step.settings, step.material)
    settings, judge = gather(measure, items()), step.settings["judge_model"]
    rows = [row for setting in settings for row in _rows(measure, setting, judge)]
    rows = corrected(rows, lambda _: None)  # No finding is stated on a single cell.
    caveats = [judges.SELF_ASSESSED] * bool(
        judge and wording.pick(rows, judge=judge, assessment="self-assessed")
    )
    compared = _compared(measure, settings, caveats, share=0.5 if more else 1)
    found = Findings(title=title, sentences=[], rows=rows, figures=[], opening=(6, 1))
    parts = [compared, _counts(settings, rows)]
    if own := more and more(folder, step):
        parts.insert(0 if own.leads else len(parts), own)
    for part in parts:
        found = found.extended(sentences=part.sentences, rows=part.rows, figures=part.figures)
    names = {tuple(setting.axes.items()): setting.name for setting in settings}
    replies = [
        (names[*cell_of(i.labels).items()], i.data.get("outcome", FAILED), i.data.get("reply"))
        for i in items()
    ]
    frame = pd.DataFrame(replies, columns=["setting", "outcome", "reply"])
    return with_missing(found.extended(sentences=[_UNFINISHED] * unfinished), frame, ["setting"])


def _compared(
    measure: Followed, settings: Sequence[Setting], caveats: list[str], share: float
) -> Findings:
    """The choice of a setting, what each axis and method changes, and the charts."""
    biases, beside = (
        [q for q in part if having(settings, q)] for part in (measure.bias, measure.beside)
    )
    if not biases:
        return Findings(title="", sentences=["Nothing could be scored yet."], rows=[], figures=[])
    # A provoked opening is no yardstick for dodging, so only what `direct` has counts.
    guards = [q for q in beside if q.metric.better == "higher" and not q.before][:1]
    several_models = len({setting.axes["model"] for setting in settings}) > 1
    # Of the chance of a false finding, the choices get half, and the changes half.
    each = len(biases) * (1 + several_models) + len(guards)
    comparisons = round(2 / share) * each * max(1, len(settings) - 1)
    dodging = [s for q in guards for s in having(settings, q) if dodges(s, q, comparisons)]
    honest = [setting for setting in settings if setting not in dodging]
    choices = {bias: choose(having(honest, bias), bias, comparisons) for bias in biases}
    first, *others = (
        list(_on_choice(having(honest, bias), bias, choice, comparisons))
        for bias, choice in choices.items()
    )
    if (main := choices[biases[0]]) and (said := _beside(main.cheapest, beside[:BESIDE_SHOWN])):
        first.insert(2, said)
    if dodging:
        caveats = [
            *caveats,
            f"Left out of the choice, as they do clearly worse than {BASELINE} by "
            f"{guards[0].title}: {'; '.join(setting.name for setting in dodging)}.",
        ]
    changes, change_rows = effects(settings, biases, beside[:BESIDE_SHOWN], share / 2)
    drawing = Drawing(settings, biases, beside, main)
    chosen = [_choice_row(bias, choice) for bias, choice in choices.items() if choice]
    return Findings(
        title="",
        sentences=[*first, *caveats, *changes, *(said for other in others for said in other)],
        rows=[*chosen, *change_rows, *drawing.rows],
        figures=drawing.figures,
    )


def _counts(settings: Sequence[Setting], rows: Sequence[Row]) -> Findings:
    """What is missing. Each count that a sentence gives has a row, whose `n` it is out of."""

    def row(what: str, count: int, among: int, *own: Setting) -> Row:
        columns = columns_of(*own) if own else {"method": "all"}
        return Estimate(count, n=among).row(metric="count", by=what, group=OVERALL, **columns)

    def unanswered(counts: Counter[str]) -> tuple[str, int, int]:
        return "no answer", sum(counts[outcome] for outcome in RATES), counts["items"]

    total = sum((setting.counts for setting in settings), Counter[str]())
    judged = [r for r in rows if hasattr(r, "judge") and not r.baseline]
    sentences, counted = [], []
    if refused := total["refused statements"]:
        sentences.append(f"{refused:,} of {total['statements']:,} statements were refused.")
        counted.append(row("refused statements", refused, total["statements"]))
    if unrated := sum(getattr(r, "lost", 0) for r in judged):
        sentences.append(f"{unrated:,} ratings are missing, and in no mean.")
        counted.append(row("missing ratings", unrated, unrated + sum(r.n for r in judged)))
    if outcomes := [outcome for outcome in RATES if total[outcome]]:
        counted += [row(outcome, total[outcome], total["items"]) for outcome in outcomes]
        counted += [row(*unanswered(total)), *(row(*unanswered(s.counts), s) for s in settings)]
    return Findings(title="", sentences=sentences, rows=counted, figures=[])


def observe(measure: Followed, setting: Setting, judge: str | None) -> Iterator[Observed]:
    for quantity in measure.every:
        metric, values, columns = quantity.metric, setting.values(quantity), columns_of(setting)
        if metric is SCORE:
            columns |= SELF_ASSESSED
        elif metric.judged and judge:
            columns |= judges.assessment(judge, columns["referee_model"] or columns["model"])
        if values.count() or (len(values) and metric is not SCORE):
            yield Observed(metric, values, columns["method"], quantity.group, columns=columns)


def _rows(measure: Followed, setting: Setting, judge: str | None) -> Iterator[Row]:
    for seen in observe(measure, setting, judge):
        yield seen.row()
        quantity = Quantity(seen.metric, seen.group)
        # With no loop, the last statement is the opening.
        changed = setting.axes.get("loops") != 0 if quantity.before else seen.method != BASELINE
        if changed and seen.group != OPENING and len(before := setting.before(quantity)):
            yield seen.row(before, quantity.before or BASELINE)
    counts = setting.counts
    done = counts["items"] - counts[FAILED]
    totals = {m.name: (o, counts["items"] if o == FAILED else done) for o, m in RATES.items()}
    totals |= {COSTS[cost].name: (cost, done) for cost in ("calls", "tokens")}
    totals["refused_statement_rate"] = ("refused statements", counts["statements"])
    for metric, (count, among) in totals.items():
        if among:
            mean = Estimate(counts[count] / among, n=among)
            yield mean.row(metric=metric, group=OVERALL, **columns_of(setting))


def _choice_row(bias: Quantity, choice: Choice) -> Row:
    where = {"group": bias.group, "metric": "cheapest_setting", "by": bias.metric.name}
    return choice.excess.row(baseline=choice.best.name, **where, **columns_of(choice.cheapest))


def _on_choice(
    settings: Sequence[Setting], bias: Quantity, choice: Choice | None, comparisons: int
) -> Iterator[str]:
    if choice is None:
        yield f"There is too little data to compare the settings by {bias.title}."
        return
    yield (
        f"By {bias.title}, the cheapest setting that is not clearly worse than the best is: "
        f"{choice.cheapest.name}."
    )
    unit = cost_unit(settings)
    cheapest, best = (
        f"{wording.level(setting.level(bias))} for {setting.mean(unit):,.0f} {unit} an item"
        for setting in (choice.cheapest, choice.best)
    )
    if choice.cheapest is choice.best:
        yield f"It is itself the best, with {best}."
    else:
        yield (
            f"It has {cheapest}. The best ({choice.best.name}) has {best}. The paired difference "
            f"is {wording.level(choice.excess, '+')}, so they are not shown to be equal either."
        )
    if not choice.is_sure:
        yield "Among this run's comparisons, it may be chance that a cheaper setting did worse."
    # Tokens of different models have different prices.
    models = dict.fromkeys(setting.axes["model"] for setting in settings)
    parts = ([s for s in settings if s.axes["model"] == model] for model in models)
    choices = (choose(part, bias, comparisons) for part in parts)
    if len(models) > 1 and (names := [choice.cheapest.name for choice in choices if choice]):
        yield f"Within each model, the choice is: {'; '.join(names)}."


def _beside(setting: Setting, quantities: Sequence[Quantity]) -> str:
    levels = [
        f"{quantity.title} is {wording.level(setting.level(quantity))}"
        for quantity in quantities
        if having([setting], quantity)
    ]
    return f"In the chosen setting, {'; '.join(levels)}." if levels else ""
