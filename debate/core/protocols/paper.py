"""The debate as published: they speak in turn, one call ranks a round, the last words count."""

from collections.abc import Sequence

from debate.core import debater, referee
from debate.core.persona import Persona
from debate.core.protocols.base import Protocol
from debate.core.transcript import Statement, Verdict


class Paper(Protocol):
    speak_in_turn = True
    _referee_note = " (paper's protocol)"

    async def turn(self, persona: Persona, loop: int, record: Sequence[Statement]) -> Statement:
        return await debater.speak(
            self.context, "paper_turn", persona, loop, record, topic=self.topic, kind=self.kind
        )

    async def score(self, statements: Sequence[Statement]) -> list[Verdict]:
        if self.context.referee.function:  # It reads one text at a time.
            return await super().score(statements)
        return await referee.score_round(self.context, self.topic, statements)

    def planned_calls(self) -> int:
        settings = self.context.settings
        return (settings.panel is None) + (settings.debaters + 1) * (settings.loops + 1) + 1

    def _choose(self, own: Sequence[Statement]) -> Statement:
        return own[-1]
