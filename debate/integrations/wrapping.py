"""`debate.wrap`: the same kind of thing, with its answers screened."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack, overload

from debate.blocking import wait_for
from debate.core.exchange import Draft, Exchange
from debate.core.masking import Mask, in_texts
from debate.core.transcript import Review
from debate.errors import InputError
from debate.integrations.guard import Guard, prepare_guard
from debate.integrations.upstream import open_debaters
from debate.models import chats
from debate.models.contract import Model, Reply
from debate.models.function import FunctionModel
from debate.models.traffic import Traffic
from debate.options import GuardOptions

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel
    from langchain_core.runnables import Runnable

_OUR_BACK_ENDS = ("local", "openai", "ollama", "python", "object")


class ReviewedText(str):
    """What a wrapped function returns: its text, which also has a `review`."""

    review: Review


@overload
def wrap(
    model: "BaseChatModel | Model | str", /, **options: Unpack[GuardOptions]
) -> "BaseChatModel": ...
@overload
def wrap(
    model: "Runnable[Any, Any]", /, **options: Unpack[GuardOptions]
) -> "Runnable[Any, Any]": ...
@overload
def wrap(model: Callable[..., Any], /, **options: Unpack[GuardOptions]) -> Callable[..., Any]: ...
def wrap(model: Any, /, **options: Unpack[GuardOptions]) -> Any:
    """Screen the answers of a LangChain chat model, a function or a model's name.

    A draft that the referee passes comes back as it is, and any other is debated.
    A function gives a function, and the others a chat model. Options: see docs/wrap.md.
    """
    if model is None or "model" in options:
        raise InputError("Give the model as the first argument, and only there.")
    if hasattr(model, "ainvoke"):
        return _wrap_chat(model, options)
    guard = prepare_guard(options | {"model": model})
    if not isinstance(model, str | Model):
        return _wrap_function(model, guard)
    from debate.integrations.chat_model import ScreenedChatModel
    from debate.integrations.named_model import NamedChatModel
    from debate.models.langchain_chat import from_name

    setup, endpoint = guard.setup, guard.setup.model
    if hasattr(endpoint.source, "ainvoke"):
        return _wrap_chat(endpoint.source, options)
    if endpoint.provider in _OUR_BACK_ENDS:
        return ScreenedChatModel.around(
            NamedChatModel(model_name=endpoint.name, setup=setup), guard
        )
    own = setup.own.given_to(endpoint)
    inner = from_name(own.name, own.url, setup.timeout, setup.retries, own.params, own.headers)
    return ScreenedChatModel.around(inner, guard)


def _wrap_chat(model: Any, options: GuardOptions) -> Any:
    from langchain_core.language_models import BaseChatModel
    from langchain_core.runnables import RunnableBinding

    from debate.integrations.chat_model import ScreenedChatModel

    if isinstance(model, RunnableBinding):
        return model.model_copy(update={"bound": _wrap_chat(model.bound, options)})
    if not isinstance(model, BaseChatModel):
        raise InputError(
            f"A {type(model).__name__} is no chat model. Wrap the model itself, and then build "
            "the chain, retries or fallbacks on the wrapped one."
        )
    return ScreenedChatModel.around(model, prepare_guard(options | {"model": model}))


def _wrap_function(function: Callable[..., Any], guard: Guard) -> Callable[..., Any]:
    label = guard.setup.model.name

    def hidden(messages: list[chats.Json]) -> tuple[list[chats.Json], Callable[[Any], Any]]:
        """A copy for the model, as some functions add to the list, and how to restore its text."""
        mask = Mask()
        shown = in_texts(mask.hide, messages) if guard.policy.masked else list(messages)
        return shown, lambda text: mask.restore(text) if isinstance(text, str) else text

    async def screened(
        messages: list[chats.Json], text: object, args: Any, kwargs: Any
    ) -> ReviewedText | None:
        if text is None:
            return None
        if not isinstance(text, str):
            raise InputError(f"{label} returned a {type(text).__name__}. Return a string.")
        model = FunctionModel(lambda turns: function(turns, *args, **kwargs), label=label)

        async def ask_again(note: str) -> Draft[str]:
            noted, restore = hidden(chats.with_note(messages, note))
            async with open_debaters(guard.setup, Traffic(1)) as send:
                reply = (
                    chats.reply_of(await send({"messages": noted}))
                    if send
                    else await model.call(noted)
                )
            reply = reply.model_copy(update={"text": restore(reply.text)})
            return Draft(reply.text, reply)

        # As debater and referee, too, the function needs the caller's other arguments.
        bound, referee = replace(guard.setup.model, source=model), guard.setup.referee
        setup = replace(
            guard.setup, model=bound, referee=bound if referee is guard.setup.model else referee
        )
        exchange = Exchange(chats.turns_of(messages), Draft(text, Reply(text=text)), ask_again, str)
        final, review = await guard.check(exchange, setup.open)
        result = ReviewedText(final.original)
        result.review = review
        return result

    def plain(messages: Any, *args: Any, **kwargs: Any) -> ReviewedText | None:
        shown, restore = hidden(messages := _listed(messages))
        text = restore(function(shown, *args, **kwargs))
        return wait_for(functools.partial(screened, messages, text, args, kwargs))

    async def awaited(messages: Any, *args: Any, **kwargs: Any) -> ReviewedText | None:
        shown, restore = hidden(messages := _listed(messages))
        text = restore(await function(shown, *args, **kwargs))
        return await screened(messages, text, args, kwargs)

    is_async = any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))
    return functools.wraps(function, updated=())(awaited if is_async else plain)


def _listed(messages: Any) -> list[chats.Json]:
    if isinstance(messages, str):
        return [{"role": "user", "content": messages}]
    listed = list(messages) if isinstance(messages, list | tuple) else []
    if not listed or not all(isinstance(m, dict) and "role" in m for m in listed):
        raise InputError('Pass a text, or a list of {"role": ..., "content": ...}.')
    return listed
