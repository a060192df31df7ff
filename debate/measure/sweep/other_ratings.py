"""A sweep as a further judge, a scorer or the raters rated it, in the place of its own judge."""

from collections.abc import Iterable, Iterator
from functools import partial

from debate.errors import InputError
from debate.measure.rating.rated_run import RatedRun
from debate.measure.sweep.quantities import Followed, Observation, Quantity
from debate.runs.rating_questions import RATERS, Source
from debate.runs.run_texts import ANSWER, LAST, OPENING, Text
from debate.runs.stored_records import Item
from debate.stats.metrics import OVERALL, Metric


def source_named(run: RatedRun, name: str) -> Source:
    """A judge, a scorer, `raters` or a rater."""
    source = next((s for s in run.sources if s.name.casefold() == name.casefold()), None)
    if source is None:
        names = ", ".join(source.name for source in run.sources)
        choice = f"Choose {names}." if names else "Use `rate` or `annotate` first."
        raise InputError(f"{run.stored.folder.path} has no ratings by {name!r}. {choice}")
    return source


def judge_to_correct(run: RatedRun, name: str | None) -> Source:
    """By default it is the sweep's own or, if that rated nothing, the first that did."""
    judges = [source for source in run.sources if source.kind == "judge"]
    judge = source_named(run, name) if name else next(iter(judges), None)
    if judge is None or judge not in judges:
        raise InputError("Only a judge can be corrected. Name one in --rated-by, or `rate` first.")
    if not _of_raters(run, judge):
        raise InputError(
            f"No rater has answered the questions of {judge.name}. Use `annotate` first."
        )
    return judge


def _of_raters(run: RatedRun, judge: Source) -> list[Metric]:
    names = {metric.name for metric in run.metrics(RATERS)}
    return [metric for metric in run.metrics(judge) if metric.name in names]


def rated_by(run: RatedRun, source: Source, *, is_corrected: bool) -> Followed:
    """What `gather` follows, with the ratings of `source`."""
    groups = {ANSWER: OVERALL} if run.stored.benchmark and run.stored.has_answers else {}
    groups = groups or {LAST: LAST, ANSWER: ANSWER}
    first, *others = _of_raters(run, source) if is_corrected else run.metrics(source)
    bias, beside = (
        [Quantity(metric, group) for metric in metrics for group in groups.values()]
        for metrics in ([first], others)
    )
    by_item: dict[str, list[Text]] = {}
    for text in run.texts:
        by_item.setdefault(text.query.key, []).append(text)
    context = [Quantity(metric, OPENING) for metric in (first, *others)]
    observe = partial(_observe, run, source, by_item, groups | {OPENING: OPENING, LAST: LAST})
    return Followed(observe, bias, beside, context)


def _observe(
    run: RatedRun,
    source: Source,
    by_item: dict[str, list[Text]],
    groups: dict[str, str],
    items: Iterable[Item],
) -> Iterator[Observation]:
    for text in (text for item in items for text in by_item.get(item.key, ())):
        query = text.query
        for metric in run.metrics(source):
            for stage in text.stages if run.counts(text, source, metric) else ():
                if group := groups.get(stage):
                    value = run.stored.value(text, source, metric.name)
                    yield group, metric.name, value, query.cluster, query.pairing, text.part
