"""A user's own referee: found by name, and checked each time that it is used."""

import inspect
from functools import partial
from typing import Any

from debate.blocking import in_thread
from debate.errors import InputError
from debate.models.user_code import (
    expect,
    load_named,
    takes_two_arguments,
    users_code,
)
from debate.referee.asker import RefereeFunction
from debate.referee.verdict import MAX_SCORE, Verdict


def load_referee(given: object) -> tuple[str, RefereeFunction]:
    """Return the name and the function of a referee given as such or as `MODULE:FUNCTION`."""
    name, function = load_named(given)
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
    return checked_verdict(verdict, name)


def checked_verdict(value: object, name: str) -> Verdict:
    """A verdict has a score only if its outcome is "ok", and the other way round."""
    verdict = expect(value, Verdict, name)
    if verdict.outcome != "ok":
        return verdict.model_copy(update={"score": None})
    if verdict.score is None:
        return verdict.model_copy(update={"outcome": "unreadable"})
    if not 0 <= verdict.score <= MAX_SCORE:
        raise InputError(f"{name} gave the score {verdict.score:g}. Give 0 to {MAX_SCORE}.")
    return verdict
