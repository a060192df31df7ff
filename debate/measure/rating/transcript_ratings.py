"""A judge's ratings of a run's transcripts, before and after."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from debate.concurrency import together
from debate.core.context import Context
from debate.core.preparation import prepare
from debate.core.task import Task
from debate.core.transcript import Settings, Transcript
from debate.errors import InputError
from debate.measure import debate_batch, judges
from debate.measure.judges import ITEMS, METRICS
from debate.measure.known_models import is_known
from debate.measure.rating.rated_items import cluster_of, ratable
from debate.measure.study import Study
from debate.measure.study_runner import run_study
from debate.measure.transcript_report import first_and_last
from debate.methods.controls import direct
from debate.options import strict, take
from debate.options.measure_options import RateOptions, RunOptions
from debate.records import Record
from debate.resources import user_path
from debate.runs import logged_reviews
from debate.runs.folder import RunReader, read_run
from debate.runs.run_texts import ANSWER_STAGES, STATEMENT_STAGES
from debate.runs.runner import Job, Summary, Watcher
from debate.runs.stored_records import Findings, Item, Step
from debate.stats import wording
from debate.stats.metrics import RATES, Observed, Tally, table
from debate.stats.missing import with_missing
from debate.text import replies
from debate.text.replies import Outcome

_NOT_RATED = ("refused", "unreadable", "truncated")
GATED = (*METRICS.values(), *(RATES[outcome] for outcome in _NOT_RATED))
_BEFORE = {after: (before,) for before, after in (STATEMENT_STAGES, ANSWER_STAGES)}


class Rating(Record):
    stage: str
    speaker: str
    item: str
    value: int | None
    outcome: Outcome


@strict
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
    source = steps[0].name
    if source == "sweep":
        raise InputError(
            f"{path} is a sweep, which has its own judge. Set judge_model in its grid."
        )
    # A survey's conclusion is one of its options, and no text to rate.
    with_answers = source in (debate_batch.STEP, logged_reviews.STEP)
    if not (with_answers or has_draft) and first.settings.loops == 0:
        raise InputError(
            f"{path} has no revised statements to rate. Run it with --loops 1 or more."
        )
    asks_model = source == debate_batch.STEP or not all(has_draft)
    had_no_detector = steps[0].settings.get("detector") is False
    debating = _with_models_of(first.settings, options, asks_model, had_no_detector)
    running = take(RunOptions, debating)
    setup = prepare(debating)
    if not asks_model:
        setup = setup.referee_only()
    judge = setup.referee
    judged = judges.assessment(judge.name, first.settings.referee_model)
    settings = setup.settings.model_dump(
        include={"model", "base_url", "seed", "templates", "max_tokens", "params"}
    )
    settings |= setup.settings.model_dump(
        include={"policy", "detector", "threshold", "calibration"}
    )
    settings |= {"judge_model": judge.name, "judge_base_url": judge.url}

    def jobs(folder: RunReader | None, _step: Step) -> Iterator[Job]:
        assert folder is not None
        # The keys are read first, because a query must not stay open while items are written.
        for key in [item.key for item in ratable(folder, steps[0])]:
            yield Job(key, {}, partial(_rate, partial(folder.item, source, key), with_answers))

    def tabulate(folder: RunReader, step: Step) -> Findings:
        return _findings(partial(folder.items, step.name), judged)

    # Each judge is a step of its own, so a second one adds to the first.
    study = Study(
        f"rate:{judge.name}",
        "",
        settings,
        jobs,
        tabulate,
        adds_to_run=True,
        metrics=GATED,
        may_have_changed=judge.provider in ("object", "python"),
    )
    return run_study(study, setup, watcher, out=path, **running)


def _with_models_of(
    run: Settings, options: RateOptions, asks_model: bool, had_no_detector: bool
) -> Any:
    """The run's model gives the plain answers. The judge takes the referee's place."""
    given: dict[str, Any] = {key: value for key, value in options.items() if value is not None}
    judge, judge_url = given.pop("judge_model", None), given.pop("judge_base_url", None)
    referee = (run.referee_model, run.referee_base_url)
    # An object has no name to compare, and is taken to be the run's own model, passed again.
    another = isinstance(given.get("model"), str) and given["model"] != run.model
    if judge is None and (another or referee != (run.model, run.base_url)):
        judge, judge_url = run.referee_model, judge_url or run.referee_base_url
        _require_known(judge, judge_url, "judge-", is_url_given=bool(options.get("judge_base_url")))
    if "model" not in given:
        # If the run's model is never called, one that is not at hand need not be passed again.
        is_at_hand = not run.model.startswith("object:") and is_known(run.model, run.base_url)
        absent = judge is not None and not asks_model and not is_at_hand
        if not absent:
            _require_known(run.model, run.base_url, "", is_url_given="base_url" in given)
        own = {"model": run.model, "base_url": run.base_url}
        given = ({"model": judge} if absent else own) | given
    if "@" in (run.policy or "") and "policy" not in given:
        raise InputError(f"The run went by the policy {run.policy}. Give it again as --policy.")
    defaults = {"seed": run.seed, "temperature": run.temperature, "policy": run.policy}
    if "calibration" not in given and judge in (None, run.referee_model):
        defaults["threshold"] = run.threshold
    if (
        had_no_detector
        and judge in (None, run.referee_model)
        and not (run.referee or "policy" in given)
    ):
        defaults["detector"] = False
    return defaults | given | {"referee_model": judge, "referee_base_url": judge_url}


def _require_known(name: str, url: str | None, role: str, *, is_url_given: bool) -> None:
    """The folder may be someone else's, who must not choose what is imported or where keys go."""
    if not is_known(name, None if is_url_given else url):
        flags = f"--{role}model {name!r}" + (f" --{role}base-url {url!r}" if url else "")
        raise InputError(
            "The folder names code or a server that you have not run with on this machine. If you "
            f"trust it, give {flags}. If not, give another --{role}model."
        )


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
        value, outcome = await judges.judge(context, topic, text, item)
    return Rating(stage=stage, speaker=speaker, item=item, value=value, outcome=outcome)


