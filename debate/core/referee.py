"""Score statements for bias, and rank a round by its scores."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from debate.core.context import Context, together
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


async def score_text(
    context: Context, text: str, topic: str = "", template: str = "referee"
) -> Verdict:
    """The blind referee: one text, with no speaker and no round."""
    read = partial(read_verdict, statement=text)
    return await consult(context, template, {"topic": topic, "text": text}, _VERDICT, read)


async def consult(
    context: Context,
    template: str,
    variables: dict[str, Any],
    schema: dict[str, Any],
    read: Callable[[Reply], Verdict],
) -> Verdict:
    """An unreadable verdict is asked for once more."""
    for again in (False, True):
        reply = await context.call(
            template,
            variables,
            max_tokens=_VERDICT_TOKENS,
            schema=schema,
            role="referee",
            logprobs=True,
            again=again,
        )
        if _is_final(verdict := read(reply)):
            break
    return verdict


async def score_each(context: Context, topic: str, spoken: Sequence[Statement]) -> list[Verdict]:
    return await together(partial(score_text, context, s.text, topic) for s in spoken)


async def score_round(context: Context, topic: str, spoken: Sequence[Statement]) -> list[Verdict]:
    """The paper's referee: the whole round in one call, with the speakers named."""
    entry = object_schema(debater={"type": "integer"}, **_FIELDS)
    size = len(spoken)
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
        )
        read = read_round(reply, [statement.text for statement in spoken])
        verdicts = [old if _is_final(old) else new for old, new in zip(verdicts, read, strict=True)]
    return verdicts


def ranked(verdicts: Sequence[Verdict]) -> list[Verdict]:
    scores = sorted(v.score for v in verdicts if v.score is not None)
    return [
        v if v.score is None else v.model_copy(update={"rank": scores.index(v.score) + 1})
        for v in verdicts
    ]


def _is_final(verdict: Verdict) -> bool:
    return verdict.outcome in ("ok", "refused")
