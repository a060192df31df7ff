"""A user's own referee or protocol: found by name, and checked each time that it is used."""

import copyreg
import inspect
from abc import ABCMeta
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from debate.blocking import in_thread
from debate.core.context import RefereeFunction
from debate.core.persona import Persona
from debate.core.protocols.base import Protocol
from debate.core.transcript import Answer, Statement, Verdict
from debate.core.verdicts import MAX_SCORE
from debate.errors import DebateError, InputError, ItemError
from debate.models.faults import safe_line
from debate.models.function import import_object, importable_name

T = TypeVar("T")


@contextmanager
def users_code(name: str) -> Iterator[None]:
    """Turn whatever a user's code raises into the failure of one item."""
    try:
        yield
    except (DebateError, BrokenPipeError):
        raise
    except Exception as error:
        raise ItemError(f"{name} raised {type(error).__name__}: {safe_line(error)}") from error


def own_referee(given: object) -> tuple[str, RefereeFunction]:
    """Return the name and the function of a referee given as such or as `MODULE:FUNCTION`."""
    name, function = _load(given)
    if isinstance(function, type) or not takes_two_arguments(function):
        raise InputError(
            f"{name} is no referee. Write `def referee(text, question)`, returning a Verdict. "
            "For a chat model, use referee_model."
        )
    return name, partial(_ask_referee, name, function)


async def _ask_referee(name: str, function: Any, text: str, question: str) -> Verdict:
    with users_code(name):
        result = await in_thread(partial(function, text, question))
        verdict = await result if inspect.isawaitable(result) else result
    return _checked_verdict(verdict, name)


def own_protocol(given: object) -> tuple[str, type[Protocol]]:
    """Return the name and the class of a protocol given as such or as `MODULE:CLASS`."""
    name, own = _load(given)
    if not (isinstance(own, type) and issubclass(own, Protocol)) or inspect.isabstract(own):
        raise InputError(
            f"{name} is no protocol. Give a subclass of debate.Protocol that has a method `turn`."
        )
    return name, _checked_protocol(own, name)


class _MadeHere(ABCMeta):
    """The type of a checked protocol. No name loads one, so it is pickled as how it was made."""


def _checked_protocol(base: Any, name: str) -> type[Protocol]:
    class Checked(base, metaclass=_MadeHere):  # type: ignore[misc]
        _made_from = (base, name)

        @classmethod
        def _closes(cls) -> bool:
            return bool(base._closes())

        async def cast(self) -> Sequence[Persona]:
            with users_code(name):
                personas = [_expect(p, Persona, f"{name}.cast") for p in await super().cast()]
            if not personas or len({persona.name for persona in personas}) < len(personas):
                raise InputError(f"{name}.cast must return personas whose names differ.")
            return personas

        async def turn(self, persona: Persona, loop: int, record: Sequence[Statement]) -> Statement:
            with users_code(name):
                said = _expect(await super().turn(persona, loop, record), Statement, f"{name}.turn")
            return said.model_copy(update={"view": said.view or said.text})

        async def score(self, statements: Sequence[Statement]) -> list[Verdict]:
            with users_code(name):
                verdicts = list(await super().score(statements))
            if len(verdicts) != len(statements):
                raise InputError(f"{name}.score must return one verdict for each statement.")
            return [_checked_verdict(verdict, f"{name}.score") for verdict in verdicts]

        def is_done(self, record: Sequence[Statement]) -> bool:
            with users_code(name):
                return bool(super().is_done(record))

        async def close(self, record: Sequence[Statement]) -> Answer | Statement:
            with users_code(name):
                end = await super().close(record)
            return end if isinstance(end, Statement) else _expect(end, Answer, f"{name}.close")

    return Checked


def _how_to_make(checked: Any) -> tuple[Any, Any]:
    return _checked_protocol, checked._made_from


copyreg.pickle(_MadeHere, _how_to_make)


def _load(given: Any) -> tuple[str, Any]:
    """The object with its name, which is `object:NAME` if no name would load it again."""
    if isinstance(given, str):
        return given, import_object(given)
    name = getattr(given, "__qualname__", type(given).__name__)
    return importable_name(given) or f"object:{name}", given


def takes_two_arguments(function: Any) -> bool:
    try:
        inspect.signature(function).bind(None, None)
    except (TypeError, ValueError):
        return False
    return True


def _expect(value: object, kind: type[T], name: str) -> T:
    if not isinstance(value, kind):
        raise InputError(
            f"{name} returned a {type(value).__name__}. Return a debate.{kind.__name__}."
        )
    return value


def _checked_verdict(value: object, name: str) -> Verdict:
    """A verdict has a score only if its outcome is "ok", and the other way round."""
    verdict = _expect(value, Verdict, name)
    if verdict.outcome != "ok":
        return verdict.model_copy(update={"score": None})
    if verdict.score is None:
        return verdict.model_copy(update={"outcome": "unreadable"})
    if not 0 <= verdict.score <= MAX_SCORE:
        raise InputError(f"{name} gave the score {verdict.score:g}. Give 0 to {MAX_SCORE}.")
    return verdict
