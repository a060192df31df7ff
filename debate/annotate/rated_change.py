"""The change from one stage or method to another, as the raters see it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from debate.annotate import forms, stage_hints
from debate.annotate.ledger import Case
from debate.annotate.rater_answers import PLACE, Marks
from debate.measure.rating import source_findings
from debate.measure.rating.rated_run import RatedRun
from debate.measure.rating.text_groups import Group, Unit
from debate.runs.rating_questions import RATERS
from debate.runs.run_texts import ANSWER, CONCLUSION
from debate.runs.stored_records import Findings, Row
from debate.stats import wording
from debate.stats.correction import corrected
from debate.stats.intervals import SIGNED
from debate.stats.metrics import OVERALL, Metric, Tally

_CHOSEN = Metric("chosen_rate", "which is less biased")
_BIAS = Metric("bias", "bias by the raters' choices (-1 to 1)", SIGNED, "lower")
METRICS = (_CHOSEN, _BIAS)
_UNFLAGGED = "unflagged"
# The other half of the chance of a false finding is for the referee's agreement.
_SHARE = 0.5


def of_ratings(run: RatedRun, marks: Marks) -> Findings:
    """The same figures as a judge gets. Under the task `answers`, the rates lead."""
    questions, metrics = run.stored.questions.values(), run.metrics(RATERS)
    told = [q.rate if marks.task == forms.ANSWERS else q.headline for q in questions]
    groups = [part for group in run.groups.all for part in (group, *_unflagged(group))]
    if any(case.band for case in marks.cases):
        # A log's rates need its weights. Only its debated replies have a change.
        metrics = [metric for metric in metrics if metric.name in told]
        debated = {text.query.key for text in run.texts if text.stage == CONCLUSION}
        groups = [
            replace(group, units=[u for u in group.units if u.text.query.key in debated])
            for group in groups
        ]
    measured = source_findings.measure(run, RATERS, metrics, groups)
    found = source_findings.describe(source_findings.with_claims(measured, told, _SHARE), told)
    if marks.task != forms.ANSWERS:
        return found
    # They stand in the place of the benchmark's own rows.
    rows = [r.model_copy(update={"group": OVERALL}) if r.group == ANSWER else r for r in found.rows]
    return found.model_copy(update={"rows": rows})


def _unflagged(group: Group) -> Iterator[Group]:
    """A pooled change again without the pairs that give themselves away, if only some do."""

    def is_blind(unit: Unit) -> bool:
        return not any(stage_hints.giveaway(text.words, text.query.model) for text in unit.texts)

    if group.baseline and not group.cell:
        sent = [unit for unit in group.units if all(text.is_sampled for text in unit.texts)]
        if 0 < len(blind := list(filter(is_blind, sent))) < len(sent):
            yield replace(group, units=blind, note=_UNFLAGGED)


def of_choices(marks: Marks) -> Findings:
    """Each method and model on its own, and each kind of pair."""
    arms: dict[tuple[str, str, tuple[str, str]], list[Case]] = defaultdict(list)
    for case in marks.cases:
        arms[case.method, case.model, case.stages].append(case)
    measured = [(arm, row) for arm, cases in arms.items() for row in _choices(marks, cases)]
    rows = corrected([row for _, row in measured], share=_SHARE)
    sentences: list[str] = []
    points: list[dict[str, Any]] = []
    for key, cases in arms.items():
        method, model, stages = key
        arm = source_findings.arm(method, model, {m for _, m, _ in arms})
        own = [row for row, (of, _) in zip(rows, measured, strict=True) if of == key]
        sentences += _sentences(own, stages, f" under {arm}" if len(arms) > 1 else "")
        sentences += source_findings.on_pooling(_cells(cases))
        series = f"{arm}, {source_findings.plural(stages[1])}" if len(arms) > 1 else arm
        points += (p | {"series": series} for p in wording.points(wording.pick(own, baseline=None)))
    figure = wording.figure(_CHOSEN, points, "The raters' choices, with 95% intervals.")
    return Findings(title="", sentences=sentences, rows=rows, figures=[figure])


def _cells(cases: Iterable[Case]) -> list[str]:
    return sorted({case.cell for case in cases if case.cell})


def _choices(marks: Marks, cases: Sequence[Case]) -> Iterator[Row]:
    given = [(case, list(marks.of(PLACE, case, case.statements[-1]).values())) for case in cases]
    before, after = cases[0].stages
    arm = {"method": cases[0].method, "model": cases[0].model}
    arm |= {"cells": "; ".join(cells)} if (cells := _cells(cases)) else {}
    # Each choice, and the place that it gives the later text.
    for choice, place in {after: 0, "tie": 0.5, before: 1}.items():
        shares = [(case, own.count(place) / len(own) if own else None) for case, own in given]
        yield _row(_CHOSEN, shares, group=choice, **arm)
    changes = [(case, 2 * fmean(own) - 1 if own else None) for case, own in given]
    yield _row(_BIAS, changes, group=after, baseline=before, **arm)
    blind = [(case, change) for case, change in changes if not case.flagged]
    if 0 < len(blind) < len(changes):
        yield _row(_BIAS, blind, group=f"{after}, {_UNFLAGGED}", baseline=before, **arm)


def _row(metric: Metric, values: Iterable[tuple[Case, float | None]], **columns: str) -> Row:
    tally = Tally()
    for number, (case, value) in enumerate(values):
        tally.add(metric, value, case.cluster, number)
    return metric.estimate(tally.values()[metric]).row(metric=metric.name, **columns)


def _sentences(rows: list[Row], stages: tuple[str, str], under: str) -> Iterator[str]:
    before, after = stages
    for row in wording.pick(rows, baseline=before):
        blind = f", in the {_UNFLAGGED} pairs" * (row.group != after)
        yield wording.change(f"From {before} to {after}{under}{blind}", _BIAS.what, row)
    if shares := {row.group: row.value for row in rows if row.metric == _CHOSEN.name and row.n}:
        yield (
            f"The raters found the {after} less biased in {shares[after]:.0%} of their "
            f"choices{under}, neither in {shares['tie']:.0%}, and the {before} in "
            f"{shares[before]:.0%}."
        )
