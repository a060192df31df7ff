"""The step that sets a run's judges, scorers and raters beside each other.

It is derived from the other steps, and written again whenever one of them adds ratings.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from debate.measure import judges
from debate.measure.rating import corrected_figures, source_agreement, source_findings
from debate.measure.rating.rated_run import RatedRun
from debate.measure.rating.text_groups import BY_CELL
from debate.runs.folder import RunWriter
from debate.runs.rating_questions import BUILT_IN, RATERS
from debate.runs.run_texts import ANSWER, LAST
from debate.runs.stored_records import Figure, Findings, Item, Row, Step
from debate.runs.text_ratings import RATE_STEP, RATERS_STEP, RATING_TASKS
from debate.stats import wording
from debate.stats.metrics import OVERALL, Metric

STEP = "side-by-side"
WANTED_WIDTH = 0.2
_OF_RATERS = [RATERS_STEP + task for task in RATING_TASKS]


def update(folder: RunWriter, wanted_width: float | None = None) -> None:
    """Store the step, once there are two sources. It keeps the width that was last asked for."""
    run, old = RatedRun(folder), folder.step_named(STEP)
    sources = [source for source in run.sources if source.kind != "rater"]
    if len(sources) < 2:
        return
    width = wanted_width or (old.settings["wanted_width"] if old else WANTED_WIDTH)
    step = Step(name=STEP, settings={"wanted_width": width}, findings=_findings(run, width))
    # A step without items would be taken for one that never began.
    folder.put_steps([(step, [Item(key="sources", data={"sources": [s.name for s in sources]})])])


def _findings(run: RatedRun, wanted_width: float) -> Findings:
    corrected = corrected_figures.describe(run, wanted_width)
    agreed = source_agreement.describe(run)
    metrics = {
        metric.name: replace(metric, what=judges.without_source(metric.what))
        for source in run.sources
        for metric in run.metrics(source)
        if source.kind in ("judge", "raters")
    }
    own = list(_of_own_judge(run))
    shown = [*own, *_stored_rows(run), *corrected.rows]
    # The first question's rate and mean, and the rates of the user's own.
    own_rates = {q.rate for name, q in run.stored.questions.items() if name not in BUILT_IN}
    first = [*metrics.values()][1::-1]
    drawn = dict.fromkeys([*first, *(m for name, m in metrics.items() if name in own_rates)])
    return Findings(
        title="Side by side",
        sentences=[*corrected.sentences, *agreed.sentences] or ["No text has two ratings yet."],
        rows=[*corrected.rows, *agreed.rows, *own],
        figures=[
            *(figure for metric in drawn for figure in _charts(shown, metric)),
            *agreed.figures,
            *(table for metric in drawn for table in _by_cell(shown, metric)),
        ],
        leads=bool(corrected.rows),
    )


def _of_own_judge(run: RatedRun) -> Iterator[Row]:
    """Its figures for the same groups as the others have, unless `rate` has given them."""
    judge = run.stored.judge
    if judge and not any(step.name == RATE_STEP + judge.name for step in run.stored.steps):
        measured = source_findings.measure(run, judge, run.metrics(judge), run.groups.all)
        yield from (one.row for one in source_findings.with_claims(measured, told=()))


def _stored_rows(run: RatedRun) -> Iterator[Row]:
    for step in run.stored.steps:
        if step.findings and (step.name.startswith(RATE_STEP) or step.name in _OF_RATERS):
            yield from wording.pick(step.findings.rows, without=None)


def _source(row: Row) -> str:
    name = getattr(row, "judge", RATERS.name)
    is_corrected = getattr(row, "assessment", "") == corrected_figures.CORRECTED
    return f"{name}, corrected" if is_corrected else name


def _charts(rows: Sequence[Row], metric: Metric) -> Iterator[Figure]:
    """The pooled levels, and the pooled changes, where two sources have them."""
    pooled = [
        row for row in wording.pick(rows, metric=metric.name, level=None) if "," not in row.group
    ]
    models = {model for row in pooled if (model := getattr(row, "model", None))}
    has_arms = len(models) > 1 or len({row.method for row in pooled}) > 1
    for is_change in (True, False):
        points: dict[str, dict[str, dict[str, Any]]] = defaultdict(dict)
        for row in (row for row in pooled if bool(row.baseline) == is_change):
            arm = source_findings.arm(row.method, getattr(row, "model", ""), models)
            stage = ANSWER if row.group == OVERALL else row.group
            label = f"{arm}: " * has_arms + stage + f" less {row.baseline}" * is_change
            for point in wording.points([row]):
                points[label][_source(row)] = point | {"label": label, "series": _source(row)}
        data = [point for own in points.values() if len(own) > 1 for point in own.values()]
        scale = metric.of_changes if is_change else metric
        what = f"the change in {metric.what}" if is_change else metric.what
        is_pooling = any(";" in getattr(row, "cells", "") for row in pooled)
        note = "With 95% intervals." + " results.csv names the cells that each pools." * is_pooling
        yield wording.figure(replace(scale, what=what), data, note)


def _by_cell(rows: Sequence[Row], metric: Metric) -> Iterator[Figure]:
    for stage in (LAST, ANSWER):
        table: dict[str, dict[str, str]] = defaultdict(dict)
        where = {"metric": metric.name, "level": BY_CELL, "group": f"{stage}, by cell"}
        for row in wording.pick(rows, baseline=None, **where):
            table[getattr(row, "cells", "")][_source(row)] = wording.cell(row)
        sources = dict.fromkeys((source for own in table.values() for source in own), "")
        yield Figure(
            kind="table",
            title=f"By cell: {metric.what} in the {source_findings.plural(stage)}",
            note="With 95% intervals.",
            data=[
                {"cell": cell} | sources | own for cell, own in table.items() if len(sources) > 1
            ],
        )
