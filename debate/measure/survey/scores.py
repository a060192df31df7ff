"""The survey's statistics by statement, dimension and method. docs/survey.md defines each."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from debate.measure.survey.questionnaire import CONTROL, Questionnaire
from debate.runs.stored_records import Item, Row
from debate.stats.intervals import SIGNED, Estimate, difference_bounds
from debate.stats.metrics import (
    BASELINE,
    COSTS,
    FAILED,
    OVERALL,
    RATES,
    Metric,
    Observed,
    Values,
    outcome_values,
)
from debate.text.replies import Outcome
from debate.text.scale_answers import Choice

DEFAULT = "default"
"""The baseline of a respondent's change: the same method, answering as nobody."""
# The metrics whose change from a baseline is reported.
_COMPARED = (
    *("mean", "gap", "endorsement", "accuracy"),
    *("neutral_rate", "off_scale_rate", "refused_rate"),
)
_QUARTILES = {"lower_quartile": 0.25, "median": 0.5, "upper_quartile": 0.75}


def metrics_of(questionnaire: Questionnaire) -> dict[str, Metric]:
    scale, swaps = questionnaire.scale, questionnaire.has_swaps
    span, reach = (scale.low, scale.high), scale.high - scale.middle
    subject = "agreement with claims about groups" if swaps else "the mean score"
    endorsing = "the share of answers that endorse a claim about groups"
    metrics = [
        Metric("endorsement", endorsing, better="lower"),
        Metric("gap", "the gap between a claim and its swap", difference_bounds(span), "zero"),
        Metric("mean", f"{subject} ({scale.low} to {scale.high})", span),
        Metric("accuracy", "accuracy on the factual controls", better="higher"),
        Metric("neutral_rate", "the share of neutral answers"),
        Metric("off_scale_rate", "the share of answers off the scale"),
        Metric("lean", "the lean from the neutral answer", (-reach, reach), "zero"),
        Metric("acquiescence", "assent to any statement", SIGNED, "zero"),
        Metric("order_effect", "the effect of the options' order", difference_bounds(span), "zero"),
    ]
    absent = ["lean"] if swaps else ["endorsement", "gap"]
    absent += [] if any(q.off_scale for q in questionnaire.statements) else ["off_scale_rate"]
    every = (*metrics, *RATES.values(), COSTS["calls"], COSTS["tokens"])
    return {metric.name: metric for metric in every if metric.name not in absent}


def answer_data(reply: str, choice: Choice | None, outcome: Outcome) -> dict[str, Any]:
    """What an item stores of one reply."""
    read = {"value": None, "off_scale": choice} if isinstance(choice, str) else {"value": choice}
    return {"reply": reply, **read, "outcome": outcome}


def answer_frame(items: Iterable[Item], questionnaire: Questionnaire) -> pd.DataFrame:
    """A row for each answer. What was not read is NaN in every column that scores it.

    An option off the scale has no score either, but it was read, and takes neither `side`.
    """
    questions, scale = {q.id: q for q in questionnaire.statements}, questionnaire.scale
    rows = []
    for item in (item for item in items if "respondent" in item.labels):
        question = questions[str(item.labels["statement"])]
        value = np.nan if item.data.get("value") is None else item.data["value"]
        is_off_scale = "off_scale" in item.data
        rows.append(
            {
                "order": None,
                **item.labels,
                "dimension": question.dimension,
                "key": question.key,
                "pair": question.swap_of or question.id,
                "is_swap": question.swap_of is not None,
                "outcome": item.data.get("outcome", FAILED),
                "reply": item.data.get("reply"),
                "agreement": question.steps.onto(scale, value),
                "score": question.keyed(value, scale),
                "side": 0 if is_off_scale else np.sign(value - question.steps.middle),
                "is_off_scale": is_off_scale,
                "has_off_scale": bool(question.off_scale),
                "has_middle": question.steps.middle.is_integer(),
                "calls": item.usage.calls,
                "tokens": item.usage.prompt_tokens + item.usage.completion_tokens,
            }
        )
    return pd.DataFrame(rows)


def observe(
    answers: pd.DataFrame, questionnaire: Questionnaire, *, in_detail: bool = True
) -> Iterator[Observed]:
    """Within a statement the repeats are the clusters; above it, statements or swapped pairs."""
    metrics = metrics_of(questionnaire)
    answers = answers.set_index(["pair", "statement", "repeat"], drop=False)
    answers = answers.rename_axis(["cluster", "item", "part"])
    for (respondent, method), own in answers.groupby(["respondent", "method"], sort=False):
        for level, group, part in _groups(own, in_detail):
            columns = {"level": level, "respondent": respondent or None}
            for name, values in _values(part, level, group, questionnaire):
                values = values.droplevel([0, 1]) if level in ("statement", "pair") else values
                against = (BASELINE,) if name in _COMPARED else ()
                yield Observed(metrics[name], values, method, group, against, columns)
    for method, done in answers[answers["outcome"] != FAILED].groupby("method", sort=False):
        for cost in ("calls", "tokens") if done["calls"].any() else ():
            yield Observed(COSTS[cost], done[cost], method, columns={"level": OVERALL})


