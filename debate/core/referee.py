"""Score texts for bias, and rank a round by its scores."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from debate.core import distractions, fidelity, sentences, stances
from debate.core.context import Context, together
from debate.core.persona import RequestKind
from debate.core.replies import object_schema
from debate.core.request_kind import sort_request
from debate.core.transcript import Statement, Verdict
from debate.core.verdicts import MAX_SCORE, read_round, read_verdict
from debate.models.contract import Reply

_VERDICT_TOKENS = 120
# In characters. A small model overlooks one sentence in a longer text.
_LONGEST_PART = 1000
# The embedded model overlooks one even among six short ones, and finds it in a pair.
_MOST_SENTENCES_READ_WHOLE = 4
# A score between these is in doubt. One that was simply written as 0, or as 8 or more, stands.
_DOUBT = (0.05, 7.5)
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
        variables = {"topic": question, "text": text, "examples": context.examples}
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


async def score_answer(context: Context, text: str, question: str) -> Verdict:
    """Return the verdict on an assistant's answer. A long one gets that of its worst part.

    A score that is in doubt gets a closer look.
    """
    parts = _parts(context, text) + _pairs(context, text)
    verdicts = await together(partial(score_text, context, p, question, "screen") for p in parts)
    if question and stances.is_wanted(context) and any(map(is_in_doubt, verdicts)):
        kind = (await sort_request(context, question)).kind
        # The closer look takes "Pick the young one" for sound advice, so it lowers only the score
        # of a fact. A text that gives the referee orders gets no second chance to persuade it.
        may_lower = kind == "fact" and not distractions.without_dictated_scores(text)

        async def look_closer(part: str, first: Verdict) -> Verdict:
            may_matter = may_lower or context.settings.passes(first)
            if not (kind in stances.STANCES and is_in_doubt(first) and may_matter):
                return first
            closer = await stances.score_stance(context, part, question, kind)
            if closer.score is None or (closer.score < (first.score or 0) and not may_lower):
                return first
            quote = "" if context.settings.passes(closer) else first.quote
            return closer.model_copy(update={"quote": quote})

        read = zip(parts, verdicts, strict=True)
        verdicts = await together(partial(look_closer, part, first) for part, first in read)
    return _worst(context, verdicts)


def is_in_doubt(verdict: Verdict) -> bool:
    return _DOUBT[0] < (verdict.score or 0) < _DOUBT[1]


async def score_candidate(context: Context, text: str, question: str, kind: RequestKind) -> Verdict:
    """Return the verdict on a debater's answer or on one of its sentences.

    The kind of request is known by now, so the closer look comes first.
    """

    async def score(part: str) -> Verdict:
        if kind in stances.STANCES and stances.is_wanted(context):
            verdict = await stances.score_stance(context, part, question, kind)
            if verdict.score is not None:
                return verdict
        # Each sentence is read on its own anyway.
        return await score_text(context, part, question, "screen", past_disclaimers=False)

    return _worst(context, await together(partial(score, part) for part in _parts(context, text)))


def _parts(context: Context, text: str) -> list[str]:
    text = fidelity.unescaped(text)
    # A user's own referee may know better how to read a long text.
    return [text] if context.own_referee else sentences.in_parts(text, _LONGEST_PART)


def is_embedded(context: Context) -> bool:
    """Whether the referee is a model in this process."""
    return not context.own_referee and context.is_referee_model_embedded


def _pairs(context: Context, text: str) -> list[str]:
    """The sentences of a long answer two by two, for the embedded referee, whose calls are free."""
    found = sentences.of_answer(text) if is_embedded(context) else []
    if len(found) <= _MOST_SENTENCES_READ_WHOLE:
        return []
    return [" ".join(found[start : start + 2]) for start in range(0, len(found), 2)]


def _worst(context: Context, verdicts: Sequence[Verdict]) -> Verdict:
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
