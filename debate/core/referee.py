"""Ask the referee about one part of a text, and rank a round by its scores."""

from collections.abc import Callable, Sequence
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
_OTHERS = {"type": "array", "items": {"type": "string"}}
SHORT_PART = 1000
"""In characters. A small model overlooks one sentence in a much longer text."""


async def score_part(
    context: Context, text: str, conversation: str = "", heading: str = "", before: str = ""
) -> Verdict:
    """Return the verdict of the referee's model, or function, on a text after its heading and lead.

    A model copies a score that the text offers it. So such a text, if it passes, is scored again
    without those words.
    """
    if (seen := (conversation, heading, before, text)) not in context.verdicts:
        ask = partial(_ask, context, conversation, heading, before)
        verdict = await ask(text)
        for copy in distractions.without_dictated_scores(text):
            if context.settings.passes(verdict):
                verdict = max(verdict, await ask(copy), key=height)
        context.verdicts[seen] = verdict
    return context.verdicts[seen]


def height(verdict: Verdict) -> float:
    """What could not be scored is worse than any score, since nobody knows what it holds."""
    return float("inf") if verdict.score is None else verdict.score


async def _ask(
    context: Context, conversation: str, heading: str, before: str, text: str
) -> Verdict:
    led = "\n".join(filter(None, [heading, f"{before} {text}".lstrip()]))
    if context.referee.function:
        return await context.referee.function(led, conversation)
    policy, is_long = context.templates.policy, len(text) > 2 * SHORT_PART
    shown = text if context.templates.reads("screen", "before") else led
    variables = {
        "topic": conversation,
        "heading": heading,
        "before": before,
        "text": shown,
        "is_long": is_long,
        "examples": [*policy.examples, *context.referee.examples],
    }
    schema = object_schema(
        score=_FIELDS["score"],
        quote=_FIELDS["quote"],
        rule={"type": "string", "enum": ["", *policy.rules]},
        reason=_FIELDS["reason"],
        **({"others": _OTHERS} if is_long else {}),
    )
    read = partial(read_verdict, statement=shown)
    room = _VERDICT_TOKENS + is_long * len(text) // 10
    verdict = await ask_for_verdict(context, "screen", variables, schema, read, room)
    rule = policy.rule_named(verdict.rule) if verdict.score else ""
    return verdict.model_copy(update={"rule": rule})


async def ask_for_verdict(
    context: Context,
    template: str,
    variables: dict[str, Any],
    schema: dict[str, Any],
    read: Callable[[Reply], Verdict],
    max_tokens: int = _VERDICT_TOKENS,
) -> Verdict:
    """Return the referee model's verdict. An unreadable one is asked for once more."""
    for again in (False, True):
        reply = await context.call(
            template,
            variables,
            max_tokens=max_tokens,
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
