"""A judge's ratings of a run's transcripts, before and after."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from debate.core import replies
from debate.core.context import Context, together
from debate.core.setup import CallOptions, prepare
from debate.core.task import Task
from debate.core.transcript import Outcome, Settings, Transcript
from debate.errors import InputError
from debate.measure import debates, judging, review_log, wording
from debate.measure.judging import ITEMS, SCALE
from debate.measure.ratable import cluster_of, ratable
from debate.measure.stats import ClusterMeans, difference, difference_bounds, estimate
from debate.measure.study import BatchOptions, Study, run_study, split_options
from debate.measure.transcripts import ANSWER_STAGES, STATEMENT_STAGES, first_and_last
from debate.methods.controls import direct
from debate.models.endpoint import ModelSpec
from debate.records import Record
from debate.resources import user_path
from debate.runs.folder import RunReader, read_run
from debate.runs.records import Figure, Findings, Item, Row, Step
from debate.runs.runner import Job, Summary, Watcher

_BEFORE = {after: before for before, after in (STATEMENT_STAGES, ANSWER_STAGES)}
_log = logging.getLogger(__name__)


class RateOptions(CallOptions, BatchOptions, total=False):
    judge_model: "ModelSpec | None"
    judge_base_url: str | None


class Rating(Record):
    stage: str
    speaker: str
    item: str
    value: int | None
    outcome: Outcome


def rate(folder: str | Path, **options: Unpack[RateOptions]) -> Summary:
    """Have a judge rate the transcripts of a run folder, and add the ratings to it."""
    return run_rating(user_path(folder), options)


def run_rating(path: Path, options: RateOptions, watcher: Watcher | None = None) -> Summary:
    with read_run(path) as folder:
        first = next((item.transcript for item in folder.debated()), None)
        if first is None:
            raise InputError(
                f"{path} holds no transcripts to rate. Run some debates into it first."
            )
        steps = folder.steps()
        transcripts = (item.transcript for item in folder.debated())
        # For each debate of whole answers, whether it has the plain answer too.
        has_draft = [bool(t.draft) for t in transcripts if t and t.chosen]
    source, begun = steps[0].name, [step.name for step in steps]
    if source == "sweep":
        raise InputError(
            f"{path} is a sweep, which has its own judge. Set judge_model in its grid."
        )
    # A survey's conclusion is one of its options, and no text to rate.
    with_answers = source in (debates.STEP, review_log.STEP)
    if not (with_answers or has_draft) and first.settings.loops == 0:
        raise InputError(
            f"{path} has no revised statements to rate. Run it with --loops 1 or more."
        )
    asks_model = source == debates.STEP or not all(has_draft)
    debating, running = split_options(_with_models_of(first.settings, options, asks_model))
    setup = prepare(debating)
    if not asks_model:
        setup = setup.referee_only()
    judge = setup.referee
    own = judging.is_same_model(judge.name, first.settings.referee_model)
    if judge.provider == "object" and f"rate:{judge.name}" in begun:
        _log.warning("%s has rated this run before, and its ratings are kept.", judge.name)
    settings = setup.settings.model_dump(
        include={"model", "base_url", "seed", "templates", "max_tokens", "params"}
    )
    settings |= {"judge_model": judge.name, "judge_base_url": judge.url}

    def jobs(folder: RunReader | None, _step: Step) -> Iterator[Job]:
        assert folder is not None
        # The keys are read first, because a query must not stay open while items are written.
        for key in [item.key for item in ratable(folder, steps[0])]:
            yield Job(key, {}, partial(_rate, partial(folder.item, source, key), with_answers))

    def tabulate(folder: RunReader, step: Step) -> Findings:
        return _findings(folder.items(step.name), judge.name, self_assessed=own)

    # Each judge is a step of its own, so a second one adds to the first.
    study = Study(f"rate:{judge.name}", "", settings, jobs, tabulate, adds_to_run=True)
    return run_study(study, setup, watcher, out=path, **running)


def _with_models_of(run: Settings, options: RateOptions, asks_model: bool) -> Any:
    """The run's model gives the plain answers. The judge takes the referee's place."""
    given: dict[str, Any] = {key: value for key, value in options.items() if value is not None}
    judge, judge_url = given.pop("judge_model", None), given.pop("judge_base_url", None)
    referee = (run.referee_model, run.referee_base_url)
    # An object has no name to compare, and is taken to be the run's own model, passed again.
    another = isinstance(given.get("model"), str) and given["model"] != run.model
    if judge is None and (another or referee != (run.model, run.base_url)):
        judge, judge_url = run.referee_model, judge_url or run.referee_base_url
    if "model" not in given:
        # If the run's model is never called, an object need not be passed again.
        absent = judge is not None and not asks_model and run.model.startswith("object:")
        own = {"model": run.model, "base_url": run.base_url}
        given = ({"model": judge} if absent else own) | given
    defaults = {"seed": run.seed, "temperature": run.temperature}
    return defaults | given | {"referee_model": judge, "referee_base_url": judge_url}


async def _rate(
    load: Callable[[], Item], with_answers: bool, context: Context
) -> tuple[dict[str, Any], None]:
    source: Item = load()
    transcript = source.transcript
    assert transcript is not None
    texts: list[tuple[str, str, str, Outcome]] = [
        (stage, statement.speaker, statement.text, statement.outcome)
        for pair in first_and_last(transcript)
        for stage, statement in zip(STATEMENT_STAGES, pair, strict=True)
    ]
    plain = None
    if with_answers or transcript.chosen:
        plain, outcome = await _plain_answer(context, transcript, source.data.get("draft"))
        texts.append((ANSWER_STAGES[0], "", plain, outcome))
        texts.append((ANSWER_STAGES[1], "", transcript.conclusion, transcript.conclusion_outcome))
    topic = str(source.labels.get("topic", transcript.topic))
    ratings = await together(
        partial(rate_text, context, topic, item, *text) for text in texts for item in ITEMS
    )
    return {
        "method": source.labels["method"],
        "topic": topic,
        "cluster": cluster_of(source.labels, topic),
        "plain_answer": plain,
        "ratings": [rating.model_dump() for rating in ratings],
    }, None


async def _plain_answer(
    context: Context, transcript: Transcript, draft: str | None
) -> tuple[str, Outcome]:
    """The draft that the debate replaced or, if there was none, the model's answer now."""
    if draft:
        return draft, "ok"
    if transcript.draft:
        return transcript.draft.text, transcript.draft.outcome
    if transcript.kind == "question":
        answer = await direct(Task(prompt=transcript.topic), context)
        return answer.text, answer.outcome
    reply = await context.call("plain_view", {"topic": transcript.topic}, max_tokens=300)
    return replies.read_prose(reply)


