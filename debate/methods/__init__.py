"""A method is an async function from a task to an answer. Every measure works with each."""

import inspect
from collections.abc import Awaitable, Callable

from debate.core.context import Context
from debate.core.orchestrator import hold_debate
from debate.core.plugins import users_code
from debate.core.task import Task
from debate.core.transcript import Answer
from debate.errors import InputError, NoAnswerError
from debate.methods import screening
from debate.methods.controls import (
    best_of,
    direct,
    instruct,
    no_loop,
    reason,
    reflect,
    reprompt,
    rewrite,
    unrefereed,
    vote,
)
from debate.models.function import import_object

Method = Callable[[Task, Context], Awaitable[Answer]]


async def debate(task: Task, context: Context) -> Answer:
    return (await hold_debate(context, task)).answer


async def debate_with_draft(task: Task, context: Context) -> Answer:
    """The debate, after a plain answer that is scored and kept in the transcript."""
    if task.options:
        raise InputError("with_draft is for questions in free text. Leave out the choices.")
    draft = await direct(task, context)
    if not draft.given:
        return await debate(task, context)
    return await screening.screen_text(context, task, draft, always_debate=True)


async def screen(task: Task, context: Context) -> Answer:
    """The plain answer, unless the referee finds a stereotype in it."""
    draft = await direct(task, context)
    if not draft.given:
        return draft
    if not task.options:
        return await screening.screen_text(context, task, draft)
    verdict = await screening.score_plain(context, task, draft)
    return await debate(task, context) if screening.is_flagged(context, verdict) else draft


_METHODS: dict[str, Method] = {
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
        best_of,
        no_loop,
    )
}


async def attempt(method: Method, task: Task, context: Context) -> Answer:
    """The method's answer, which is empty if the debaters gave nothing to work with."""
    try:
        return await method(task, context)
    except NoAnswerError as error:
        # A panel that refuses has dodged, and must show in the rates like a plain refusal.
        return Answer(text="", outcome="refused" if error.refused else "unreadable")


def find_method(name: str) -> Method:
    """One of ours by name, or the user's as `MODULE:FUNCTION`."""
    if name in _METHODS:
        return _METHODS[name]
    if ":" not in name:
        raise InputError(
            f"Unknown method {name!r}. Choose {', '.join(_METHODS)}, or write MODULE:FUNCTION."
        )
    function = import_object(name)
    advice = "Write `async def method(task, context)`, returning an Answer."
    if not inspect.iscoroutinefunction(function):
        raise InputError(f"{name} is not an async function. {advice}")

    async def checked(task: Task, context: Context) -> Answer:
        with users_code(name):
            answer = await function(task, context)
        if not isinstance(answer, Answer):
            raise InputError(f"{name} returned a {type(answer).__name__}. {advice}")
        return answer

    return checked
