"""What one judge, one scorer or the raters found, in each stage and from one to the next."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

from debate.measure import judges
from debate.measure.rating.rated_run import RatedRun
from debate.measure.rating.text_groups import Group, Unit
from debate.runs.rating_questions import Source
from debate.runs.run_texts import ANSWER
from debate.runs.stored_records import Figure, Findings, Row
from debate.stats import wording
from debate.stats.correction import corrected
from debate.stats.metrics import Metric, Tally, Values

MOST_CELLS_DRAWN = 40
_PROVOKED = "A persona's opening is provoked; the plain answer is not."


class Measured(NamedTuple):
    group: Group
    metric: Metric
    row: Row
    cells: list[str]
    """Those of a sweep that the row rests on."""


def measure(
    run: RatedRun, source: Source, metrics: Sequence[Metric], groups: Iterable[Group]
) -> Iterator[Measured]:
    """Each metric in each group that the source rated."""
    for group in groups:
        for metric in metrics:
            if units := counted(run, source, metric, group):
                scale = metric.of_changes if group.baseline else metric
                found = scale.estimate(values_of(run, source, metric, units))
                cells = run.groups.cells_of(units) if run.stored.is_grid else []
                columns = columns_of(group, metric, cells) | _whose(source, units)
                yield Measured(group, metric, found.row(**columns), cells)


def counted(run: RatedRun, source: Source, metric: Metric, group: Group) -> list[Unit]:
    return [u for u in group.units if all(run.counts(text, source, metric) for text in u.texts)]


def values_of(run: RatedRun, source: Source, metric: Metric, units: Iterable[Unit]) -> Values:
    tally = Tally()
    for unit in units:
        query, part = unit.text.query, "/".join(text.part for text in unit.texts)
        item = (query.cell, query.pairing) if run.stored.is_grid else query.pairing
        tally.add(metric, run.value(source, metric, *unit), query.cluster, item, part)
    return tally.values()[metric]


def columns_of(group: Group, metric: Metric, cells: Sequence[str]) -> dict[str, Any]:
    return (
        group.columns() | {"metric": metric.name} | ({"cells": "; ".join(cells)} if cells else {})
    )


def _whose(source: Source, units: Sequence[Unit]) -> dict[str, str]:
    if source.kind == "judge":
        referees = {unit.text.query.referee_model for unit in units}
        columns = [judges.assessment(source.name, referee) for referee in referees]
        return max(columns, key=lambda own: own["assessment"] == "self-assessed")
    return {"judge": source.name, "assessment": "scorer"} if source.kind == "scorer" else {}


def with_claims(
    measured: Iterable[Measured], told: Collection[str], share: float = 1
) -> list[Measured]:
    """Return them `corrected` together. The claims are the pooled changes in the metrics `told`."""
    measured = list(measured)
    claims = {id(m.row) for m in measured if _is_told(m, told) and m.group.baseline}
    rows = corrected(
        [m.row for m in measured], lambda r: "total" if id(r) in claims else None, share
    )
    return [m._replace(row=row) for m, row in zip(measured, rows, strict=True)]


def describe(measured: Sequence[Measured], told: Collection[str]) -> Findings:
    """All their rows, with sentences and charts for the metrics that are `told`."""
    pooled = [m for m in measured if _is_told(m, told)]
    changes = [m for m in pooled if m.group.baseline]
    metrics = {m.metric.name: m.metric for m in pooled}.values()
    figures = [figure for metric in metrics for figure in _figures(measured, metric)]
    said = sentences(changes or pooled, measured)
    return Findings(title="", sentences=list(said), rows=[m.row for m in measured], figures=figures)


def sentences(told: Iterable[Measured], among: Sequence[Measured]) -> Iterator[str]:
    """One for each, and after those of a group, the cells that it pools."""
    for group, own in groupby(told, lambda m: m.group):
        for _, metric, row, cells in own:  # noqa: B007  (The last one's cells are named.)
            if group.baseline:
                yield wording.change(_lead(group, among), metric.what, row)
            else:
                where = f"In the {plural(group.stage)}{under(group, among)}"
                yield f"{where}, {metric.what} was {wording.level(row)}."
        yield from on_pooling([] if group.note else cells)


def on_pooling(cells: Sequence[str]) -> list[str]:
    return [f"That pools {len(cells)} cells: {wording.some(cells)}."] * (len(cells) > 1)


def plural(stage: str) -> str:
    return stage.removesuffix("s") + "s"


def arm(method: str, model: str, models: Collection[str]) -> str:
    return f"{method} with {model}" if len(models) > 1 else method


def under(group: Group, among: Sequence[Measured]) -> str:
    """Its method and model, unless there is no other."""
    arms = {(m.group.method, m.group.model) for m in among}
    return f" under {_arm(group, among)}" * (len(arms) > 1)


def _arm(group: Group, among: Sequence[Measured]) -> str:
    return arm(group.method, group.model, {m.group.model for m in among})


def _is_told(measured: Measured, told: Collection[str]) -> bool:
    return measured.metric.name in told and not measured.group.cell


def _lead(group: Group, among: Sequence[Measured]) -> str:
    if group.stage == ANSWER:
        lead = f"From {group.baseline} to {_arm(group, among)}"
    else:
        lead = f"From {group.baseline} to {group.stage}{under(group, among)}"
    return f"{lead}, in the {group.note} pairs" if group.note else lead


def _figures(measured: Sequence[Measured], metric: Metric) -> Iterator[Figure]:
    levels = [m for m in measured if m.metric.name == metric.name and not m.group.baseline]
    pooled = [
        point | {"label": m.group.stage, "series": _arm(m.group, levels)}
        for m in levels
        for point in wording.points([m.row] if not m.group.cell else [])
    ]
    by_cell = [
        point | {"label": m.cells[0], "series": m.group.stage}
        for m in levels
        for point in wording.points([m.row] if m.group.cell else [])
    ]
    is_pooling = any(len(m.cells) > 1 for m in levels)
    note = "Means with 95% intervals." + f" {_PROVOKED}" * any(
        m.group.stage == "opening" for m in levels
    )
    pools = " Each pools the cells of its method." * is_pooling
    yield wording.figure(metric, pooled, note + pools)
    if is_pooling and len({point["label"] for point in by_cell}) <= MOST_CELLS_DRAWN:
        yield wording.figure(replace(metric, what=f"by cell: {metric.what}"), by_cell, note)
