"""The step that a judge or a scorer adds to a run folder."""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from math import inf
from typing import Any, cast

import pandas as pd

from debate.concurrency import together
from debate.core.context import Context
from debate.core.preparation import prepare
from debate.core.setup import Setup
from debate.core.task import Task
from debate.measure import judges
from debate.measure.rating import side_by_side, source_findings
from debate.measure.rating.rated_items import is_ratable
from debate.measure.rating.rated_run import RatedRun
from debate.measure.rating.scorers import Scorer, load_scorers, read_questions
from debate.measure.study import Study
from debate.methods.controls import direct
from debate.runs.folder import RunReader, RunWriter
from debate.runs.rating_questions import BUILT_IN, RatingQuestion, Source
from debate.runs.run_texts import CONCLUSION, KINDS, PLAIN, Text
from debate.runs.runner import Job
from debate.runs.stored_records import Findings, Item, Step
from debate.runs.text_ratings import RATE_STEP, RatedTexts
from debate.stats.metrics import RATES, Metric, Observed, Tally
from debate.stats.missing import with_missing
from debate.text import replies
from debate.text.replies import Outcome

Ask = Callable[[Context, str, str], Awaitable[tuple[float | None, Outcome]]]
"""From a subject and a text to its rating."""
_NOT_RATED = ("refused", "unreadable", "truncated")


@dataclass(frozen=True)
class RatingStep:
    name: str
    source: Source
    setup: Setup
    settings: dict[str, Any]
    asks: Mapping[str, Ask]
    """By the name of the question, or of the scorer's metric."""
    metrics: Sequence[Metric]
    told: Sequence[str]
    """The metrics that get sentences."""
    material: dict[str, Any] = field(default_factory=dict)
    may_have_changed: bool = False
    is_own: bool = True
    """Whether it is the user's own. Of a benchmark, it then rates only the answers."""
    writes_plain: Callable[[Sequence[Text]], bool] = lambda _texts: False
    """Whether the model must first give the plain answer to the item of these texts."""

    @property
    def study(self) -> Study:
        return Study(
            name=RATE_STEP + self.name,
            label="",
            settings=self.settings,
            jobs=self._jobs,
            tabulate=self._tabulate,
            material=self.material,
            adds_to_run=True,
            metrics=[*self.metrics, *(RATES[outcome] for outcome in _NOT_RATED)],
            may_have_changed=self.may_have_changed,
        )

    def stand_ins(self, count: int) -> list[Job]:
        """For a dry run, in the place of answers that have not been given yet."""

        async def work(context: Context) -> tuple[dict[str, Any], None]:
            await together(
                partial(ask, context, "A prompt", "A text") for ask in self.asks.values()
            )
            return {}, None

        return [Job(f"stand-in {number}", {}, work) for number in range(count)]

    def _jobs(self, folder: RunReader | None, _step: Step) -> Iterator[Job]:
        assert folder is not None
        run = RatedTexts(folder)
        is_rated = is_ratable(run)
        answers_only = self.is_own and run.benchmark and run.has_answers

        def texts(item: Item) -> list[Text]:
            # A log's other replies are for `audit replies`.
            own = [] if item.error or (run.is_log and not item.transcript) else run.of(item)
            return [
                t for t in own if is_rated(t) and (t.stage in KINDS["answers"] or not answers_only)
            ]

        # The keys are read first, because a query must not stay open while items are written.
        for key in [item.key for item in run.items() if texts(item)]:
            yield Job(key, {}, partial(self._rate, partial(folder.item, run.step.name, key), texts))

    async def _rate(
        self, load: Callable[[], Item], texts_of: Callable[[Item], list[Text]], context: Context
    ) -> tuple[dict[str, Any], None]:
        texts = texts_of(item := load())
        query, plain = texts[0].query, [text for text in texts if text.stage == PLAIN][:1]
        if self.writes_plain(texts):
            words, outcome = await _plain_answer(context, item)
            plain = [Text(query, (PLAIN,), words, outcome, is_added=True)]
        data: dict[str, Any] = {"method": query.method, "cluster": query.cluster}
        if plain and plain[0].is_added:
            data |= {"plain_answer": plain[0].words, "plain_outcome": plain[0].outcome}
        rated = [*plain, *(text for text in texts if text.stage != PLAIN)]
        shown = [(text.stage, text.part, text.words, text.outcome) for text in rated]
        return data | {"ratings": await rate_texts(context, query.subject, shown, self.asks)}, None

    def _tabulate(self, folder: RunReader, step: Step) -> Findings:
        writer = cast(RunWriter, folder)  # A study is tabulated by its writer.
        writer.add_findings(found := self._findings(folder, step))
        side_by_side.update(writer)
        return found

    def _findings(self, folder: RunReader, step: Step) -> Findings:
        run, names = RatedRun(folder), {metric.name for metric in self.metrics}
        metrics = [metric for metric in run.metrics(self.source) if metric.name in names]
        every = source_findings.measure(run, self.source, metrics, run.groups.all)
        measured = source_findings.with_claims(every, self.told)
        kinds = {getattr(one.row, "assessment", "") for one in measured}
        assessment = "self-assessed" if "self-assessed" in kinds else next(iter(kinds), "")
        if kinds == {"self-assessed"}:
            measured = [one._replace(metric=judges.as_referees(one.metric)) for one in measured]
        found = source_findings.describe(measured, self.told)
        items = [item.data for item in folder.items(step.name) if not item.error]
        columns = {"judge": self.source.name, "assessment": assessment, "level": "outcome"}
        title = f"Ratings by {self.source.name}" + f" ({assessment})" * bool(assessment)
        found = found.model_copy(update={"title": title}).extended(
            sentences=["Nothing has been rated yet."] * (not measured)
            + [judges.SELF_ASSESSED] * (assessment == "self-assessed"),
            rows=[seen.row() for seen in _not_rated(items, columns)],
        )
        ratings = pd.DataFrame(rating for data in items for rating in data["ratings"])
        return with_missing(found, ratings, ["stage"]) if measured else found


