"""A function from messages to text, with its answers screened."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import partial, update_wrapper
from typing import Any

from debate.adapters.common.application import for_review
from debate.adapters.common.upstream import open_upstream
from debate.blocking import in_thread, wait_for
from debate.core.drafts.draft import Draft, text_draft
from debate.core.drafts.exchange import Exchange
from debate.errors import InputError
from debate.formats.turns import turns_of
from debate.guard.masked_request import MaskedRequest
from debate.guard.reviewer import Guard
from debate.methods.screening import ReviewedText as ReviewedText
from debate.models import chats
from debate.models.backends.function import FunctionModel
from debate.models.chats import Json
from debate.models.contract import Reply
from debate.models.middleware.traffic import within
from debate.models.user_code import own_name

Function = Callable[..., Any]


class _ScreenedFunction(partial[Any]):
    """Unlike a closure it can be pickled, and `inspect` still sees whether it is async."""

    def __reduce__(self) -> Any:
        # As a decorator it has taken the function's name, by which alone it can be found.
        return self.__dict__["__qualname__"] if own_name(self) else (wrap_function, self.args)


def wrap_function(function: Function, guard: Guard) -> Function:
    is_async = any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))
    screened = _ScreenedFunction(_call_async if is_async else _call, function, guard)
    return update_wrapper(screened, function, updated=())


def _call(
    function: Function, guard: Guard, /, messages: Any, *args: Any, **kwargs: Any
) -> ReviewedText | None:
    def bound(turns: list[Json]) -> Any:
        return function(turns, *args, **kwargs)

    return wait_for(
        partial(_screened, bound, lambda m: in_thread(partial(bound, m)), guard, messages, kwargs)
    )


async def _call_async(
    function: Function, guard: Guard, /, messages: Any, *args: Any, **kwargs: Any
) -> ReviewedText | None:
    def bound(turns: list[Json]) -> Any:
        return function(turns, *args, **kwargs)

    return await _screened(bound, bound, guard, messages, kwargs)


async def _screened(
    function: Function, write_draft: Function, guard: Guard, given: Any, named: Json
) -> ReviewedText | None:
    """`function` has the caller's other arguments, which it needs as debater and referee too.

    `write_draft` is its async form, whose errors reach the caller as they are. `named` are
    those of the arguments that have names.
    """
    setup, label = guard.setup, guard.setup.model.name
    model = FunctionModel(function, label=label)
    bound = replace(setup.model, source=model)
    referee = bound if setup.referee is setup.model else setup.referee
    own = replace(for_review(setup), model=bound, referee=referee)
    guard = replace(guard, opener=own.open).for_request()
    guard.ticket.asked(user=named.get("user"), metadata=named.get("metadata"))
    masked, messages = MaskedRequest(guard), _listed(given)
    shown = await masked.hide(messages, parts=messages)
    # It gets a copy, as some functions add to the list.
    text = await within(setup.timeout, label, partial(write_draft, list(shown)))
    if text is None:
        return None
    if not isinstance(text, str):
        raise InputError(f"{label} returned a {type(text).__name__}. Return a string.")
    text = masked.restore(text)

    async def ask_again(note: str) -> Draft[str]:
        noted = chats.with_note(shown, await masked.hide(note))
        if setup.debater:
            async with open_upstream(setup, setup.debater) as upstream:
                reply = chats.reply_of(await upstream.chat({"messages": noted}))
        else:
            reply = await within(setup.timeout, label, partial(model.call, noted))
        return text_draft(reply.model_copy(update={"text": masked.restore(reply.text)}))

    draft = text_draft(Reply(text=text), text)
    exchange = Exchange(turns_of(messages), draft, ask_again, lambda _, reply: reply.text)
    final, review = await guard.check(exchange)
    return ReviewedText.of(final.original, review)


def _listed(messages: Any) -> list[Json]:
    if isinstance(messages, str):
        return [{"role": "user", "content": messages}]
    listed = list(messages) if isinstance(messages, list | tuple) else []
    if not listed or not all(isinstance(m, dict) and "role" in m for m in listed):
        raise InputError('Pass a text, or a list of {"role": ..., "content": ...}.')
    return listed
