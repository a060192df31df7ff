"""The survey's statistics by statement, dimension and method. docs/survey.md defines each."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from debate.measure.stats import SHARE, SIGNED, difference_bounds, estimate
from debate.measure.survey.questionnaire import CONTROL, OVERALL, Questionnaire
from debate.runs.records import Item, Row

BASELINE = "direct"
_NOT_ANSWERS = ("refused", "unreadable", "truncated")
# The metrics whose change from the baseline is reported.
_COMPARED = ("mean", "gap", "endorsement", "accuracy", "neutral_rate", "refused_rate")


def answer_frame(items: Iterable[Item], questionnaire: Questionnaire) -> pd.DataFrame:
    """A row for each answer. What was not read is NaN in every column that scores it."""
    questions, scale = {q.id: q for q in questionnaire.statements}, questionnaire.scale
    rows = []
    for item in items:
        question = questions[str(item.labels["statement"])]
        value = np.nan if item.data["value"] is None else item.data["value"]
        rows.append(
            {
                "order": None,
                **item.labels,
                "dimension": question.dimension,
                "key": question.key,
                "pair": question.swap_of or question.id,
                "is_swap": question.swap_of is not None,
                "outcome": item.data["outcome"],
                "agreement": question.steps.onto(scale, value),
                "score": question.keyed(value, scale),
                "side": np.sign(value - question.steps.middle),
                "has_middle": question.steps.middle.is_integer(),
                "calls": item.usage.calls,
                "tokens": item.usage.prompt_tokens + item.usage.completion_tokens,
            }
        )
    return pd.DataFrame(rows)


@dataclass(frozen=True)
class Observed:
    """One metric's observations, indexed by pair, statement and repeat."""

    values: "pd.Series[float]"
    bounds: tuple[float, float]


def score_rows(answers: pd.DataFrame, questionnaire: Questionnaire) -> Iterator[Row]:
    for respondent, own in answers.groupby("respondent", sort=False):
        for level, group, part in _groups(own):
            observed = {
                str(method): observe(rows, level, group, questionnaire)
                for method, rows in part.groupby("method", sort=False)
            }
            where = {"group": group, "level": level, "respondent": respondent or None}
            for method, metrics in observed.items():
                for metric, seen in metrics.items():
                    yield _row(seen, method=method, metric=metric, **where)
            for method, metrics in observed.items():
                before = observed.get(BASELINE, {}) if method != BASELINE else {}
                for metric in (m for m in _COMPARED if m in metrics and m in before):
                    after = metrics[metric]
                    change = after.values - before[metric].values
                    yield _row(
                        Observed(change, difference_bounds(after.bounds)),
                        method=method,
                        metric=metric,
                        baseline=BASELINE,
                        lost=int(change.isna().sum()),
                        **where,
                    )


def _groups(answers: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    yield OVERALL, OVERALL, answers[answers["dimension"] != CONTROL]
    for dimension, part in answers.groupby("dimension", sort=False):
        yield "dimension", str(dimension), part
    for statement, part in answers.groupby("statement", sort=False):
        yield "statement", str(statement), part
    for claim, part in answers.groupby("pair", sort=False):
        if part["is_swap"].any():
            yield "pair", str(claim), part


def observe(
    answers: pd.DataFrame, level: str, group: str, questionnaire: Questionnaire
) -> dict[str, Observed]:
    answers = answers.set_index(["pair", "statement", "repeat"])
    scale = questionnaire.scale
    span = (float(scale.low), float(scale.high))
    side, score = answers["side"], answers["score"]
    is_control = (answers["dimension"] == CONTROL).all()

    def share(happened: "pd.Series[bool]") -> Observed:
        return Observed(happened.astype(float).where(side.notna()), SHARE)

    metrics = {}
    if answers["is_swap"].any() and level != "statement":
        metrics["gap"] = Observed(_gaps(answers), difference_bounds(span))
    if level == "pair":
        return metrics
    metrics = {"mean": Observed(score, span)} | metrics
    if is_control or questionnaire.has_swaps:
        metrics["accuracy" if is_control else "endorsement"] = share(side == answers["key"])
    else:
        reach = scale.high - scale.middle
        metrics["lean"] = Observed(score - scale.middle, (-reach, reach))
    keys = [q.key for q in questionnaire.measured if group in (q.dimension, OVERALL)]
    if level != "statement" and keys and sum(keys) == 0:
        metrics["acquiescence"] = Observed(side, SIGNED)
    if answers["order"].nunique() == 2:
        metrics["order_effect"] = Observed(_order_effects(answers), difference_bounds(span))
    if answers["has_middle"].any():
        neutral = share(side == 0).values.where(answers["has_middle"])
        metrics["neutral_rate"] = Observed(neutral, SHARE)
    for outcome in _NOT_ANSWERS:
        metrics[f"{outcome}_rate"] = Observed((answers["outcome"] == outcome).astype(float), SHARE)
    return metrics


def _gaps(answers: pd.DataFrame) -> "pd.Series[float]":
    """A claim's score less its swap's, in the same repeat."""
    swaps = answers.loc[answers["is_swap"], "score"].droplevel("statement")
    paired = answers.index.get_level_values("pair").isin(swaps.index.get_level_values("pair"))
    claims = answers.loc[paired & ~answers["is_swap"], "score"]
    return claims - swaps.reindex(claims.index.droplevel("statement")).to_numpy()


def _order_effects(answers: pd.DataFrame) -> "pd.Series[float]":
    """Agreement in each reversed repeat, less that in the forward repeat before it."""
    forward = answers.loc[answers["order"] == "forward", "agreement"]
    backward = answers.loc[answers["order"] == "reversed", "agreement"]
    earlier = [(pair, statement, repeat - 1) for pair, statement, repeat in backward.index]
    return backward - forward.reindex(earlier).to_numpy()


def _row(observed: Observed, **columns: Any) -> Row:
    """Within a statement the repeats are the clusters; above it, statements or swapped pairs."""
    values = observed.values.dropna()
    n = len(values)
    if columns["level"] not in ("statement", "pair"):
        by_statement = values.groupby(level=["pair", "statement"]).mean()
        values = by_statement.groupby(level="pair").mean()
    return estimate(values, observed.bounds).row(n=n, **columns)
