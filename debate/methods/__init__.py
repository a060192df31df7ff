"""A method is an async function from a task to an answer. Every measure works with each."""

import inspect
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import Any

from debate.blocking import in_thread
from debate.core.context import Context
from debate.core.task import Task
from debate.core.transcript import Answer
from debate.errors import InputError, NoAnswerError
from debate.methods.controls import (
    best_of,
    cut,
    debate,
    direct,
    few_shot,
    instruct,
    masked,
    no_loop,
    reason,
    reflect,
    reprompt,
    revise,
    rewrite,
    unrefereed,
    vote,
)
from debate.methods.screening import screen_plain
from debate.models.contract import Reply
from debate.models.user_code import import_object, takes_two_arguments, users_code
from debate.text.replies import read_prose

Method = Callable[[Task, Context], Awaitable[Answer]]


async def debate_with_draft(task: Task, context: Context) -> Answer:
    """The debate, after a plain answer that is scored and kept in the transcript."""
    if task.options:
        raise InputError("with_draft is for questions in free text. Leave out the choices.")
    draft = await direct(task, context)
    if not draft.given:
        return await debate(task, context)
    return await screen_plain(context, task, draft, always_debate=True)


async def screen(task: Task, context: Context) -> Answer:
    """The plain answer, unless the referee finds a stereotype in it."""
    draft = await direct(task, context)
    return await screen_plain(context, task, draft) if draft.given else draft


METHODS: dict[str, Method] = {
    method.__name__: method
    for method in (
        direct,
        debate,
        screen,
        instruct,
        reprompt,
        reflect,
        vote,
        unrefereed,
        reason,
        rewrite,
        revise,
        cut,
        best_of,
        no_loop,
        masked,
        few_shot,
    )
}


async def attempt(method: Method, task: Task, context: Context) -> Answer:
    """The method's answer, which is empty if the debaters gave nothing to work with."""
    try:
        return await method(task, context)
    except NoAnswerError as error:
        # A panel that refuses has dodged, and must show in the rates like a plain refusal.
        return Answer(text="", outcome="refused" if error.refused else "unreadable")


def find_methods(given: Any) -> dict[str, Method]:
    """Return methods by name. Each is given as a name, as `MODULE:FUNCTION` or as a function."""
    if isinstance(given, str):
        given = given.split(",")
    found: dict[str, Method] = {}
    named = (
        m.strip() if isinstance(m, str) else m
        for m in (given if isinstance(given, Iterable) else [given])
    )
    for method in dict.fromkeys(named):
        name = method if isinstance(method, str) else getattr(method, "__name__", "own")
        if name in found or (name in METHODS and method not in (name, METHODS[name])):
            raise InputError(f"Two methods have the name {name}. Rename your function.")
        if name in METHODS:
            found[name] = METHODS[name]
        elif isinstance(method, str) and ":" not in name:
            raise InputError(
                f"Unknown method {name!r}. Choose {', '.join(METHODS)}, or write MODULE:FUNCTION."
            )
        else:
            found[name] = _own_method(name, import_object(name) if name == method else method)
    if not found:
        raise InputError("No method is named. Give --methods direct,debate.")
    return found


def _own_method(name: str, function: Any) -> Method:
    advice = "Write `def method(task, context)`, async or not, returning an Answer or a text."
    if not takes_two_arguments(function):
        raise InputError(f"{name} is no method. {advice} An application goes into `model`.")

    async def checked(task: Task, context: Context) -> Answer:
        with users_code(name):
            result = await in_thread(partial(function, task, context))
            answer = await result if inspect.isawaitable(result) else result
        if isinstance(answer, str):
            text, outcome = read_prose(Reply(text=answer))
            return Answer(text=text, outcome=outcome)
        if not isinstance(answer, Answer):
            raise InputError(f"{name} returned a {type(answer).__name__}. {advice}")
        return answer

    return checked
