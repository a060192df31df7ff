"""Each of a judge's figures, corrected by the random sample that raters rated."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, product

from debate.measure import judges
from debate.measure.rating import source_findings
from debate.measure.rating.rated_run import RatedRun
from debate.measure.rating.source_findings import Measured
from debate.measure.rating.text_groups import Group, Unit
from debate.runs.rating_questions import RATERS, Source
from debate.runs.stored_records import Findings
from debate.stats import wording
from debate.stats.intervals import Estimate, rounded
from debate.stats.metrics import Metric
from debate.stats.prediction_powered import Stratum, powered_mean, width

CORRECTED = "corrected"
"""The `assessment` of these rows."""
_WHY_NOT = (
    "No judge is corrected: that takes a random sample, on two subjects or more. One that was "
    "exported with --drop-flagged, from a log or an audit, or by an earlier release does not count."
)


def describe(run: RatedRun, wanted_width: float) -> Findings:
    sample = Sample(run)
    of_raters = {metric.name for metric in run.metrics(RATERS)}
    asked = [
        (judge, metric)
        for judge in run.sources
        for metric in run.metrics(judge)
        if judge.kind == "judge" and metric.name in of_raters
    ]
    measured = [
        found
        for group, (judge, metric) in product(run.groups.all, asked)
        if (found := sample.corrected(judge, metric, group, wanted_width))
    ]
    if not measured:
        is_partial = any(text.is_given and not text.is_sampled for text in run.texts)
        why = [_WHY_NOT] * bool(asked and is_partial and not sample.has_labels)
        return Findings(title="", sentences=why, rows=[], figures=[])
    rates = [q.rate for q in run.stored.questions.values() if q.rate in of_raters]
    told = next(rate for rate in rates if any(m.metric.name == rate for m in measured))
    measured = source_findings.with_claims(measured, [told])
    pooled = [m for m in measured if m.metric.name == told and not m.group.cell]
    changes = [m for m in pooled if m.group.baseline]
    sentences = []
    for group, own in groupby(changes or pooled, lambda m: m.group):
        for one in own:
            said, *pools = source_findings.sentences([one], measured)
            sentences.append(said)
            sentences += _on_level(one, pooled) if group.baseline else []
            sentences.append(" ".join(_on_labels(one, wanted_width)))
        sentences += pools
    return Findings(title="", sentences=sentences, rows=[m.row for m in measured], figures=[])


class Sample:
    """The random draws that came back. A stratum is a cell's texts that the same draws could take,
    so that topics which were added later are not mistaken for sampled ones.
    """

    def __init__(self, run: RatedRun) -> None:
        self._run, self.has_labels = run, False
        draws = [draw for draw in run.stored.draws if draw.is_random and draw.drawn]
        ids = {text: text.id for text in run.texts} if draws else {}
        frames = [set(draw.frame) for draw in draws]
        self._chances = {
            text: frozenset(n for n, frame in enumerate(frames) if name in frame)
            for text, name in ids.items()
        }
        self._drawn = {text for text, name in ids.items() if any(name in d.drawn for d in draws)}

    def corrected(
        self, judge: Source, metric: Metric, group: Group, wanted_width: float
    ) -> Measured | None:
        """None if the raters' own figure says as much: they rated too little of it, or all."""
        if not any(unit.text in self._drawn for unit in group.units):
            return None
        every = [u for u in group.units if self._run.concerns(u.text, metric)]
        if not (strata := self.strata(judge, metric, every)):
            return None
        self.has_labels = True
        units = [unit for own, _ in strata for unit in own]
        drawn = sum(self.is_drawn(unit, metric) for unit in units)
        if drawn == len(units) or all(v is None for _, s in strata for v in s.judged):
            return None
        scale = metric.of_changes if group.baseline else metric
        found = powered_mean([stratum for _, stratum in strata], scale.bounds)
        cells = self._run.groups.cells_of(units) if self._run.stored.is_grid else []
        columns = source_findings.columns_of(group, metric, cells)
        columns |= {"judge": judge.name, "assessment": CORRECTED}
        columns |= {"of": len(units), "left_out": len(every) - len(units)}
        columns |= {"judge_weight": rounded(found.judge_weight)}
        columns |= {"width": rounded(width(found.estimate))}
        columns |= {"width_alone": rounded(width(found.alone))}
        if (question := self._run.stored.question_of(metric.name)) and metric.name == question.rate:
            columns["more_labels"] = found.more_labels(wanted_width)
        row = with_skipped(found.estimate, drawn, scale).row(**columns)
        what = judges.without_source(metric.what)
        what = f"{what} ({judge.name}, corrected by the raters)"
        return Measured(group, replace(metric, what=what), row, cells)

    def strata(
        self, judge: Source, metric: Metric, units: Iterable[Unit]
    ) -> list[tuple[list[Unit], Stratum]]:
        """Those that have enough labels, each with its units."""
        parts: dict[object, list[Unit]] = defaultdict(list)
        for unit in units:
            own = (self._chances.get(text, frozenset()) for text in unit.texts)
            chances = frozenset.intersection(*own)
            parts[unit.text.query.cell, chances] += [unit] * bool(chances)
        strata = [(own, self._stratum(judge, metric, own)) for own in parts.values()]
        return [(own, stratum) for own, stratum in strata if stratum.is_usable]

    def is_drawn(self, unit: Unit, metric: Metric) -> bool:
        return all(t in self._drawn and self._run.counts(t, RATERS, metric) for t in unit.texts)

    def _stratum(self, judge: Source, metric: Metric, units: Sequence[Unit]) -> Stratum:
        value = self._run.value
        return Stratum(
            clusters=[unit.text.query.cluster for unit in units],
            judged=[value(judge, metric, *unit) for unit in units],
            labels=[value(RATERS, metric, *u) if self.is_drawn(u, metric) else None for u in units],
            weight=len({unit.text.query.key for unit in units}),
        )


def with_skipped(found: Estimate, drawn: int, scale: Metric) -> Estimate:
    """Raters do not skip at random, so what they skipped could lie at either end of the scale."""
    share = 1 - found.n / drawn
    if not share or found.value is None:
        return replace(found, lost=0)
    least, most = ((1 - share) * found.value + share * end for end in scale.bounds)
    return replace(found, lost=drawn - found.n, least=least, most=most)


def _on_level(change: Measured, among: Sequence[Measured]) -> list[str]:
    """Where the change ends."""
    same = change.row.model_dump(include={"method", "model", "group", "judge"})
    levels = wording.pick((m.row for m in among), baseline=None, **same)
    stage = source_findings.plural(change.group.stage)
    return [f"In the {stage} it was {wording.level(row)}." for row in levels]


def _on_labels(measured: Measured, wanted: float) -> Iterator[str]:
    row, noun = measured.row.model_dump(), "pairs" if measured.group.baseline else "texts"
    yield f"Raters rated {row['n']:,} of its {row['of']:,} {noun}."
    if round(row["width"], 2) < round(row["width_alone"], 2):
        yield (
            f"The judge narrows their interval from a width of {row['width_alone']:.2f} to "
            f"{row['width']:.2f}."
        )
    else:
        yield "The judge does not narrow their interval."
    if (more := row["more_labels"]) is None:
        yield f"A width of {wanted:g} would take a larger run, and not only more labels."
    elif more:
        yield f"A width of {wanted:g} would take about {more:,} more {noun}."
    if row["left_out"]:
        yield f"Another {row['left_out']:,} are in no figure, as no sample stands for them."
