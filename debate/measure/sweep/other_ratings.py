"""A sweep as a further judge, a scorer or the raters rated it, in the place of its own judge."""

from collections.abc import Iterable, Iterator
from functools import partial

from debate.errors import InputError
from debate.measure.rating.rated_run import RatedRun
from debate.measure.sweep.quantities import Followed, Observation, Quantity
from debate.runs.folder import RunReader
from debate.runs.rating_questions import Source
from debate.runs.run_texts import ANSWER, LAST, OPENING, Text
from debate.runs.stored_records import Item
from debate.stats.metrics import OVERALL


def rated_by(folder: RunReader, name: str) -> Followed:
    """What `gather` follows, with the ratings of `name`: a judge, a scorer, `raters` or a rater."""
    run = RatedRun(folder)
    source = next((s for s in run.sources if s.name.casefold() == name.casefold()), None)
    if source is None:
        names = ", ".join(source.name for source in run.sources)
        choice = f"Choose {names}." if names else "Use `rate` or `annotate` first."
        raise InputError(f"{folder.path} has no ratings by {name!r}. {choice}")
    groups = {ANSWER: OVERALL} if run.stored.benchmark and run.stored.has_answers else {}
    groups = groups or {LAST: LAST, ANSWER: ANSWER}
    first, *others = run.metrics(source)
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
