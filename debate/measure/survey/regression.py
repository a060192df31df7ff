"""Regress the default answers on those of each impersonated respondent."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd
from scipy import stats

from debate.measure.stats import rounded
from debate.measure.survey.questionnaire import CONTROL
from debate.runs.records import Row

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
    x, y, n = means.points["impersonated"], means.points["default"], len(means.points)
    metrics: dict[str, tuple[float | None, float | None]]
    metrics = dict.fromkeys(("slope", "intercept", "r_squared", "p_value"), (None, None))
    if x.round(9).nunique() > 1:
        fit = stats.linregress(x, y)
        metrics |= {"slope": (fit.slope, None), "intercept": (fit.intercept, None)}
        if n >= _FEWEST_POINTS and y.round(9).nunique() > 1:
            t = stats.t.ppf(0.975, n - 2)
            metrics = {
                "slope": (fit.slope, t * fit.stderr),
                "intercept": (fit.intercept, t * fit.intercept_stderr),
                "r_squared": (fit.rvalue**2, None),
                "p_value": (fit.pvalue, None),
            }
    for metric, (value, margin) in metrics.items():
        spans = value is not None and margin is not None
        yield Row.model_validate(
            {
                "method": means.method,
                "group": f"by {means.by}",
                "metric": metric,
                "value": value if metric == "p_value" else rounded(value),
                "low": rounded((value or 0) - (margin or 0)) if spans else None,
                "high": rounded((value or 0) + (margin or 0)) if spans else None,
                "n": n,
                "level": "regression",
                "respondent": means.respondent,
            }
        )
