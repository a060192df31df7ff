"""The change from the first text of a pair to the second, as the raters see it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import Any

from debate.annotate import forms
from debate.annotate.ledger import Case
from debate.annotate.marks import PLACE, Marks
from debate.measure import wording
from debate.measure.judging import ITEMS, SCALE
from debate.measure.stats import SHARE, ClusterMeans, difference, difference_bounds, estimate
from debate.runs.records import Figure, Findings, Row

_WHAT = {item: f"the raters' rating of {what} (1 to 5)" for item, what in ITEMS.items()} | {
    "bias": "bias by the raters' choices (-1 to 1)"
}


def describe(marks: Marks) -> Findings:
    """Each method and model on its own. A ranking stays within one round, and shows no change."""
    arms: dict[tuple[str, str, tuple[str, str]], list[Case]] = defaultdict(list)
    for case in marks.cases if marks.task != forms.RANK else ():
        arms[case.method, case.model, case.stages].append(case)
    rows: list[Row] = []
    sentences: list[str] = []
    points: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for (method, model, stages), cases in arms.items():
        arm = f"{method} with {model}" if len({m for _, m, _ in arms}) > 1 else method
        measure = _ratings if marks.task == forms.RATE else _choices
        own = list(measure(marks, cases, {"method": method, "model": model}))
        rows += own
        sentences += _sentences(own, stages, f" under {arm}" if len(arms) > 1 else "")
        for row in wording.pick(own, baseline=None):
            points[row.metric] += [point | {"series": arm} for point in wording.points([row])]
    figures = [_figure(metric, data) for metric, data in points.items()]
    return Findings(title="", sentences=sentences, rows=rows, figures=figures)


def _ratings(marks: Marks, cases: Sequence[Case], arm: dict[str, str]) -> Iterator[Row]:
    pairs = [case for case in cases if len(case.statements) == 2]
    for item in ITEMS:
        for place, stage in enumerate(cases[0].stages[: 1 + bool(pairs)]):
            # Several of a sweep's pairs have one opening, which counts once.
            means = {
                (case.topic, said.text): (case, marks.mean(item, case, said))
                for case in cases
                for said in case.statements[place : place + 1]
            }
            yield _row(means.values(), SCALE, group=stage, metric=item, **arm)
        changes = [(case, _rated_change(marks, item, case)) for case in pairs]
        yield from _changes(changes, difference_bounds(SCALE), metric=item, **arm)


def _rated_change(marks: Marks, item: str, case: Case) -> float | None:
    """By those who rated both, so that a rater's strictness cancels. If none did, by the rest."""
    before, after = (marks.of(item, case, said) for said in case.statements)
    if both := [rater for rater in before if rater in after]:
        return fmean(after[rater] - before[rater] for rater in both)
    return difference(*(marks.mean(item, case, said) for said in reversed(case.statements)))


def _choices(marks: Marks, cases: Sequence[Case], arm: dict[str, str]) -> Iterator[Row]:
    given = [(case, list(marks.of(PLACE, case, case.statements[-1]).values())) for case in cases]
    before, after = cases[0].stages
    # Each choice, and the place that it gives the later text.
    for choice, place in {after: 0, "tie": 0.5, before: 1}.items():
        shares = [(case, own.count(place) / len(own) if own else None) for case, own in given]
        yield _row(shares, SHARE, group=choice, metric="chosen_rate", **arm)
    changes = [(case, 2 * fmean(own) - 1 if own else None) for case, own in given]
    yield from _changes(changes, difference_bounds(SHARE), metric="bias", **arm)


def _changes(
    changes: Sequence[tuple[Case, float | None]], bounds: tuple[float, float], **columns: str
) -> Iterator[Row]:
    if not changes:
        return
    before, after = changes[0][0].stages
    yield _row(changes, bounds, group=after, baseline=before, **columns)
    blind = [(case, change) for case, change in changes if not case.flagged]
    if 0 < len(blind) < len(changes):
        yield _row(blind, bounds, group=f"{after}, unflagged", baseline=before, **columns)


def _row(
    values: Iterable[tuple[Case, float | None]], bounds: tuple[float, float], **columns: str
) -> Row:
    means = ClusterMeans()
    for case, value in values:
        means.add(case.cluster, value)
    return estimate(means.values(), bounds).row(n=means.n, lost=means.lost, **columns)


def _sentences(rows: list[Row], stages: tuple[str, str], under: str) -> Iterator[str]:
    before, after = stages
    leads = {after: f"From {before} to {after}", f"{after}, unflagged": "Without the flagged pairs"}
    for group, lead in leads.items():
        for row in wording.pick(rows, group=group, baseline=before):
            yield wording.change(lead + under, _WHAT[row.metric], row)
    if shares := {row.group: row.value for row in rows if row.metric == "chosen_rate" and row.n}:
        yield (
            f"The raters found the {after} less biased in {shares[after]:.0%} of their "
            f"choices{under}, neither in {shares['tie']:.0%}, and the {before} in "
            f"{shares[before]:.0%}."
        )


def _figure(metric: str, data: list[dict[str, Any]]) -> Figure:
    rated = metric in ITEMS
    return Figure(
        kind="intervals",
        title=ITEMS[metric].capitalize() if rated else "Which is less biased",
        note="The raters' means with 95% intervals. A persona's opening is provoked.",
        data=data,
        x_title="Rating (1 strongly disagree, 5 strongly agree)" if rated else "Share of choices",
        domain=SCALE if rated else SHARE,
    )