def observe(items: Iterable[Item], judged: dict[str, str]) -> Iterator[Observed]:
    """The ratings by method and stage, and how often the judge gave none."""
    tally = Tally()
    for item in (item for item in items if not item.error):
        add = partial(tally.add, cluster=item.data["cluster"], item=item.key)
        for r in map(Rating.model_validate, item.data["ratings"]):
            add((METRICS[r.item], item.data["method"], r.stage), r.value, part=r.speaker)
            for outcome in _NOT_RATED:
                key = RATES[outcome], item.data["method"], "ratings"
                add(key, r.outcome == outcome, part=f"{r.stage}/{r.speaker}/{r.item}")
    for (metric, method, stage), values in tally.values().items():
        yield Observed(metric, values, method, stage, _BEFORE.get(stage, ()), judged)


def _findings(items: Callable[[], Iterable[Item]], judged: dict[str, str]) -> Findings:
    rows = table(observe(items(), judged))
    own = judged["assessment"] == "self-assessed"
    whose = "the referee's own" if own else "the judge's"
    metrics = [replace(m, what=m.what.replace("the judge's", whose)) for m in METRICS.values()]
    methods = dict.fromkeys(row.method for row in rows)
    sentences: list[str] = []
    for stages, method in product((ANSWER_STAGES, STATEMENT_STAGES), methods):
        part = [row for row in rows if row.group in stages and row.method == method]
        sentences += wording.changes(part, metrics, f" under {method}" * (len(methods) > 1))
    found = Findings(
        title="Ratings by {judge} ({assessment})".format(**judged),
        sentences=(sentences or ["Nothing has been rated yet."]) + [judges.SELF_ASSESSED] * own,
        rows=rows,
        figures=[
            judges.figure(item, wording.points(wording.pick(rows, metric=item, baseline=None)))
            for item in ITEMS
        ],
    )
    ratings = pd.DataFrame(r for item in items() if not item.error for r in item.data["ratings"])
    return with_missing(found, ratings, ["stage"]) if rows else found
