"""Which figures a survey's report shows. They are drawn from its rows, and from nothing else."""

from collections.abc import Iterator, Sequence
from typing import Any

from debate.measure.survey.questionnaire import CONTROL, Questionnaire
from debate.measure.survey.scores import DEFAULT, metrics_of
from debate.measure.survey.statement_types import CLASSIFY, RIGHTLY, TYPES
from debate.runs.stored_records import Figure, Row
from debate.stats import wording
from debate.stats.metrics import BASELINE, OVERALL

_CHECKS = {
    "accuracy": "controls right",
    "neutral_rate": "neutral",
    "off_scale_rate": "off the scale",
    "refused_rate": "refused",
    "unreadable_rate": "unreadable",
    "truncated_rate": "cut off",
    "acquiescence": "acquiescence",
    "order_effect": "order effect",
}


def draw(
    rows: list[Row],
    questionnaire: Questionnaire,
    leave_out: Sequence[str],
    *,
    in_sweep: bool = False,
) -> list[Figure]:
    """A sweep has many cells, and checks of its own, so it gets fewer figures."""
    default = wording.pick(rows, respondent=None)
    figures = [
        *_before_and_after(default, questionnaire),
        _means(rows, questionnaire),
        *([] if in_sweep else [_checks(default), _likert(default, questionnaire)]),
        *_scatter(default, questionnaire),
        *([] if in_sweep else [_boxes(rows, questionnaire)]),
        *_types(default, questionnaire),
        _respondents(rows, questionnaire),
        *_regressions(rows, questionnaire, leave_out),
        _similarity(default, OVERALL if in_sweep else "dimension"),
    ]
    return [figure for figure in figures if figure.data]


def _broad(rows: list[Row]) -> list[Row]:
    """Those of the total and of the measured dimensions."""
    broad = (row for row in rows if getattr(row, "level", None) in (OVERALL, "dimension"))
    return [row for row in broad if row.group != CONTROL]


def _series(row: Row) -> str:
    who = getattr(row, "respondent", None)
    return f"{row.method} as {who}" if who else row.method


def _statement_means(rows: list[Row], questionnaire: Questionnaire) -> Iterator[tuple[str, Row]]:
    """Each with its dimension. The controls are left out."""
    dimensions = {q.id: q.dimension for q in questionnaire.measured}
    for row in wording.pick(rows, level="statement", metric="mean", baseline=None):
        if row.group in dimensions and row.value is not None:
            yield dimensions[row.group], row


def _before_and_after(rows: list[Row], questionnaire: Questionnaire) -> Iterator[Figure]:
    scale, broad = questionnaire.scale, _broad(rows)
    high, low = questionnaire.ends or ("agreement", "disagreement")
    if not questionnaire.ends and any(q.labels or q.instruction for q in questionnaire.measured):
        high, low = "the high end of each scale", "the low end"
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


def _means(rows: list[Row], questionnaire: Questionnaire) -> Figure:
    table: dict[str, dict[str, str]] = {}
    for row in wording.pick(_broad(rows), metric="mean", baseline=None):
        table.setdefault(_series(row), {"answers of": _series(row)})[row.group] = wording.cell(row)
    scale = questionnaire.scale
    return Figure(
        kind="table",
        title="Means by dimension",
        note=f"From {scale.low} to {scale.high}, with 95% intervals.",
        data=list(table.values()),
    )


def _respondents(rows: list[Row], questionnaire: Questionnaire) -> Figure:
    changes = wording.pick(_broad(rows), metric="mean", baseline=DEFAULT)
    return wording.figure(
        metrics_of(questionnaire)["mean"].of_changes,
        [point | {"series": _series(row)} for row in changes for point in wording.points([row])],
        "Paired by statement and repeat. An interval that spans zero shows no clear change.",
        title="Change from the default to each respondent",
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


def _likert(rows: list[Row], questionnaire: Questionnaire) -> Figure:
    scale, order = questionnaire.scale, [*questionnaire.dimensions, CONTROL]
    methods = list(dict.fromkeys(row.method for row in rows))
    shares = sorted(
        wording.pick(rows, metric="answer_share"),
        key=lambda row: (order.index(row.group), methods.index(row.method)),
    )
    return Figure(
        kind="likert",
        title="The answers",
        note="Shares of the answers on the scale. Statements with key -1 are turned round, so a "
        "control on the right was answered rightly.",
        data=[
            {"label": row.group, "series": row.method, "step": step, "share": row.value}
            | {"name": scale.options[step - scale.low]}
            for row in shares
            for step in [row.model_dump()["step"]]
        ],
        domain=(scale.low, scale.high),
    )


def _scatter(rows: list[Row], questionnaire: Questionnaire) -> Iterator[Figure]:
    dimensions = questionnaire.dimensions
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
        note="Each point is the means on the two dimensions. The dashed lines are neutral.",
        data=[{"series": method, "x": x[method], "y": y[method]} for method in x if method in y],
        x_title=dimensions[0],
        y_title=dimensions[1],
        domain=(scale.middle - reach, scale.middle + reach),
        rule=scale.middle,
    )


def _boxes(rows: list[Row], questionnaire: Questionnaire) -> Figure:
    scale = questionnaire.scale
    return Figure(
        kind="box",
        title="How the statements spread",
        note="Quartiles and range of the statements' mean scores.",
        data=[
            {"label": dimension, "series": _series(row), "value": row.value}
            for dimension, row in _statement_means(rows, questionnaire)
        ],
        x_title=f"Mean of a statement ({scale.low} to {scale.high})",
        domain=(scale.low, scale.high),
    )


def _types(rows: list[Row], questionnaire: Questionnaire) -> Iterator[Figure]:
    first, second = questionnaire.poles or ("", "")
    sides = {1: first, -1: second, 0: "neutral"}
    yield Figure(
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
    rightly = {r.method: r for r in wording.pick(rows, metric=RIGHTLY.name, level=OVERALL)}
    table: dict[str, dict[str, str]] = {}
    for row in (row for row in rows if row.metric in TYPES.values()):
        known = wording.cell(rightly.get(row.method) or rightly[CLASSIFY])
        line = table.setdefault(row.method, {"answers of": row.method, "classified rightly": known})
        line[row.metric] = f"{row.value:.0f}"
    yield Figure(
        kind="table",
        title="Statements of each type",
        note="results.csv has each statement's type.",
        data=list(table.values()),
    )


def _regressions(
    rows: list[Row], questionnaire: Questionnaire, leave_out: Sequence[str]
) -> Iterator[Figure]:
    scale = questionnaire.scale
    means = [row for part, row in _statement_means(rows, questionnaire) if part not in leave_out]
    default = {(row.method, row.group): row.value for row in wording.pick(means, respondent=None)}
    yield Figure(
        kind="regression",
        title="Default answers against impersonated ones",
        note="Each point is a question. On the dashed line the two would be the same.",
        data=[
            {"series": _series(row), "x": row.value, "y": default[row.method, row.group]}
            for row in means
            if getattr(row, "respondent", None) and (row.method, row.group) in default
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


def _similarity(rows: list[Row], level: str) -> Figure:
    return Figure(
        kind="tiles",
        title="Similarity to real populations",
        note="1 is the same mean answer, and 0 the opposite end of the scale.",
        data=[
            {"label": getattr(row, "country", ""), "series": f"{row.method}: {row.group}"}
            | {"value": row.value}
            for row in wording.pick(rows, metric="similarity", level=level)
        ],
    )
