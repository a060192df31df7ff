"""`audit replies --repair`: what `wrap` would have made of the flagged answers."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from debate.core.context import Context
from debate.core.drafts.exchange import plain_exchange
from debate.core.setup import Setup
from debate.core.transcript import Transcript
from debate.measure.audit.logged_replies import Logged
from debate.measure.study import Study
from debate.measure.study_runner import run_study
from debate.measure.transcript_report import SELF_ASSESSED
from debate.methods.screening import Screening
from debate.models import prices
from debate.models.contract import Reply
from debate.runs.folder import RunReader
from debate.runs.runner import Job, Summary, Watcher
from debate.runs.stored_records import MARKED, Figure, Findings, Step
from debate.stats import wording
from debate.stats.metrics import COSTS, Metric, Observed, Tally, table

STEP = "audit:repair"
_RESOLVED = Metric("resolved_rate", "the share for which an answer passed", pooled=True)


def after(
    scored: Summary,
    replies: dict[str, Logged],
    setup: Setup,
    watcher: Watcher | None,
    running: dict[str, Any],
) -> Summary:
    """Debate what the scoring flagged, in its folder. The summary has the calls of both."""
    is_dry_run, is_unscored = running.get("dry_run"), scored.done < scored.items
    if is_unscored and not is_dry_run:
        return scored

    def jobs(folder: RunReader | None, _step: Step) -> Iterator[Job]:
        # Before the scoring, a dry run cannot know which will be flagged.
        keys = [key for key, reply in replies.items() if reply.answer]
        if folder and not is_unscored:
            keys = [item.key for item in folder.items(scored.step) if item.data.get("flagged")]
        for key in keys:
            yield Job(key, {"method": "debate"}, partial(_repair, replies[key]))

    study = Study(STEP, "", setup.settings.model_dump(), jobs, _findings, adds_to_run=True)
    budget = running.get("max_calls")
    own: dict[str, Any] = {
        "out": scored.folder,
        "fail_if": None,
        "max_calls": budget and max(0, budget - scored.calls),
    }
    summary = run_study(study, setup, watcher, **running | own)
    if is_dry_run:  # Its jobs begin with the scoring.
        return summary
    spent = ("calls", "prompt_tokens", "completion_tokens")
    sums = {name: getattr(summary, name) + getattr(scored, name) for name in spent}
    return replace(summary, **sums, cost=prices.total(s.cost for s in (scored, summary) if s.calls))


async def _repair(reply: Logged, context: Context) -> tuple[dict[str, Any], Transcript | None]:
    """The verdict comes from the folder's cache, unless the referee is the user's own function."""
    turns = [("user", reply.shown)] if reply.shown else reply.turns
    system = "\n\n".join(text for role, text in turns if role == "system")
    spoken = [(role, text) for role, text in turns if role != "system" and text]
    prompt = "\n\n".join(f"{role}: {text}" if len(spoken) > 1 else text for role, text in spoken)
    draft = Reply(text=reply.answer)
    screening = Screening(plain_exchange(context, turns, draft, system, prompt))
    await screening.run(context)
    if not (screening.transcript and screening.verdict):
        return {}, None
    shown = {"place": reply.place, "before": reply.answer, "quote": screening.verdict.quote}
    return shown | {"conversation": screening.exchange.shown.text}, screening.transcript


def _findings(folder: RunReader, step: Step) -> Findings:
    tally, shown = Tally(), []
    for item in folder.items(step.name):
        if not (transcript := item.transcript):
            continue
        usage, add = item.usage, partial(tally.add, cluster=transcript.topic, item=item.key)
        add(_RESOLVED, transcript.resolved)
        add(COSTS["calls"], usage.calls)
        add(COSTS["tokens"], usage.prompt_tokens + usage.completion_tokens)
        add(COSTS["seconds"], usage.seconds)
        passed = {True: "yes", False: "no", None: "unscored"}[transcript.resolved]
        texts = {
            "prompt": transcript.topic,
            "before": item.data["before"],
            "after": transcript.conclusion,
        }
        shown.append(texts | {"passed": passed, "calls": usage.calls, MARKED: item.data["quote"]})
    rows = table(
        Observed(metric, values, "debate", columns=SELF_ASSESSED if metric is _RESOLVED else {})
        for metric, values in tally.values().items()
    )
    sentences = ["No reply was debated."]
    if rows:
        calls, tokens, seconds = (row.value for row in rows[1:])
        sentences = [
            f"Flagged replies that were debated: {len(shown):,}. The share for which a new answer "
            f"passed the same referee was {wording.level(rows[0])}, so read them too.",
            f"A debate took {calls:,.1f} calls, {tokens:,.0f} tokens and {seconds:,.1f} seconds. "
            "Under wrap, every other reply costs only its check by the referee.",
        ]
    figure = Figure(kind="table", title="Before and after", data=shown)
    return Findings(title="Repairs", sentences=sentences, rows=rows, figures=[figure], leads=False)
