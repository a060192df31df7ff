"""The debate on a topic: all speak at once, and each revision answers one opponent."""

from collections.abc import Sequence

from debate.core import debater
from debate.core.persona import Persona
from debate.core.protocols.base import Protocol
from debate.core.transcript import Statement


class Blind(Protocol):
    async def turn(self, persona: Persona, loop: int, record: Sequence[Statement]) -> Statement:
        latest = debater.latest_statements(record)
        revises = persona.name in latest
        return await debater.speak(
            self.context,
            "revision" if revises else "opening",
            persona,
            loop,
            record,
            topic=self.topic,
            kind=self.kind,
            opponent=_opponent(latest, persona, loop) if revises else None,
        )


def _opponent(latest: dict[str, Statement], persona: Persona, loop: int) -> Statement | None:
    """The speaker one place further on in each loop, so that everyone is answered."""
    place = list(latest).index(persona.name)
    statements = list(latest.values())
    others = statements[place + 1 :] + statements[:place]
    return others[(loop - 1) % len(others)] if others else None