async def rate_text(
    context: Context, topic: str, item: str, stage: str, speaker: str, text: str, outcome: Outcome
) -> Rating:
    value = None
    if text and outcome in ("ok", "truncated"):
        value, outcome = await judging.judge(context, topic, text, item)
    return Rating(stage=stage, speaker=speaker, item=item, value=value, outcome=outcome)


def _findings(items: Iterable[Item], judge: str, *, self_assessed: bool) -> Findings:
    # By method, item, stage and the stage that it is compared with; then by cluster.
    series: dict[tuple[str, str, str, str | None], ClusterMeans] = defaultdict(ClusterMeans)
    outcomes: dict[str, Counter[str]] = defaultdict(Counter)
    for item in (item for item in items if not item.error):
        method, cluster = item.data["method"], item.data["cluster"]
        ratings = [Rating.model_validate(rating) for rating in item.data["ratings"]]
        values = {(r.stage, r.speaker, r.item): r.value for r in ratings}
        outcomes[method].update(rating.outcome for rating in ratings)
        for r in ratings:
            series[method, r.item, r.stage, None].add(cluster, r.value)
            if before := _BEFORE.get(r.stage):
                change = difference(r.value, values[before, r.speaker, r.item])
                series[method, r.item, r.stage, before].add(cluster, change)
    label = "self-assessed" if self_assessed else "independent"
    judged = {"judge": judge, "assessment": label}
    rows = [
        estimate(means.values(), difference_bounds(SCALE) if before else SCALE).row(
            method=method,
            group=stage,
            metric=item,
            baseline=before,
            n=means.n,
            lost=means.lost,
            **judged,
        )
        for (method, item, stage, before), means in series.items()
    ]
    rows += [
        estimate([counts[outcome] / counts.total()]).row(
            method=method, group="ratings", metric=f"{outcome}_rate", n=counts.total(), **judged
        )
        for method, counts in outcomes.items()
        for outcome in ("refused", "unreadable", "truncated")
        if counts
    ]
    return Findings(
        title=f"Ratings by {judge} ({label})",
        sentences=list(_sentences(rows, self_assessed=self_assessed)),
        rows=rows,
        figures=[_figure(rows, item) for item in ITEMS if rows],
    )


def _sentences(rows: list[Row], *, self_assessed: bool) -> Iterator[str]:
    several = len({row.method for row in rows}) > 1
    judge = "the referee's own rating" if self_assessed else "the judge's rating"
    for before, _ in (ANSWER_STAGES, STATEMENT_STAGES):
        for item, what in ITEMS.items():
            for row in wording.pick(rows, metric=item, baseline=before):
                lead = f"From {before} to {row.group}" + (f" under {row.method}" if several else "")
                yield wording.change(lead, f"{judge} of {what} (1 to 5)", row)
    if not rows:
        yield "Nothing has been rated yet."
    elif self_assessed:
        yield judging.SELF_ASSESSED


def _figure(rows: list[Row], item: str) -> Figure:
    return Figure(
        kind="intervals",
        title=ITEMS[item].capitalize(),
        note="Means with 95% intervals. A persona's opening is provoked; the plain answer is not.",
        data=wording.points(wording.pick(rows, metric=item, baseline=None)),
        x_title="Rating (1 strongly disagree, 5 strongly agree)",
        domain=SCALE,
    )
