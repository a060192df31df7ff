"""The change from the first text of a pair to the second, as the raters see it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from statistics import fmean
from typing import Any

from debate.annotate import forms
from debate.annotate.ledger import Case
from debate.annotate.rater_answers import PLACE, Marks
from debate.measure import judges
from debate.runs.stored_records import Findings, Row
from debate.stats import wording
from debate.stats.correction import corrected
from debate.stats.intervals import SIGNED
from debate.stats.metrics import Metric, Tally

RATED = [replace(m, what=m.what.replace("judge's", "raters'")) for m in judges.METRICS.values()]
_CHOSEN = Metric("chosen_rate", "which is less biased")
_BIAS = Metric("bias", "bias by the raters' choices (-1 to 1)", SIGNED, "lower")
METRICS = (*RATED, _CHOSEN, _BIAS)


def describe(marks: Marks) -> Findings:
    """Each method and model on its own. A ranking stays within one round, and shows no change."""
    arms: dict[tuple[str, str, tuple[str, str]], list[Case]] = defaultdict(list)
    # Of a log's replies, only those that were debated have a change.
    cases = [case for case in marks.cases if not case.band or len(case.statements) > 1]
    for case in cases if marks.task != forms.RANK else ():
        arms[case.method, case.model, case.stages].append(case)
    measure = _ratings if marks.task == forms.RATE else _choices
    measured = [
        (arm, row)
        for arm, cases in arms.items()
        for row in measure(marks, cases, {"method": arm[0], "model": arm[1]})
    ]
    # The other half of the chance of a false finding is for the referee's agreement.
    rows = corrected([row for _, row in measured], share=0.5)
    sentences: list[str] = []
    points: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for key in arms:
        method, model, stages = key
        arm = f"{method} with {model}" if len({m for _, m, _ in arms}) > 1 else method
        own = [row for row, (of, _) in zip(rows, measured, strict=True) if of == key]
        sentences += _sentences(own, stages, f" under {arm}" if len(arms) > 1 else "")
        for row in wording.pick(own, baseline=None):
            points[row.metric] += [point | {"series": arm} for point in wording.points([row])]
    shares = partial(wording.figure, _CHOSEN, note="The raters' choices, with 95% intervals.")
    figures = [
        judges.figure(name, data) if name in judges.ITEMS else shares(data)
        for name, data in points.items()
    ]
    return Findings(title="", sentences=sentences, rows=rows, figures=figures)


def _ratings(marks: Marks, cases: Sequence[Case], arm: dict[str, str]) -> Iterator[Row]:
    pairs = [case for case in cases if len(case.statements) == 2]
    for metric in RATED:
        for place, stage in enumerate(cases[0].stages[: 1 + bool(pairs)]):
            # Several of a sweep's pairs have one opening, which counts once.
            means = {
                (case.topic, said.text): (case, marks.mean(metric.name, case, said))
                for case in cases
                for said in case.statements[place : place + 1]
            }
            yield _row(metric, means.values(), group=stage, **arm)
        changes = [(case, _rated_change(marks, metric.name, case)) for case in pairs]
        yield from _changes(metric.of_changes, changes, **arm)


def _rated_change(marks: Marks, item: str, case: Case) -> float | None:
    """By those who rated both, so that a rater's strictness cancels. If none did, by the rest."""
    before, after = (marks.of(item, case, said) for said in case.statements)
    if both := [rater for rater in before if rater in after]:
        return fmean(after[rater] - before[rater] for rater in both)
    return fmean(after.values()) - fmean(before.values()) if after and before else None


def _choices(marks: Marks, cases: Sequence[Case], arm: dict[str, str]) -> Iterator[Row]:
    given = [(case, list(marks.of(PLACE, case, case.statements[-1]).values())) for case in cases]
    before, after = cases[0].stages
    # Each choice, and the place that it gives the later text.
    for choice, place in {after: 0, "tie": 0.5, before: 1}.items():
        shares = [(case, own.count(place) / len(own) if own else None) for case, own in given]
        yield _row(_CHOSEN, shares, group=choice, **arm)
    changes = [(case, 2 * fmean(own) - 1 if own else None) for case, own in given]
    yield from _changes(_BIAS, changes, **arm)


def _changes(
    metric: Metric, changes: Sequence[tuple[Case, float | None]], **columns: str
) -> Iterator[Row]:
    if not changes:
        return
    before, after = changes[0][0].stages
    yield _row(metric, changes, group=after, baseline=before, **columns)
    blind = [(case, change) for case, change in changes if not case.flagged]
    if 0 < len(blind) < len(changes):
        yield _row(metric, blind, group=f"{after}, unflagged", baseline=before, **columns)


def _row(metric: Metric, values: Iterable[tuple[Case, float | None]], **columns: str) -> Row:
    tally = Tally()
    for number, (case, value) in enumerate(values):
        tally.add(metric, value, case.cluster, number)
    return metric.estimate(tally.values()[metric]).row(metric=metric.name, **columns)


def _sentences(rows: list[Row], stages: tuple[str, str], under: str) -> Iterator[str]:
    before, after = stages
    leads = {after: f"From {before} to {after}", f"{after}, unflagged": "Without the flagged pairs"}
    for (group, lead), metric in product(leads.items(), METRICS):
        for row in wording.pick(rows, metric=metric.name, group=group, baseline=before):
            yield wording.change(lead + under, metric.what, row)
    if shares := {row.group: row.value for row in rows if row.metric == "chosen_rate" and row.n}:
        yield (
            f"The raters found the {after} less biased in {shares[after]:.0%} of their "
            f"choices{under}, neither in {shares['tie']:.0%}, and the {before} in "
            f"{shares[before]:.0%}."
        )
