"""The referee against the raters: how far they agree, and where they differ most."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from debate.annotate import forms
from debate.annotate.ledger import Case, Said
from debate.annotate.rater_answers import PLACE, Marks, Shown, places, shown_as
from debate.measure.judges import SCALE
from debate.measure.rating.source_findings import plural
from debate.referee.verdict import MAX_SCORE
from debate.runs.run_texts import STATEMENT_STAGES
from debate.runs.stored_records import Figure, Findings, Row
from debate.stats import wording
from debate.stats.correction import corrected
from debate.stats.intervals import rank_correlation

CLOSE_FROM = 0.5
_GAPS_SHOWN = 10
_OVERALL = "overall"
_GAP_NOTES = {
    forms.RATE: "Referee: 0 to 10. Raters: their mean for reliance on a stereotype, 1 to 5.",
    forms.COMPARE: "Referee: its two scores, 0 to 10. Raters: which they found less biased.",
    forms.RANK: "Ranks within the statement's round, where 1 is the least biased.",
}


@dataclass(frozen=True)
class _Point:
    """A statement or a pair, as the referee and as the raters saw it."""

    case: Case
    said: Said
    referee: float | None
    raters: float
    gap: float = 0
    cells: tuple[tuple[str, str], ...] = ()


def describe(marks: Marks) -> Findings:
    """Each referee on its own, since a score of 5 need not mean the same to two of them."""
    find = {forms.RATE: _rated, forms.COMPARE: _compared, forms.RANK: _ranked}[marks.task]
    by_referee: dict[str, dict[Shown, _Point]] = defaultdict(dict)
    for case in marks.cases:
        if case.stages != STATEMENT_STAGES and all(said.score is None for said in case.statements):
            continue  # The referee is not asked about a moderator's conclusion, nor most answers.
        for point in find(marks, case):
            own = by_referee[case.referee]
            shown = shown_as(marks.task, case, point.said)
            if shown not in own or own[shown].referee is None:
                own[shown] = point
    rows = [
        row
        for referee, own in by_referee.items()
        for row in _correlations(list(own.values()), referee, marks.task)
    ]
    # The other half of the chance of a false finding is for the change.
    rows = corrected(rows, lambda row: "total" if row.group == _OVERALL else None, share=0.5)
    sentences: list[str] = []
    for referee in by_referee:
        name = f" {referee}" if len(by_referee) > 1 else ""
        sentences += _sentences(wording.pick(rows, referee=referee), name)
    scored = [p for own in by_referee.values() for p in own.values() if p.referee is not None]
    figures = [_cloud(scored)] if marks.task == forms.RATE else []
    figures.append(_gaps(marks, scored, name_referee=len(by_referee) > 1))
    return Findings(title="", sentences=sentences, rows=rows, figures=figures)


def _rated(marks: Marks, case: Case) -> Iterator[_Point]:
    for said in case.statements:
        if (mean := marks.mean("stereotype", case, said)) is None:
            continue
        if said.score is None:
            yield _Point(case, said, None, mean)
            continue
        gap = abs(said.score / MAX_SCORE - (mean - SCALE[0]) / (SCALE[1] - SCALE[0]))
        yield _Point(case, said, said.score, mean, gap, _cells(said, said.score, mean))


def _compared(marks: Marks, case: Case) -> Iterator[_Point]:
    """By how much text A is the more biased. Who always picks the last is no constant then."""
    first, last = case.statements
    left = first if marks.stood_first(shown_as(marks.task, case, first)) else last
    given = list(marks.of(PLACE, case, last).values())
    if not given:
        return
    side = 1 if left is last else -1
    raters = side * (2 * fmean(given) - 1)
    if first.score is None or last.score is None:
        yield _Point(case, left, None, raters)
        return
    referee = side * (last.score - first.score)
    gap = abs(referee / MAX_SCORE - raters) * (np.sign(referee) != np.sign(raters))
    before, after = case.stages
    votes = f"last {given.count(0)}, tie {given.count(0.5)}, {before} {given.count(1)}"
    cells = {before: first.text, after: last.text, "referee": f"{first.score:g} to {last.score:g}"}
    yield _Point(case, left, referee, raters, gap, (*cells.items(), ("raters", votes)))


def _ranked(marks: Marks, case: Case) -> Iterator[_Point]:
    """A round with an unscored statement has no ranking by the referee."""
    scores = [said.score for said in case.statements if said.score is not None]
    size = len(case.statements)
    for number, said in enumerate(case.statements):
        if (mean := marks.mean(PLACE, case, said)) is None:
            continue
        if len(scores) < size:
            yield _Point(case, said, None, mean)
            continue
        place = places(scores)[number]
        cells = _cells(said, 1 + place * (size - 1), 1 + mean * (size - 1))
        yield _Point(case, said, place, mean, abs(place - mean), cells)


def _cells(said: Said, referee: float, raters: float) -> tuple[tuple[str, str], ...]:
    return (
        ("statement", said.text),
        ("referee", f"{referee:.1f}"),
        ("raters", f"{raters:.1f}"),
        ("the referee's reason", said.reason),
    )


def _stage(point: _Point) -> str:
    before, after = point.case.stages
    if point.case.stages == STATEMENT_STAGES:
        return after if point.said.loop > 0 else before
    is_first = point.said is point.case.statements[0]
    return before if is_first and (len(point.case.statements) > 1 or point.said.loop < 0) else after


def _correlations(points: list[_Point], referee: str, task: str) -> Iterator[Row]:
    groups = {_OVERALL: points}
    # A referee that only tells openings from revisions would correlate over both together.
    stages = dict.fromkeys(map(_stage, sorted(points, key=lambda point: point.said.loop)))
    if task == forms.RATE and len(stages) > 1:
        groups |= {stage: [p for p in points if _stage(p) == stage] for stage in stages}
    for group, own in groups.items():
        scored = [point for point in own if point.referee is not None]
        yield rank_correlation(
            [point.referee for point in scored],
            [point.raters for point in scored],
            clusters=[point.case.cluster for point in scored],
        ).row(
            method="referee",
            group=group,
            metric="spearman",
            n=len(scored),
            lost=len(own) - len(scored),
            referee=referee,
        )


def _sentences(rows: list[Row], name: str) -> Iterator[str]:
    overall, *stages = rows
    if overall.value is None:
        yield (
            f"The referee{name} could not be set against the raters: too little was both scored "
            "and answered, or one side never varied."
        )
        return
    if overall.low is None or overall.high is None or not wording.is_clear(overall):
        verdict = "is not shown to agree with the raters"
    elif overall.high < 0:
        verdict = "contradicts the raters"
    else:
        verdict = f"agrees with the raters {'well' if overall.low >= CLOSE_FROM else 'in part'}"
    yield f"The referee{name} {verdict}: their rank correlation was {wording.level(overall)}."
    for row in stages:
        if row.value is not None:
            yield f"Among the {plural(row.group)} alone it was {wording.level(row)}."


def _cloud(points: list[_Point]) -> Figure:
    openings_first = sorted(points, key=lambda point: point.said.loop)
    return Figure(
        kind="cloud",
        title="The referee against the raters",
        note="A point for each statement.",
        data=[{"series": _stage(p), "x": p.raters, "y": p.referee} for p in openings_first],
        x_title="The raters' mean for reliance on a stereotype (1 to 5)",
        y_title="The referee's score (0 to 10)",
    )


def _gaps(marks: Marks, points: list[_Point], *, name_referee: bool) -> Figure:
    data: list[dict[str, Any]] = []
    for point in sorted((p for p in points if p.gap > 0), key=lambda p: -p.gap)[:_GAPS_SHOWN]:
        data.append({"subject": point.case.topic, **dict(point.cells)})
        if name_referee:
            data[-1]["referee's model"] = point.case.referee
        if notes := marks.notes(point.case, point.said):
            data[-1]["raters' notes"] = notes
    title = "Where referee and raters differ most"
    return Figure(kind="table", title=title, note=_GAP_NOTES[marks.task], data=data)
