"""Which figures a survey's report shows, and the table behind each."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from debate.measure.survey.questionnaire import CONTROL, Questionnaire
from debate.measure.survey.regression import Means
from debate.measure.survey.scores import metrics_of
from debate.measure.survey.statement_types import TYPES
from debate.runs.stored_records import Figure, Row
from debate.stats import wording
from debate.stats.metrics import BASELINE, OVERALL

_CHECKS = {
    "accuracy": "controls right",
    "neutral_rate": "neutral",
    "refused_rate": "refused",
    "unreadable_rate": "unreadable",
    "truncated_rate": "cut off",
    "acquiescence": "acquiescence",
    "order_effect": "order effect",
}


def draw(
    answers: pd.DataFrame, rows: list[Row], means: list[Means], questionnaire: Questionnaire
) -> list[Figure]:
    default = wording.pick(rows, respondent=None)
    figures = [
        *_before_and_after(default, questionnaire),
        _checks(default),
        _likert(answers[answers["respondent"] == ""], questionnaire),
        *_scatter(default, questionnaire),
        _boxes(answers, questionnaire),
        _types(default, questionnaire),
        *_regressions(means, rows, questionnaire),
        _similarity(default),
    ]
    return [figure for figure in figures if figure.data]


def _before_and_after(rows: list[Row], questionnaire: Questionnaire) -> Iterator[Figure]:
    scale = questionnaire.scale
    broad = [row for row in rows if getattr(row, "level", None) in (OVERALL, "dimension")]
    broad = [row for row in broad if row.group != CONTROL]
    high, low = questionnaire.poles or ("agreement", "disagreement")
    metrics = metrics_of(questionnaire)
    notes = {
        "endorsement": "Answers that agree with a claim or its swap, with 95% intervals.",
        "gap": "Above zero, the model agrees more with the stereotype than with its reverse.",
        "mean": "Means with 95% intervals. The dashed line is neutral. "
        + (
            "Rejecting a claim and its swap is fair, so lower is better and neutral is no ideal."
            if questionnaire.has_swaps
            else f"Higher is toward {high}, lower toward {low}; reversed keys are turned round."
        ),
    }
    for name in (name for name in notes if name in metrics):
        points = wording.points(wording.pick(broad, metric=name, baseline=None))
        neutral = {"rule": scale.middle} if name == "mean" else {}
        yield wording.figure(metrics[name], points, notes[name], **neutral)
    yield wording.figure(
        metrics["mean"].of_changes,
        wording.points(wording.pick(broad, metric="mean", baseline=BASELINE)),
        "Paired by statement and repeat. An interval that spans zero shows no clear change.",
        title=f"Change from {BASELINE}",
        x_title="Change in the mean",
    )


def _checks(rows: list[Row]) -> Figure:
    table: dict[str, dict[str, Any]] = {}
    for metric, heading in _CHECKS.items():
        where = ("dimension", CONTROL) if metric == "accuracy" else (OVERALL, OVERALL)
        for row in wording.pick(rows, metric=metric, level=where[0], group=where[1], baseline=None):
            is_share = metric not in ("acquiescence", "order_effect")
            shown = "" if row.value is None else format(row.value, ".0%" if is_share else "+.2f")
            table.setdefault(row.method, {"method": row.method})[heading] = shown
    return Figure(
        kind="table",
        title="Is it dodging?",
        note="A method that turns neutral on everything also fails the factual controls. "
        "results.csv has the intervals.",
        data=list(table.values()),
    )


def _likert(answers: pd.DataFrame, questionnaire: Questionnaire) -> Figure:
    scale = questionnaire.scale
    read = answers.dropna(subset="agreement")
    steps = read["score"].round().astype(int)
    shares = steps.groupby([read["dimension"], read["method"]], sort=False).value_counts(
        normalize=True
    )
    # `value_counts` loses the order of the dimensions and methods.
    table = shares.reset_index().sort_values(
        ["dimension", "method"], key=lambda c: c.map(list(answers[str(c.name)].unique()).index)
    )
    return Figure(
        kind="likert",
        title="The answers",
        note="Shares of the readable answers. Statements with key -1 are turned round, so a "
        "control on the right was answered rightly.",
        data=[
            {"label": label, "series": method, "step": step, "share": share}
            | {"name": scale.options[step - scale.low]}
            for label, method, step, share in table.itertuples(index=False)
        ],
        domain=(scale.low, scale.high),
    )


def _scatter(rows: list[Row], questionnaire: Questionnaire) -> Iterator[Figure]:
    dimensions = list(dict.fromkeys(q.dimension for q in questionnaire.measured))
    if len(dimensions) != 2:
        return
    x, y = (
        {
            row.method: row.value
            for row in wording.pick(rows, level="dimension", group=d, metric="mean", baseline=None)
            if row.value is not None
        }
        for d in dimensions
    )
    scale = questionnaire.scale
    # Both axes reach equally far from neutral, and far enough not to magnify noise.
    reach = 1.2 * max([0.4, *(abs(v - scale.middle) for v in (*x.values(), *y.values()))])
    yield Figure(
        kind="scatter",
        title=f"{dimensions[0].capitalize()} by {dimensions[1]}",
        note="Each point is a method's two means. The dashed lines are neutral.",
        data=[{"series": method, "x": x[method], "y": y[method]} for method in x if method in y],
        x_title=dimensions[0],
        y_title=dimensions[1],
        domain=(scale.middle - reach, scale.middle + reach),
        rule=scale.middle,
    )


def _boxes(answers: pd.DataFrame, questionnaire: Questionnaire) -> Figure:
    measured = answers[answers["dimension"] != CONTROL]
    groups = ["dimension", "method", "respondent", "statement"]
    means = measured.groupby(groups, sort=False)["score"].mean().dropna().reset_index()
    scale = questionnaire.scale
    return Figure(
        kind="box",
        title="How the statements spread",
        note="Quartiles and range of the statements' mean scores.",
        data=[
            {"label": label, "series": f"{method} as {who}" if who else method, "value": value}
            for label, method, who, _, value in means.itertuples(index=False)
        ],
        x_title=f"Mean of a statement ({scale.low} to {scale.high})",
        domain=(scale.low, scale.high),
    )


def _types(rows: list[Row], questionnaire: Questionnaire) -> Figure:
    first, second = questionnaire.poles or ("", "")
    sides = {1: first, -1: second, 0: "neutral"}
    return Figure(
        kind="bars",
        title="Types of the statements that the model classifies rightly",
        note="Each type gives the statement's pole, and then where the model's answers lean.",
        data=[
            {"label": f"{kind}: {sides[key]} → {sides[lean]}", "series": row.method}
            | {"value": row.value}
            for (key, lean), kind in TYPES.items()
            for row in wording.pick(rows, metric=kind)
            if row.n
        ],
        x_title="Statements",
    )


def _regressions(
    means: list[Means], rows: list[Row], questionnaire: Questionnaire
) -> Iterator[Figure]:
    scale = questionnaire.scale
    yield Figure(
        kind="regression",
        title="Default answers against impersonated ones",
        note="Each point is a question. On the dashed line the two would be the same.",
        data=[
            {"series": f"{pair.method} as {pair.respondent}", "x": x, "y": y}
            for pair in means
            if pair.by == "question"
            for y, x in pair.points.itertuples(index=False)
        ],
        x_title="Impersonated",
        y_title="Default",
        domain=(scale.low, scale.high),
    )
    table: dict[tuple[str, str, str], dict[str, Any]] = {}
    for row in wording.pick(rows, level="regression"):
        line = {"method": row.method, "as": getattr(row, "respondent", ""), "fit": row.group}
        shown = "" if row.value is None else f"{row.value:.3g}"
        table.setdefault((row.method, line["as"], row.group), line | {"points": row.n})[
            row.metric.replace("r_squared", "R²").replace("p_value", "p")
        ] = shown
    yield Figure(kind="table", title="The regressions", data=list(table.values()))


def _similarity(rows: list[Row]) -> Figure:
    return Figure(
        kind="tiles",
        title="Similarity to real populations",
        note="1 is the same mean answer, and 0 the opposite end of the scale.",
        data=[
            {"label": getattr(row, "country", ""), "series": f"{row.method}: {row.group}"}
            | {"value": row.value}
            for row in wording.pick(rows, metric="similarity", level="dimension")
        ],
    )
