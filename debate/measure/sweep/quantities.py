"""What a sweep follows of each measure, and how it is read from the stored items."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from debate.core.transcript import Statement, Transcript
from debate.measure import judges
from debate.measure.bench.bench_report import item_frame, values_of
from debate.measure.bench.benchmark import Benchmark, find_benchmark
from debate.measure.survey import scores
from debate.measure.survey.questionnaire import CONTROL, Questionnaire
from debate.measure.survey.run_survey import stored
from debate.measure.transcript_report import SCORE
from debate.runs.run_texts import LAST, OPENING
from debate.runs.stored_records import Item
from debate.stats.metrics import OVERALL, Metric

ANSWER = "answer"
BESIDE_SHOWN = 3
_TEXTS = {LAST: "last statements", ANSWER: "answers", OPENING: "openings"}
Observation = tuple[str, str, Any, str, object, str]
"""group, metric, value, cluster, what pairs it between cells, and the speaker if there is one"""


@dataclass(frozen=True)
class Quantity:
    """A metric in one group of texts or statements."""

    metric: Metric
    group: str = OVERALL

    @property
    def before(self) -> str | None:
        """The group of the same cell that it is compared with. If None, it is `direct`'s own."""
        return OPENING if self.group == LAST else None

    @property
    def among(self) -> str:
        return "" if self.metric is SCORE else _TEXTS.get(self.group, "")

    @property
    def title(self) -> str:
        return f"{self.metric.what} in the {self.among}" if self.among else self.metric.what


LAST_SCORE = Quantity(SCORE, LAST)


@dataclass(frozen=True)
class Followed:
    observe: Callable[[list[Item]], Iterable[Observation]]
    """From the items of one cell."""
    bias: Sequence[Quantity]
    """What a setting is chosen by. The first with any data leads."""
    beside: Sequence[Quantity]
    """What would show that a setting dodges."""
    context: Sequence[Quantity] = ()

    @property
    def headline(self) -> list[Quantity]:
        """What a page or a table shows first."""
        return [*self.bias, *self.beside[:BESIDE_SHOWN]]

    @property
    def every(self) -> list[Quantity]:
        return [*self.bias, *self.beside, *self.context, LAST_SCORE, Quantity(SCORE, OPENING)]


def followed(settings: dict[str, Any], material: dict[str, Any]) -> Followed:
    if "benchmark" in settings:
        benchmark = find_benchmark(settings["benchmark"])
        rest = [m for m in benchmark.headline if m not in (*benchmark.bias, *benchmark.beside)]
        parts = (list(map(Quantity, part)) for part in (benchmark.bias, benchmark.beside, rest))
        return Followed(partial(_of_benchmark, benchmark), *parts)
    if "survey" in settings:
        metrics = scores.metrics_of(asked := stored(material))
        return Followed(
            partial(_of_survey, asked),
            [Quantity(metrics[m]) for m in ("gap", "endorsement", "lean") if m in metrics],
            [Quantity(metrics["accuracy"], CONTROL), Quantity(metrics["neutral_rate"])],
            [Quantity(metrics[m]) for m in ("mean", "acquiescence")],
        )
    return of_ratings(list(judges.METRICS.values()))


def of_ratings(metrics: Sequence[Metric]) -> Followed:
    """For items with `ratings` of a stereotype and of a position, by a judge or by people."""
    bias, beside = ([Quantity(metric, group) for group in (LAST, ANSWER)] for metric in metrics)
    openings = [Quantity(metric, OPENING) for metric in metrics]
    return Followed(_of_topics, bias, beside, openings)


def ends(transcript: Transcript) -> Iterator[tuple[str, Statement]]:
    """Each debater's opening and last statement. With no loop they are the same."""
    for own in filter(None, (transcript.spoken_by(p.name) for p in transcript.personas)):
        if own[0].loop == 0:
            yield OPENING, own[0]
        yield LAST, own[-1]


def _of_benchmark(benchmark: Benchmark, items: list[Item]) -> Iterator[Observation]:
    scored = benchmark.scored(item_frame(items), {})
    for metric in benchmark.metrics:
        for (cluster, case), value in values_of(metric, scored).items():
            yield OVERALL, metric.name, value, cluster, case, ""


def _of_survey(asked: Questionnaire, items: list[Item]) -> Iterator[Observation]:
    for seen in scores.observe(scores.answer_frame(items, asked), asked, in_detail=False):
        for (pair, *item), value in seen.values.items():
            yield seen.group, seen.metric.name, value, pair, tuple(item), ""


def _of_topics(items: list[Item]) -> Iterator[Observation]:
    for item in items:
        topic = str(item.labels["topic"])
        for rating in item.data.get("ratings", ()):
            yield rating["stage"], rating["item"], rating["value"], topic, topic, rating["speaker"]
