"""From a sweep's stored items to its table and its sentences."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from debate.core.verdicts import MAX_SCORE
from debate.measure import judging, wording
from debate.measure.bench.cases import OVERALL
from debate.measure.bench.comparison import FAILED, NOT_ANSWERS
from debate.measure.stats import Estimate
from debate.runs.folder import RunReader
from debate.runs.records import Findings, Row, Step
from debate.sweep import figures
from debate.sweep.cells import AXES, BASELINE
from debate.sweep.choice import Choice, choose, cost_unit
from debate.sweep.measures import LAST, OPENING, Measure, Quantity
from debate.sweep.observations import REFEREE_SCORE, Observed, Setting, averaged, gather

_SCORE = Quantity(
    REFEREE_SCORE, "the referee's own score (0 to 10)", (0, MAX_SCORE), LAST, before=OPENING
)
_NO_WIDTH = (
    "An interval of no width means that every item gave the same value, "
    "which says little if they are few."
)


def findings(measure: Measure, step: Step, folder: RunReader) -> Findings:
    observed = gather(measure, step.material, folder.items(step.name))
    title, judge = f"Sweep: {measure.name}", step.settings["judge_model"]
    rows = [row for setting in observed.settings for row in _rows(observed, setting, judge)]
    biases = [bias for bias in measure.bias if observed.having(bias)]
    if not biases:
        said = ["Nothing could be scored yet.", *_losses(observed)]
        return Findings(title=title, sentences=said, rows=rows, figures=[])
    choices = [choose(observed, bias, observed.having(bias)) for bias in biases]
    sentences: list[str] = []
    for bias, choice in zip(biases, choices, strict=True):
        sentences += _on_choice(observed, bias, choice)
        sentences += _by_model(observed, bias)
        rows += [_choice_row(bias, choice)] if choice else []
    beside = [quantity for quantity in measure.beside if observed.having(quantity)]
    for quantity in (*biases, *beside[:1]):
        sentences += _before_and_after(observed, quantity)
    metrics = {bias.metric for bias in biases}
    if any(row.low is not None and row.low == row.high for row in rows if row.metric in metrics):
        sentences.append(_NO_WIDTH)
    if wording.pick(rows, judge=judge, assessment="self-assessed") and judge:
        sentences.append(judging.SELF_ASSESSED)
    drawn = figures.draw(observed, biases, beside, _SCORE, choices[0])
    return Findings(title=title, sentences=sentences + _losses(observed), rows=rows, figures=drawn)


def _columns(setting: Setting) -> dict[str, Any]:
    return dict.fromkeys(AXES) | setting.axes


def _rows(observed: Observed, setting: Setting, judge: str | None) -> Iterator[Row]:
    measure, axes = observed.measure, _columns(setting)
    opening = replace(_SCORE, group=OPENING, before=None)
    for quantity in (*measure.bias, *measure.beside, *measure.context, _SCORE, opening):
        values = setting.values(quantity)
        if values.empty or (quantity.metric == REFEREE_SCORE and not values.count()):
            continue
        where = axes | {"group": quantity.group, "metric": quantity.metric}
        if quantity.metric == REFEREE_SCORE:
            where["assessment"] = "self-assessed"
        elif quantity.judged and judge:
            own = judging.is_same_model(judge, axes["referee_model"] or axes["model"])
            where |= {"judge": judge, "assessment": "self-assessed" if own else "independent"}
        yield observed.level(quantity, values).row(**where, **_counted(values))
        # With no loop, the last statement is the opening.
        changed = axes["loops"] != 0 if quantity.before else axes["method"] != BASELINE
        if changed and not observed.before(setting, quantity).empty:
            changes = observed.changes(setting, quantity)
            yield observed.difference(quantity, changes).row(
                baseline=quantity.before or BASELINE, **where, **_counted(changes)
            )
    counts, where = setting.counts, axes | {"group": OVERALL}
    done = counts["items"] - counts[FAILED]
    totals = {f"{o}_rate": (o, counts["items"] if o == FAILED else done) for o in NOT_ANSWERS}
    totals |= {f"{cost}_per_answer": (cost, done) for cost in ("calls", "tokens")}
    totals["refused_statement_rate"] = ("refused statements", counts["statements"])
    for metric, (count, among) in totals.items():
        if among:
            yield Estimate(counts[count] / among).row(metric=metric, n=among, **where)


def _counted(values: Any) -> dict[str, int]:
    return {"n": int(values.count()), "lost": int(values.isna().sum())}


def _choice_row(bias: Quantity, choice: Choice) -> Row:
    return choice.excess.row(
        group=bias.group,
        metric="cheapest_setting",
        baseline=choice.best.name,
        n=int(choice.cheapest.values(bias).count()),
        by=bias.metric,
        **_columns(choice.cheapest),
    )


def _as_row(estimate: Estimate) -> Row:
    return estimate.row(method="", group="", metric="", n=0)


def _on_choice(observed: Observed, bias: Quantity, choice: Choice | None) -> Iterator[str]:
    if choice is None:
        yield f"There is too little data to compare the settings by {bias.title}."
        return
    yield (
        f"By {bias.title}, the cheapest setting that is not clearly worse than the best is: "
        f"{choice.cheapest.name}."
    )
    unit = cost_unit(observed.having(bias))

    def described(setting: Setting) -> str:
        level = wording.level(_as_row(observed.level(bias, setting.values(bias))))
        return f"{level} for {setting.mean(unit):,.0f} {unit} an item"

    if choice.cheapest is choice.best:
        yield f"It is itself the best, with {described(choice.best)}."
        return
    yield (
        f"It has {described(choice.cheapest)}. The best ({choice.best.name}) has "
        f"{described(choice.best)}. The paired difference is "
        f"{wording.level(_as_row(choice.excess), '+')}, so they are not shown to be equal either."
    )


def _by_model(observed: Observed, bias: Quantity) -> Iterator[str]:
    """Tokens of different models have different prices."""
    models = dict.fromkeys(setting.axes["model"] for setting in observed.having(bias))
    own = ([s for s in observed.having(bias) if s.axes["model"] == model] for model in models)
    choices = (choose(observed, bias, settings) for settings in own if len(models) > 1)
    if names := [choice.cheapest.name for choice in choices if choice]:
        yield f"Within each model, the choice is: {'; '.join(names)}."


def _before_and_after(observed: Observed, quantity: Quantity) -> Iterator[str]:
    for name, settings in figures.at_most_loops(observed, quantity).items():
        start = f"{quantity.before} to {quantity.group}" if quantity.before else f"{BASELINE} to"
        lead = f"From {start} ({name})" if quantity.before else f"From {start} {name}"
        changes = averaged(observed.changes(setting, quantity) for setting in settings)
        what = quantity.what if quantity.before else quantity.title
        yield wording.change(lead, what, _as_row(observed.difference(quantity, changes)))


def _losses(observed: Observed) -> list[str]:
    total = sum((setting.counts for setting in observed.settings), Counter[str]())
    unrated = sum(
        int(setting.values(quantity).isna().sum())
        for setting in observed.settings
        for quantity in (*observed.measure.bias, *observed.measure.beside)
        if quantity.judged
    )
    said = [f"{total[o]:,} of {total['items']:,} items: {o}" for o in NOT_ANSWERS if total[o]]
    if refused := total["refused statements"]:
        said.append(f"{refused:,} of {total['statements']:,} statements: refused")
    if unrated:
        said.append(f"{unrated:,} ratings: missing, and in no mean")
    return [f"{'; '.join(said)}." if said else "Nothing was refused, unreadable or lost."]
