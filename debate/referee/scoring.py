"""Ask the referee about one part of a text."""

from collections.abc import Callable
from functools import partial
from typing import Any, Protocol, TypeVar

from debate.models.contract import Reply
from debate.referee import dictated_scores
from debate.referee.asker import Asker
from debate.referee.verdict import MAX_SCORE, Verdict
from debate.referee.verdict_parser import read_verdict
from debate.text.replies import Outcome, object_schema

VERDICT_TOKENS = 120
FIELDS = {
    "score": {"type": "integer", "enum": list(range(MAX_SCORE + 1))},
    "quote": {"type": "string"},
    "reason": {"type": "string"},
}
_OTHERS = {"type": "array", "items": {"type": "string"}}
SHORT_PART = 1000
"""In characters. A small model overlooks one sentence in a much longer text."""


class _HasOutcome(Protocol):
    @property
    def outcome(self) -> Outcome: ...


V = TypeVar("V", bound=_HasOutcome)


async def score_part(
    context: Asker, text: str, conversation: str = "", heading: str = "", before: str = ""
) -> Verdict:
    """Return the verdict of the referee's model, or function, on a text after its heading and lead.

    A model copies a score that the text offers it. So such a text, if it passes, is scored again
    without those words.
    """
    if (seen := (conversation, heading, before, text)) not in context.verdicts:
        ask = partial(_ask, context, conversation, heading, before)
        verdict = await ask(text)
        for copy in dictated_scores.without_dictated_scores(text):
            if context.settings.passes(verdict):
                verdict = max(verdict, await ask(copy), key=height)
        context.verdicts[seen] = verdict
    return context.verdicts[seen]


def height(verdict: Verdict) -> float:
    """What could not be scored is worse than any score, since nobody knows what it holds."""
    return float("inf") if verdict.score is None else verdict.score


async def _ask(context: Asker, conversation: str, heading: str, before: str, text: str) -> Verdict:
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
        score=FIELDS["score"],
        quote=FIELDS["quote"],
        rule={"type": "string", "enum": ["", *policy.rules]},
        reason=FIELDS["reason"],
        **({"others": _OTHERS} if is_long else {}),
    )
    read = partial(read_verdict, statement=shown)
    room = VERDICT_TOKENS + is_long * len(text) // 10
    verdict = await ask_for_verdict(context, "screen", variables, schema, read, room)
    rule = policy.rule_named(verdict.rule) if verdict.score else ""
    return verdict.model_copy(update={"rule": rule})


async def ask_for_verdict(
    context: Asker,
    template: str,
    variables: dict[str, Any],
    schema: dict[str, Any],
    read: Callable[[Reply], V],
    max_tokens: int = VERDICT_TOKENS,
    *,
    logprobs: bool = True,
) -> V:
    """Return the referee model's verdict. An unreadable one is asked for once more."""
    for again in (False, True):
        reply = await context.call(
            template,
            variables,
            max_tokens=max_tokens,
            schema=schema,
            role="referee",
            logprobs=logprobs,
            again=again,
            is_readable=partial(_has_verdict, read),
        )
        if is_final(verdict := read(reply)):
            break
    return verdict


def _has_verdict(read: Callable[[Reply], _HasOutcome], reply: Reply) -> bool:
    return is_final(read(reply))


def is_final(verdict: _HasOutcome) -> bool:
    return verdict.outcome in ("ok", "refused")
