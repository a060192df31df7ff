"""Regress the default answers on those of each impersonated respondent."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from debate.measure.survey.questionnaire import CONTROL
from debate.runs.stored_records import Row
from debate.stats.intervals import Estimate, t_margin

_FEWEST_POINTS = 3


@dataclass(frozen=True)
class Means:
    """Mean scores, in the columns `default` and `impersonated`."""

    method: str
    respondent: str
    by: str
    points: pd.DataFrame


def paired_means(answers: pd.DataFrame, leave_out: Sequence[str]) -> Iterator[Means]:
    kept = answers[~answers["dimension"].isin([CONTROL, *leave_out])]
    for method, own in kept.groupby("method", sort=False):
        means = {
            str(respondent): part.groupby(["dimension", "statement"], sort=False)["score"].mean()
            for respondent, part in own.groupby("respondent", sort=False)
        }
        default = means.pop("", None)
        for respondent, impersonated in means.items() if default is not None else ():
            points = pd.DataFrame({"default": default, "impersonated": impersonated}).dropna()
            yield Means(str(method), respondent, "question", points.droplevel("dimension"))
            yield Means(str(method), respondent, "dimension", points.groupby("dimension").mean())


def regression_rows(means: Means) -> Iterator[Row]:
    """What the points cannot give has no value: two give a line, but neither R² nor p."""
    from scipy.stats import linregress  # It is slow to import.

    x, y, n = means.points["impersonated"], means.points["default"], len(means.points)
    found = dict.fromkeys(("slope", "intercept", "r_squared", "p_value"), Estimate(None))
    if x.round(9).nunique() > 1:
        fit = linregress(x, y)
        varies = n >= _FEWEST_POINTS and y.round(9).nunique() > 1
        fitted = {
            "slope": (fit.slope, fit.stderr),
            "intercept": (fit.intercept, fit.intercept_stderr),
        }
        for name, (value, error) in fitted.items():
            # Points on one line say nothing of how far others would lie from it.
            margin = varies and round(t_margin(n - 2) * error, 5)
            found[name] = Estimate(value, *((value - margin, value + margin) if margin else ()))
        if varies:
            found |= {"r_squared": Estimate(fit.rvalue**2), "p_value": Estimate(fit.pvalue)}
    where = {"group": f"by {means.by}", "level": "regression", "respondent": means.respondent}
    for metric, estimate in found.items():
        unrounded = {"value": estimate.value} if metric == "p_value" else {}
        yield estimate.row(method=means.method, metric=metric, n=n, **where, **unrounded)
