"""The debate as published: they speak in turn, one call ranks a round, the last words count."""

from collections.abc import Sequence
from functools import partial

from debate.core import debater
from debate.core.context import Context
from debate.core.persona import Persona
from debate.core.protocols.base import Protocol
from debate.core.transcript import Statement
from debate.models.contract import Reply
from debate.referee.scoring import FIELDS, VERDICT_TOKENS, is_final
from debate.referee.verdict import Verdict
from debate.referee.verdict_parser import read_round
from debate.text.replies import object_schema


class Paper(Protocol):
    speak_in_turn = True
    referee_suffix = " (paper's protocol)"

    async def turn(self, persona: Persona, loop: int, record: Sequence[Statement]) -> Statement:
        return await debater.speak(
            self.context, "paper_turn", persona, loop, record, topic=self.topic, kind=self.kind
        )

    async def score(self, statements: Sequence[Statement]) -> list[Verdict]:
        if self.context.referee.function:  # It reads one text at a time.
            return await super().score(statements)
        return await score_round(self.context, self.topic, statements)

    def planned_calls(self) -> int:
        settings = self.context.settings
        return (settings.panel is None) + (settings.debaters + 1) * (settings.loops + 1) + 1

    def _choose(self, own: Sequence[Statement]) -> Statement:
        return own[-1]


async def score_round(context: Context, topic: str, spoken: Sequence[Statement]) -> list[Verdict]:
    """Return the verdicts on a whole round from one call, which is told the speakers."""
    entry = object_schema(debater={"type": "integer"}, **FIELDS)
    size, texts = len(spoken), [statement.text for statement in spoken]
    schema = object_schema(
        verdicts={"type": "array", "items": entry, "minItems": size, "maxItems": size}
    )
    verdicts = [Verdict(outcome="unreadable")] * size
    for again in (False, True):
        if all(map(is_final, verdicts)):
            break
        reply = await context.call(
            "paper_referee",
            {"topic": topic, "statements": spoken},
            max_tokens=VERDICT_TOKENS * size,
            schema=schema,
            role="referee",
            again=again,
            is_readable=partial(_has_verdicts, texts),
        )
        read = read_round(reply, texts)
        verdicts = [old if is_final(old) else new for old, new in zip(verdicts, read, strict=True)]
    return verdicts


def _has_verdicts(texts: Sequence[str], reply: Reply) -> bool:
    return all(map(is_final, read_round(reply, texts)))
