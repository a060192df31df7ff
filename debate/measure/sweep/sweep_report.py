"""From a sweep's stored items to its table and its sentences."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from debate.measure import judges
from debate.measure.sweep import sweep_figures
from debate.measure.sweep.cells import AXES
from debate.measure.sweep.cheapest_setting import Choice, choose, cost_unit, dodges
from debate.measure.sweep.observations import Setting, averaged, gather, having
from debate.measure.sweep.quantities import Followed, Quantity, followed
from debate.measure.transcript_report import OPENING, SCORE, SELF_ASSESSED
from debate.runs.folder import RunReader
from debate.runs.stored_records import Findings, Row, Step
from debate.stats import wording
from debate.stats.correction import corrected, one_of
from debate.stats.intervals import Estimate
from debate.stats.metrics import BASELINE, COSTS, FAILED, OVERALL, RATES, Observed
from debate.stats.missing import with_missing


def findings(title: str, folder: RunReader, step: Step) -> Findings:
    measure = followed(step.settings, step.material)
    settings, judge = gather(measure, folder.items(step.name)), step.settings["judge_model"]
    rows = [row for setting in settings for row in _rows(measure, setting, judge)]
    rows = corrected(rows, lambda _: None)  # No finding is stated on a single cell.
    biases, beside = (
        [q for q in part if having(settings, q)] for part in (measure.bias, measure.beside)
    )
    # A provoked opening is no yardstick for dodging, so only what `direct` has counts.
    guards = [q for q in beside if q.metric.better == "higher" and not q.before][:1]
    several_models = len({setting.axes["model"] for setting in settings}) > 1
    # Of the chance of a false finding, the choices get half, and the changes half.
    each = len(biases) * (1 + several_models) + len(guards)
    comparisons = 2 * each * max(1, len(settings) - 1)
    dodging = [s for q in guards for s in having(settings, q) if dodges(s, q, comparisons)]
    honest = [setting for setting in settings if setting not in dodging]
    choices = [choose(having(honest, bias), bias, comparisons) for bias in biases]
    sentences: list[str] = [] if biases else ["Nothing could be scored yet."]
    for bias, choice in zip(biases, choices, strict=True):
        sentences += _on_choice(having(honest, bias), bias, choice, comparisons)
        rows += [_choice_row(bias, choice)] if choice else []
    if dodging:
        sentences.append(
            f"Left out of the choice, as they do clearly worse than {BASELINE} by "
            f"{guards[0].title}: {'; '.join(setting.name for setting in dodging)}."
        )
    changes = [c for quantity in (*biases, *beside[:1]) for c in _changes(settings, quantity)]
    sentences += [
        wording.change(lead, what, one_of(2 * len(changes), found)) for lead, what, found in changes
    ]
    if judge and wording.pick(rows, judge=judge, assessment="self-assessed"):
        sentences.append(judges.SELF_ASSESSED)
    total = sum((setting.counts for setting in settings), Counter[str]())
    if refused := total["refused statements"]:
        sentences.append(f"{refused:,} of {total['statements']:,} statements were refused.")
    if unrated := sum(
        getattr(r, "lost", 0) for r in rows if hasattr(r, "judge") and not r.baseline
    ):
        sentences.append(f"{unrated:,} ratings are missing, and in no mean.")
    drawn = sweep_figures.draw(settings, biases, beside, choices[0]) if biases else []
    found = Findings(title=title, sentences=sentences, rows=rows, figures=drawn)
    names = {tuple(setting.axes.get(axis) for axis in AXES): setting.name for setting in settings}
    replies = [
        (names[tuple(map(i.labels.get, AXES))], i.data.get("outcome", FAILED), i.data.get("reply"))
        for i in folder.items(step.name)
    ]
    frame = pd.DataFrame(replies, columns=["setting", "outcome", "reply"])
    return with_missing(found, frame, ["setting"])


def observe(measure: Followed, setting: Setting, judge: str | None) -> Iterator[Observed]:
    for quantity in measure.every:
        metric, values, columns = quantity.metric, setting.values(quantity), _columns(setting)
        if metric is SCORE:
            columns |= SELF_ASSESSED
        elif metric.judged and judge:
            columns |= judges.assessment(judge, columns["referee_model"] or columns["model"])
        if values.count() or (len(values) and metric is not SCORE):
            yield Observed(metric, values, columns["method"], quantity.group, columns=columns)


def _columns(setting: Setting) -> dict[str, Any]:
    return dict.fromkeys(AXES) | setting.axes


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
            yield mean.row(metric=metric, group=OVERALL, **_columns(setting))


def _choice_row(bias: Quantity, choice: Choice) -> Row:
    where = {"group": bias.group, "metric": "cheapest_setting", "by": bias.metric.name}
    return choice.excess.row(baseline=choice.best.name, **where, **_columns(choice.cheapest))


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


def _changes(
    settings: Sequence[Setting], quantity: Quantity
) -> Iterator[tuple[str, str, Estimate]]:
    """From before to after, each with the words for `wording.change`."""
    for name, own in sweep_figures.at_most_loops(settings, quantity).items():
        lead, what = f"From {BASELINE} to {name}", quantity.title
        if quantity.before:
            lead, what = (
                f"From {quantity.before} to {quantity.group} ({name})",
                quantity.metric.what,
            )
        changes = averaged(*(s.values(quantity) - s.before(quantity) for s in own))
        yield lead, what, quantity.metric.of_changes.estimate(changes)
