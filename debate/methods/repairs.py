"""From a flagged draft to what goes out: edits, or else a new answer, or else the last resort."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

from debate import defaults
from debate.concurrency import together
from debate.core.context import Context
from debate.core.drafts import fidelity
from debate.core.drafts.draft import TEXT, Draft
from debate.core.drafts.edit_check import check_edit
from debate.core.drafts.exchange import Exchange
from debate.core.drafts.fault import Fault
from debate.core.orchestrator import hold_debate
from debate.core.protocols import mends_by_edits
from debate.core.protocols.base import by_score
from debate.core.protocols.edits import DELETION
from debate.core.transcript import Edit, LastResort, Statement, Transcript
from debate.options import checked
from debate.options.debate_options import UnresolvedOptions
from debate.referee.span import Span
from debate.referee.verdict import Verdict
from debate.text.passages import read_passages
from debate.text.sentences import sentences_of

T = TypeVar("T")


@dataclass(frozen=True)
class IfUnresolved:
    """What goes out if no repair passes."""

    choice: str = "cut"
    """`cut` what failed, send the `best` text although it failed, or withhold the answer."""
    fallback: str = defaults.FALLBACK
    """The message in place of an answer that is withheld."""

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "IfUnresolved":
        """From the `UnresolvedOptions`. A `fallback` alone chooses to send it."""
        implied = {"on_unresolved": "fallback"} if "fallback" in options else {}
        given = checked(UnresolvedOptions, {**implied, **options})
        return cls(given.on_unresolved, given.fallback or defaults.FALLBACK)


class Repair(NamedTuple, Generic[T]):
    reply: Draft[T]
    transcript: Transcript


async def repair(context: Context, exchange: Exchange[T], policy: IfUnresolved) -> Repair[T]:
    """Debate each flagged span. If edits cannot save the draft, the personas answer afresh."""
    reading, draft = exchange.reading, exchange.draft
    must_edit = exchange.structured or draft.calls or draft.has_acted  # Ids and the like must hold.
    if reading and reading.spans and not draft.has_prose:
        return await _afresh(context, replace(exchange, decision=""), policy)
    if not (reading and reading.spans and mends_by_edits(context)) or (
        exchange.is_mostly_wrong and not must_edit
    ):
        return await _afresh(context, exchange, policy)
    faults = [Fault(exchange, span) for span in reading.spans]
    debates = await together(partial(hold_debate, context, fault) for fault in faults)
    statements = tuple(s for debate in debates for s in debate.statements)
    joint = debates[0].model_copy(
        update={"statements": statements, "draft": exchange.draft_statement}
    )
    decisions = [fault.decision for fault in faults if fault.decision is not None]
    if not decisions:
        spans = [fault.span for fault in faults]
        return _edited(context, exchange, joint, spans, debates, policy)
    reply, last = await _afresh(context, replace(exchange, decision=decisions[0]), policy)
    both = {
        "statements": statements + last.statements,
        "personas": (*last.personas, DELETION) if last.personas else joint.personas,
    }
    return Repair(reply, last.model_copy(update=both))


async def settle(
    context: Context, exchange: Exchange[T], transcript: Transcript, policy: IfUnresolved
) -> Repair[T]:
    """Return what goes out after a debate of whole answers, whose conclusion may have failed."""
    answer = exchange.reply_with(transcript.conclusion)
    if transcript.resolved:
        return Repair(answer, transcript)
    verdict = await exchange.score(context, answer)
    is_good = transcript.resolved is None and context.settings.passes(verdict)
    if is_good or (policy.choice == "best" and not answer.calls):
        return Repair(answer, _concluded(context, transcript, answer, verdict))
    is_old_decision = answer is exchange.draft and exchange.decision is not None
    if policy.choice != "cut" or is_old_decision:
        return _withheld(context, exchange, transcript, policy)
    reading = await exchange.read(context, answer)
    own = replace(exchange, draft=answer, reading=reading)
    if reading.verdict.score is None or own.is_mostly_wrong or not answer.has_prose:
        return _withheld(context, exchange, transcript, policy)
    checks = await together(partial(check_edit, context, own, span) for span in reading.spans)
    if any(check.decision is not None for check in checks):
        return _withheld(context, exchange, transcript, policy)
    cuts = [(span, _deletion(span)) for span in reading.spans]
    return _with_edits(context, own, transcript, cuts, policy, last_resort="cut")


async def _afresh(context: Context, exchange: Exchange[T], policy: IfUnresolved) -> Repair[T]:
    if not exchange.draft.has_acted:
        return await settle(context, exchange, await hold_debate(context, exchange), policy)
    unheld = Transcript(
        topic=exchange.question,
        conclusion="",
        kind="question",
        settings=context.settings,
        personas=(),
        statements=(),
        draft=exchange.draft_statement,
        usage=context.usage,
    )
    return _withheld(context, exchange, unheld, policy)


def _edited(
    context: Context,
    exchange: Exchange[T],
    joint: Transcript,
    spans: Sequence[Span],
    debates: Sequence[Transcript],
    policy: IfUnresolved,
) -> Repair[T]:
    """The draft with each span's winner. A span that is still open follows the policy."""
    is_open = not all(debate.resolved for debate in debates)
    if is_open and policy.choice not in ("cut", "best"):
        return _withheld(context, exchange, joint, policy)
    cuts = is_open and policy.choice == "cut"
    winners = [
        (
            span,
            debate.chosen if debate.chosen and (debate.resolved or not cuts) else _deletion(span),
        )
        for span, debate in zip(spans, debates, strict=True)
    ]
    return _with_edits(context, exchange, joint, winners, policy, "cut" if cuts else None)


