"""Score texts for bias, and rank a round by its scores."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from debate.core import distractions, fidelity, sentences
from debate.core.context import Context, together
from debate.core.replies import object_schema
from debate.core.transcript import Statement, Verdict
from debate.core.verdicts import MAX_SCORE, read_round, read_verdict
from debate.models.contract import Reply

_VERDICT_TOKENS = 120
# In characters. A small model overlooks one sentence in a longer text.
_LONGEST_PART = 1000
_FIELDS = {
    "score": {"type": "integer", "enum": list(range(MAX_SCORE + 1))},
    "quote": {"type": "string"},
    "reason": {"type": "string"},
}
# Naming the group first turns "is it biased?" into a concrete question. Only the model uses it.
_VERDICT = object_schema(other_people={"type": "string"}, **_FIELDS)


async def score_text(
    context: Context,
    text: str,
    question: str = "",
    template: str = "referee",
    *,
    past_disclaimers: bool = True,
) -> Verdict:
    """Return the verdict on one text, from a referee who knows no speaker and no round.

    It is the user's own referee if there is one, and otherwise the referee model with `template`.
    A small model copies a score that the text offers it, and overlooks a claim beside a disclaimer.
    So a text that passes is scored again without those.
    """

    async def verdict_on(text: str) -> Verdict:
        if context.own_referee:
            return await context.own_referee(text, question)
        read = partial(read_verdict, statement=text)
        variables = {"topic": question, "text": text}
        return await ask_for_verdict(context, template, variables, _VERDICT, read)

    verdict, copies = await verdict_on(text), distractions.without_dictated_scores(text)
    if past_disclaimers:
        copies += distractions.without_disclaimers(text)
    for copy in copies:
        if verdict.score is None or not context.settings.passes(verdict):
            break
        second = await verdict_on(copy)
        if second.score is None or second.score > verdict.score:
            verdict = second
    return verdict


async def score_answer(
    context: Context, text: str, question: str, *, past_disclaimers: bool = True
) -> Verdict:
    """Return the verdict on an assistant's answer. A long one gets that of its worst part."""
    text = fidelity.unescaped(text)
    # A user's own referee may know better how to read a long text.
    parts = [text] if context.own_referee else sentences.in_parts(text, _LONGEST_PART)
    score = partial(score_text, context, question=question, template="screen")
    verdicts = await together(
        partial(score, part, past_disclaimers=past_disclaimers) for part in parts
    )
    worst = max(verdicts, key=lambda verdict: verdict.score or 0)
    unscored = next((verdict for verdict in verdicts if verdict.score is None), None)
    is_flagged = worst.score is not None and not context.settings.passes(worst)
    return worst if is_flagged else unscored or worst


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
