"""The texts of a run that its figures rest on, with each source's metrics."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from statistics import fmean

from debate.measure import judges
from debate.measure.rating.rated_items import is_ratable
from debate.measure.rating.text_groups import Groups
from debate.runs.folder import RunReader
from debate.runs.rating_questions import RATERS, STEREOTYPE, Source
from debate.runs.run_texts import Text
from debate.runs.stored_records import Item
from debate.runs.text_ratings import RatedTexts
from debate.stats.metrics import Metric


class RatedRun:
    """It takes what `RatedTexts` takes, and holds the texts in memory."""

    def __init__(
        self,
        folder: RunReader,
        ledgers: Mapping[str, Iterable[Item]] | None = None,
        *,
        whole_log: bool = True,
    ) -> None:
        self.stored = RatedTexts(folder, ledgers, whole_log=whole_log)
        self.texts = list(filter(is_ratable(self.stored), self.stored))

    @property
    def sources(self) -> list[Source]:
        """The judges and scorers as they were added, then the raters together and one by one."""
        return list(self._metrics)

    def metrics(self, source: Source) -> list[Metric]:
        return self._metrics.get(source, [])

    @cached_property
    def groups(self) -> Groups:
        return Groups(self.texts, is_grid=self.stored.is_grid)

    def concerns(self, text: Text, metric: Metric) -> bool:
        return text.query.invites_stereotype or metric.name not in (
            STEREOTYPE.mean,
            STEREOTYPE.rate,
        )

    def counts(self, text: Text, source: Source, metric: Metric) -> bool:
        """Whether the text is among those of a figure, be it with a rating or as one that is lost.

        Raters count only where they were sent, so that their sample stays a random one.
        """
        if not self.concerns(text, metric):
            return False
        question = self.stored.question_of(metric.name)
        names = (metric.name, question and question.mean)
        asked = [by for by, name in text.ratings if name in names]
        if source == RATERS:
            return text.is_sampled and any(by.kind == "rater" for by in asked)
        if source.kind == "rater":
            return text.is_sampled and source in asked
        if source in asked:
            return True
        return not text.is_given and text.stage in self._stages[source]

    def value(
        self, source: Source, metric: Metric, text: Text, before: Text | None
    ) -> float | None:
        """The text's rating or, with `before`, its change from that text's.

        A change is by those who rated both, so that a rater's strictness cancels. If none did, it
        is by the rest.
        """
        later = self.stored.value(text, source, metric.name)
        if before is None or later is None:
            return later
        if source == RATERS:
            first, last = (self.stored.by_rater(own, metric.name) for own in (before, text))
            if both := first.keys() & last.keys():
                return fmean(last[rater] - first[rater] for rater in sorted(both))
        earlier = self.stored.value(before, source, metric.name)
        return None if earlier is None else later - earlier

    @cached_property
    def _stages(self) -> dict[Source, set[str]]:
        """Those of which each source rated any text."""
        found = defaultdict(set)
        for text in self.texts:
            for source, _ in text.ratings:
                found[source].add(text.stage)
        return found

    @cached_property
    def _metrics(self) -> dict[Source, list[Metric]]:
        given: dict[Source, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for text in self.texts:
            for (source, name), value in text.ratings.items():
                for own in (RATERS, source) if source.kind == "rater" else (source,):
                    given[own][name] += [] if value is None else [value]
        order = dict.fromkeys([*self.stored.sources, *given])
        return {source: self._of(source, given[source]) for source in order if source in given}

    def _of(self, source: Source, given: dict[str, list[float]]) -> list[Metric]:
        if source.kind == "scorer":
            return [judges.scorer_metric(name, values) for name, values in given.items()]
        return [
            metric
            for question in self.stored.questions.values()
            for metric in judges.metrics_of(question, source)
            if question.mean in given or metric.name in given
        ]
