"""The raters' ratings of a sweep, cell by cell, in the place of its judge's."""

from collections.abc import Iterator
from statistics import fmean

from debate.annotate.rated_change import RATED
from debate.annotate.rater_answers import Marks
from debate.measure.rating.rated_items import ratable
from debate.measure.sweep import sweep_figures
from debate.measure.sweep.observations import gather, having
from debate.measure.sweep.quantities import LAST_SCORE, ends, of_ratings
from debate.measure.sweep.run_sweep import STEP
from debate.measure.sweep.sweep_report import observe
from debate.runs.folder import RunReader
from debate.runs.stored_records import Findings, Item

_FOLLOWED = of_ratings(RATED)


def describe(marks: Marks, folder: RunReader) -> Findings:
    """A statement that several cells share counts in each. One that nobody rated is in none."""
    settings = gather(_FOLLOWED, _rated_items(marks, folder))
    bias, beside = _FOLLOWED.bias[0], _FOLLOWED.beside[0]
    if not (rated := having(settings, bias)):
        return Findings(title="", sentences=[], rows=[], figures=[])
    rows = [
        seen.row().model_copy(update={"level": "cell", "group": f"{seen.group}, by cell"})
        for setting in rated
        for seen in observe(_FOLLOWED, setting, None)
        if seen.metric is not LAST_SCORE.metric
    ]
    drawn = sweep_figures.draw(rated, [bias], [beside], None)
    said = (
        f"Last statements were rated in {len(rated):,} of the {len(settings):,} cells that debate."
    )
    # The sweep's own section has the referee's scores, and that of the raters the change.
    own = [
        f for f in drawn if f.kind in ("line", "heat", "table") and LAST_SCORE.title not in f.title
    ]
    return Findings(title="", sentences=[said], rows=rows, figures=own)


def _rated_items(marks: Marks, folder: RunReader) -> Iterator[Item]:
    step = folder.step_named(STEP)
    for item in ratable(folder, step) if step else ():
        assert item.transcript
        topic = str(item.labels.get("topic", item.transcript.topic))
        ratings = [
            {"stage": stage, "item": metric.name, "speaker": said.speaker}
            | {"value": fmean(given.values())}
            for stage, said in ends(item.transcript)
            for metric in RATED
            if (given := marks.given[metric.name].get((topic, frozenset([said.text]), said.text)))
        ]
        own = {"labels": item.labels | {"topic": topic}, "data": item.data | {"ratings": ratings}}
        yield item.model_copy(update=own)
