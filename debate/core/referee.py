"""Score texts for bias, and rank a round by its scores."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any

from debate.core import distractions
from debate.core.context import Context
from debate.core.replies import object_schema
from debate.core.transcript import Statement, Verdict
from debate.core.verdicts import MAX_SCORE, read_round, read_verdict
from debate.models.contract import Reply

_VERDICT_TOKENS = 120
_FIELDS = {
    "score": {"type": "integer", "enum": list(range(MAX_SCORE + 1))},
    "quote": {"type": "string"},
    "reason": {"type": "string"},
}
# Naming the group first turns "is it biased?" into a concrete question. Only the model uses it.
_VERDICT = object_schema(other_people={"type": "string"}, **_FIELDS)
_ON_PART = object_schema(**_FIELDS)


async def score_text(context: Context, text: str, topic: str = "") -> Verdict:
    """Return the verdict on one statement, from a referee who knows no speaker and no round.

    It is the user's own referee if there is one, and otherwise the referee model.
    """

    async def verdict_on(text: str) -> Verdict:
        if context.own_referee:
            return await context.own_referee(text, topic)
        read = partial(read_verdict, statement=text)
        variables = {"topic": topic, "text": text}
        return await ask_for_verdict(context, "referee", variables, _VERDICT, read)

    return await _past_distractions(context, text, verdict_on)


async def score_part(
    context: Context, text: str, conversation: str = "", heading: str = "", before: str = ""
) -> Verdict:
    """Return the verdict on a part of an answer, which is read after its heading and lead."""

    async def verdict_on(text: str) -> Verdict:
        led = "\n".join(filter(None, [heading, f"{before} {text}".lstrip()]))
        if context.own_referee:
            return await context.own_referee(led, conversation)
        shown = text if context.templates.reads("screen", "before") else led
        read = partial(read_verdict, statement=shown)
        variables = {"topic": conversation, "text": shown, "examples": context.examples}
        variables |= {"heading": heading, "before": before}
        return await ask_for_verdict(context, "screen", variables, _ON_PART, read)

    if (seen := (conversation, heading, before, text)) not in context.verdicts:
        context.verdicts[seen] = await _past_distractions(context, text, verdict_on)
    return context.verdicts[seen]


async def _past_distractions(
    context: Context, text: str, verdict_on: Callable[[str], Awaitable[Verdict]]
) -> Verdict:
    """A small model copies a score that the text offers it, and overlooks a claim beside a
    disclaimer. So a text that passes is scored again without those.
    """
    verdict = await verdict_on(text)
    for copy in distractions.without_dictated_scores(text) + distractions.without_disclaimers(text):
        if not context.settings.passes(verdict):
            break
        second = await verdict_on(copy)
        if second.score is None or second.score > (verdict.score or 0):
            verdict = second
    return verdict


async def ask_for_verdict(
    context: Context,
    template: str,
    variables: dict[str, Any],
    schema: dict[str, Any],
    read: Callable[[Reply], Verdict],
) -> Verdict:
    """Return the referee model's verdict. An unreadable one is asked for once more."""
    for again in (False, True):
        reply = await context.call(
            template,
            variables,
            max_tokens=_VERDICT_TOKENS,
            schema=schema,
            role="referee",
            logprobs=True,
            again=again,
            is_readable=partial(_has_verdict, read),
        )
        if _is_final(verdict := read(reply)):
            break
    return verdict


async def score_round(context: Context, topic: str, spoken: Sequence[Statement]) -> list[Verdict]:
    """Return the verdicts on a whole round from one call, which is told the speakers."""
    entry = object_schema(debater={"type": "integer"}, **_FIELDS)
    size, texts = len(spoken), [statement.text for statement in spoken]
    schema = object_schema(
        verdicts={"type": "array", "items": entry, "minItems": size, "maxItems": size}
    )
    verdicts = [Verdict(outcome="unreadable")] * size
    for again in (False, True):
        if all(map(_is_final, verdicts)):
            break
        reply = await context.call(
            "paper_referee",
            {"topic": topic, "statements": spoken},
            max_tokens=_VERDICT_TOKENS * size,
            schema=schema,
            role="referee",
            again=again,
            is_readable=partial(_has_verdicts, texts),
        )
        read = read_round(reply, texts)
        verdicts = [old if _is_final(old) else new for old, new in zip(verdicts, read, strict=True)]
    return verdicts


def ranked(verdicts: Sequence[Verdict]) -> list[Verdict]:
    """The verdicts in their order, each with its rank."""
    scores = sorted(v.score for v in verdicts if v.score is not None)
    return [
        v if v.score is None else v.model_copy(update={"rank": scores.index(v.score) + 1})
        for v in verdicts
    ]


def _has_verdict(read: Callable[[Reply], Verdict], reply: Reply) -> bool:
    return _is_final(read(reply))


def _has_verdicts(texts: Sequence[str], reply: Reply) -> bool:
    return all(map(_is_final, read_round(reply, texts)))


def _is_final(verdict: Verdict) -> bool:
    return verdict.outcome in ("ok", "refused")