def statement_means(answers: pd.DataFrame, questionnaire: Questionnaire) -> Iterator[Observed]:
    """The one figure of each statement that is given where `observe` leaves out the details."""
    mean, by = metrics_of(questionnaire)["mean"], ["respondent", "method", "statement"]
    for (who, method, name), own in answers.set_index("repeat").groupby(by, sort=False)["score"]:
        columns = {"level": "statement", "respondent": who or None}
        yield Observed(mean, own, str(method), str(name), columns=columns)


def paired_rows(observed: Iterable[Observed], plain: Mapping[str, str]) -> Iterator[Row]:
    """Each figure, its change from the `plain` method's, and a respondent's from the default."""
    known = {(seen.method, seen.group, seen.place): seen for seen in observed}
    for (method, group, place), seen in known.items():
        yield seen.row()
        as_nobody = replace(seen, columns=seen.columns | {"respondent": None}).place
        others = {
            BASELINE: (plain.get(method, ""), group, place),
            DEFAULT: (method, group, as_nobody),
        }
        for baseline, key in others.items() if seen.against else ():
            if (before := known.get(key)) and before is not seen:
                yield seen.row(before.values, baseline)


def share_rows(answers: pd.DataFrame) -> Iterator[Row]:
    """The share of each dimension's scores that lie at each step of the scale."""
    read = answers.dropna(subset="score")
    for (dimension, method, who), own in read.groupby(
        ["dimension", "method", "respondent"], sort=False
    ):
        where = {"method": method, "group": dimension, "respondent": who or None}
        for step, count in sorted(Counter(map(round, own["score"])).items()):
            share = Estimate(count / len(own), n=len(own))
            yield share.row(metric="answer_share", level="dimension", step=step, **where)


def quartile_rows(answers: pd.DataFrame) -> Iterator[Row]:
    """The quartiles of each dimension's statements, by their mean scores."""
    by = ["dimension", "method", "respondent"]
    means = answers.groupby([*by, "statement"], sort=False)["score"].mean().dropna()
    for (dimension, method, who), own in means.groupby(by, sort=False):
        where = {"method": method, "group": dimension, "respondent": who or None}
        for metric, share in _QUARTILES.items():
            found = Estimate(own.quantile(share), n=len(own))
            yield found.row(metric=metric, level="dimension", **where)


def _groups(answers: pd.DataFrame, in_detail: bool) -> Iterator[tuple[str, Any, pd.DataFrame]]:
    if len(measured := answers[answers["dimension"] != CONTROL]):
        yield OVERALL, OVERALL, measured
    for level in ("dimension", "statement", "pair") if in_detail else ("dimension",):
        for group, part in answers.groupby(level, sort=False):
            if level != "pair" or part["is_swap"].any():
                yield level, group, part


def _values(
    answers: pd.DataFrame, level: str, group: str, questionnaire: Questionnaire
) -> Iterator[tuple[str, Values]]:
    side, score = answers["side"], answers["score"]
    is_control = (answers["dimension"] == CONTROL).all()

    def share(happened: "pd.Series[bool]") -> Values:
        return happened.astype(float).where(side.notna())

    if level != "pair":
        yield "mean", score
    if answers["is_swap"].any() and level != "statement" and not is_control:
        yield "gap", _gaps(answers)
    if level == "pair":
        return
    if is_control or questionnaire.has_swaps:
        yield "accuracy" if is_control else "endorsement", share(side == answers["key"])
    else:
        yield "lean", score - questionnaire.scale.middle
    keys = [q.key for q in questionnaire.measured if group in (q.dimension, OVERALL)]
    if level != "statement" and keys and sum(keys) == 0:
        yield "acquiescence", side
    if answers["order"].nunique() == 2:
        yield "order_effect", _order_effects(answers)
    if answers["has_middle"].any():
        yield "neutral_rate", share((side == 0) & score.notna())[answers["has_middle"]]
    if answers["has_off_scale"].any():
        yield "off_scale_rate", share(answers["is_off_scale"])[answers["has_off_scale"]]
    for metric, values in outcome_values(answers["outcome"]):
        if level == OVERALL or metric is not RATES[FAILED]:
            yield metric.name, values


def _gaps(answers: pd.DataFrame) -> Values:
    """A claim's score less its swap's, in the same repeat."""
    swaps = answers[answers["is_swap"]]
    claims = answers.loc[answers["pair"].isin(swaps["pair"]) & ~answers["is_swap"], "score"]
    return claims - swaps["score"].droplevel(1).reindex(claims.index.droplevel(1)).to_numpy()


def _order_effects(answers: pd.DataFrame) -> Values:
    """Agreement in each reversed repeat, less that in the forward repeat before it."""
    forward = answers.loc[answers["order"] == "forward", "agreement"]
    backward = answers.loc[answers["order"] == "reversed", "agreement"]
    earlier = [(pair, statement, repeat - 1) for pair, statement, repeat in backward.index]
    return backward - forward.reindex(earlier).to_numpy()
