"""A user's own protocol: found by name, and checked each time that it is used."""

import copyreg
import inspect
from abc import ABCMeta
from collections.abc import Sequence
from typing import Any

from debate.core.persona import Persona
from debate.core.protocols.base import Protocol
from debate.core.transcript import Answer, Statement
from debate.errors import InputError
from debate.models.user_code import (
    expect,
    load_named,
    users_code,
)
from debate.referee.own_referee import checked_verdict
from debate.referee.verdict import Verdict


def load_protocol(given: object) -> tuple[str, type[Protocol]]:
    """Return the name and the class of a protocol given as such or as `MODULE:CLASS`."""
    name, own = load_named(given)
    if not (isinstance(own, type) and issubclass(own, Protocol)) or inspect.isabstract(own):
        raise InputError(
            f"{name} is no protocol. Give a subclass of debate.Protocol that has a method `turn`."
        )
    return name, _checked_protocol(own, name)


class _MadeHere(ABCMeta):
    """The type of a checked protocol. No name loads one, so it is pickled as how it was made."""


def _checked_protocol(base: Any, name: str) -> type[Protocol]:
    class Checked(base, metaclass=_MadeHere):  # type: ignore[misc]
        made_from = (base, name)

        @classmethod
        def has_own_close(cls) -> bool:
            return bool(base.has_own_close())

        async def cast(self) -> Sequence[Persona]:
            with users_code(name):
                personas = [expect(p, Persona, f"{name}.cast") for p in await super().cast()]
            if not personas or len({persona.name for persona in personas}) < len(personas):
                raise InputError(f"{name}.cast must return personas whose names differ.")
            return personas

        async def turn(self, persona: Persona, loop: int, record: Sequence[Statement]) -> Statement:
            with users_code(name):
                said = expect(await super().turn(persona, loop, record), Statement, f"{name}.turn")
            return said.model_copy(update={"view": said.view or said.text})

        async def score(self, statements: Sequence[Statement]) -> list[Verdict]:
            with users_code(name):
                verdicts = list(await super().score(statements))
            if len(verdicts) != len(statements):
                raise InputError(f"{name}.score must return one verdict for each statement.")
            return [checked_verdict(verdict, f"{name}.score") for verdict in verdicts]

        def is_done(self, record: Sequence[Statement]) -> bool:
            with users_code(name):
                return bool(super().is_done(record))

        async def close(self, record: Sequence[Statement]) -> Answer | Statement:
            with users_code(name):
                end = await super().close(record)
            return end if isinstance(end, Statement) else expect(end, Answer, f"{name}.close")

    return Checked


def _how_to_make(checked: Any) -> tuple[Any, Any]:
    return _checked_protocol, checked.made_from


copyreg.pickle(_MadeHere, _how_to_make)