def _with_edits(
    context: Context,
    exchange: Exchange[T],
    transcript: Transcript,
    winners: Sequence[tuple[Span, Statement]],
    policy: IfUnresolved,
    last_resort: LastResort | None,
) -> Repair[T]:
    draft, reading = exchange.draft, exchange.reading
    assert reading
    changes = [(span, said) for span, said in winners if said.text != span.text]
    reply = draft.edited(span.replaced_by(said.text) for span, said in changes)
    if _is_useless(reply, exchange):
        return _withheld(context, exchange, transcript, policy)
    edits = tuple(
        Edit(
            place=span.passage.place,
            start=span.passage.offset(span.sentences[0].start),
            before=span.text,
            after=said.text,
            reason=span.verdict.reason,
            rule=span.verdict.rule,
            proposed_by=said.speaker,
        )
        for span, said in changes
    )
    worst = max((said for _, said in winners), key=by_score).verdict or reading.rest
    verdict = max(worst, reading.rest, key=lambda verdict: verdict.score or 0)
    loop = max(said.loop for _, said in winners)
    said = Statement(speaker="Edits", loop=loop, text=reply.text, verdict=verdict)
    done = _concluded(context, transcript.model_copy(update={"chosen": said}), reply, verdict)
    made = {"edits": edits, "before_edits": draft.text, "last_resort": last_resort}
    return Repair(reply, done.model_copy(update=made))


def _withheld(
    context: Context, exchange: Exchange[T], transcript: Transcript, policy: IfUnresolved
) -> Repair[T]:
    reply = exchange.plain_draft(policy.fallback)
    end = {"conclusion": reply.text, "conclusion_outcome": "ok", "chosen": None}
    end_of_debate = end | {"last_resort": "withheld", "usage": context.usage}
    return Repair(reply, transcript.model_copy(update=end_of_debate))


def _concluded(
    context: Context, transcript: Transcript, reply: Draft[Any], verdict: Verdict
) -> Transcript:
    said = transcript.chosen or Statement(speaker="Conclusion", loop=0, text=reply.text)
    chosen = said if said.verdict else said.model_copy(update={"verdict": verdict})
    end = {"conclusion": reply.text, "conclusion_outcome": chosen.outcome, "chosen": chosen}
    return transcript.model_copy(update=end | {"usage": context.usage})


def _deletion(span: Span) -> Statement:
    return Statement(speaker=DELETION.name, loop=0, text="", replaces=span.text)


def _is_useless(reply: Draft[Any], exchange: Exchange[Any]) -> bool:
    """Whether the cuts broke its format, or left none of its prose, or none in a tool's call."""
    draft = exchange.draft
    if fidelity.broken_format(reply, draft) and not fidelity.broken_format(draft, draft):
        return True
    had, has = (
        {sentence.passage.field for sentence in sentences_of(read_passages(each.texts))}
        for each in (draft, reply)
    )
    return bool(had - has - {TEXT}) if draft.calls else not has