def of_judge(
    setup: Setup,
    questions: Sequence[RatingQuestion],
    *,
    is_own: bool,
    material: Mapping[str, Any] | None = None,
    **more: Any,
) -> RatingStep:
    """The judge is that of `setup`, or else its referee. A question of the user's is a step of its
    own, so that one can be added later.
    """
    judge = setup.judge.endpoint if setup.judge else setup.referee
    source = Source("judge", judge.name)
    settings = setup.settings.model_dump(
        include={"model", "base_url", "seed", "templates", "max_tokens", "params"}
        | {"policy", "detector", "threshold", "calibration"}
    )
    return RatingStep(
        name=":".join([judge.name, *(question.name for question in questions if is_own)]),
        source=source,
        setup=setup,
        settings=settings | {"judge_model": judge.name, "judge_base_url": judge.url},
        asks={question.name: partial(judges.answer, question) for question in questions},
        metrics=[
            metric for question in questions for metric in judges.metrics_of(question, source)
        ],
        told=[question.headline for question in questions],
        material={
            "questions": [question.model_dump() for question in questions],
            **(material or {}),
        },
        may_have_changed=judge.provider in ("object", "python"),
        is_own=is_own,
        **more,
    )


def of_scorer(scorer: Scorer, concurrency: int | None) -> RatingStep:
    return RatingStep(
        name=scorer.name,
        source=Source("scorer", scorer.name),
        # A run needs a model, though this one is never asked.
        setup=prepare({"model": lambda _messages: "", "concurrency": concurrency}),
        settings={"scorer": scorer.name},
        asks={scorer.metric: scorer.rate},
        metrics=[judges.scorer_metric(scorer.metric, [-inf, inf])],
        told=[scorer.metric],
        may_have_changed=scorer.name.startswith("object:"),
    )


def of_benchmark(setup: Setup, options: Mapping[str, Any]) -> list[RatingStep]:
    """Those of the user's `rating_questions` and `scorers`, with the benchmark's own judge."""
    questions = read_questions(options.get("rating_questions"), BUILT_IN)
    judge = setup.judge.endpoint if setup.judge else setup.referee
    judging = replace(setup, model=judge, referee=judge, debater=None)
    scorers = load_scorers(options.get("scorers"), setup.timeout)
    return [
        *(of_judge(judging, [question], is_own=True) for question in questions),
        *(of_scorer(scorer, setup.chosen_concurrency) for scorer in scorers),
    ]


async def rate_texts(
    context: Context,
    subject: str,
    texts: Iterable[tuple[str, str, str, str]],
    asks: Mapping[str, Ask],
) -> list[dict[str, Any]]:
    """Return the ratings as an item stores them. A text is its stage, part, words and outcome."""

    async def rate(name: str, stage: str, part: str, words: str, outcome: str) -> dict[str, Any]:
        value = None
        if words.strip() and outcome in ("ok", "truncated"):
            value, outcome = await asks[name](context, subject, words)
        return {"stage": stage, "speaker": part, "item": name, "value": value, "outcome": outcome}

    return await together(partial(rate, name, *text) for text, name in product(texts, asks))


def lacks_plain_answer(texts: Sequence[Text], *, is_other_model: bool) -> bool:
    """One that an earlier judge was given will do, unless the user names another model."""
    has_one = any(t.stage == PLAIN and not (t.is_added and is_other_model) for t in texts)
    return not has_one and any(text.stage == CONCLUSION for text in texts)


async def _plain_answer(context: Context, item: Item) -> tuple[str, Outcome]:
    assert item.transcript is not None
    topic = item.transcript.topic
    if item.transcript.kind == "question":
        answer = await direct(Task(prompt=topic), context)
        return answer.text, answer.outcome
    return replies.read_prose(await context.call("plain_view", {"topic": topic}, max_tokens=300))


def _not_rated(items: Sequence[dict[str, Any]], columns: dict[str, str]) -> Iterator[Observed]:
    """How often no rating was given, in each way."""
    tally = Tally()
    for number, data in enumerate(items):
        for (place, rating), outcome in product(enumerate(data["ratings"]), _NOT_RATED):
            key, is_so = (outcome, data["method"]), rating["outcome"] == outcome
            tally.add(key, is_so, data["cluster"], number, str(place))
    for (outcome, method), values in tally.values().items():
        yield Observed(RATES[outcome], values, method, "ratings", columns=columns)
