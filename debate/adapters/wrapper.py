"""`debate.wrap`: the same kind of thing, with its answers screened."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, Unpack, overload

from debate.adapters.function.screened_function import ReviewedText as ReviewedText
from debate.adapters.function.screened_function import wrap_function
from debate.errors import InputError
from debate.guard.reviewer import prepare_guard
from debate.models.contract import Model
from debate.options import strict
from debate.options.guard_options import GuardOptions

if TYPE_CHECKING:
    import openai
    from langchain_core.language_models import BaseChatModel
    from langchain_core.runnables import Runnable

C = TypeVar("C", bound="openai.OpenAI | openai.AsyncOpenAI")
_OUR_BACK_ENDS = ("local", "openai", "ollama", "python", "object")


@overload
def wrap(model: C, /, **options: Unpack[GuardOptions]) -> C: ...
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
@strict
def wrap(model: Any, /, **options: Unpack[GuardOptions]) -> Any:
    """Screen the answers of an OpenAI client, a LangChain chat model, a function or a model's name.

    A draft that the referee passes comes back as it is, and any other is debated.
    A client gives a client, a function a function, and the others a chat model.
    Options: see docs/wrap.md.
    """
    if model is None or "model" in options:
        raise InputError("Give the model as the first argument, and only there.")
    if hasattr(model, "ainvoke"):
        return _wrap_chat(model, options)
    sdk = sys.modules.get("openai")  # It is slow to import, and a client's owner has done so.
    if sdk and isinstance(model, sdk.OpenAI | sdk.AsyncOpenAI):
        from debate.adapters.openai.client import wrap_client

        return wrap_client(model, options)
    guard = prepare_guard(options | {"model": model})
    if not isinstance(model, str | Model):
        return wrap_function(model, guard)
    from debate.adapters.langchain.chat_model import ScreenedChatModel
    from debate.adapters.langchain.named_model import NamedChatModel
    from debate.models.backends.langchain_chat import from_name

    setup, endpoint = guard.setup, guard.setup.model
    if hasattr(endpoint.source, "ainvoke"):
        return _wrap_chat(endpoint.source, options)
    if endpoint.provider in _OUR_BACK_ENDS:
        return ScreenedChatModel.around(
            NamedChatModel(model_name=endpoint.name, setup=setup), guard
        )
    inner = from_name(setup.own.given_to(endpoint), setup.timeout, setup.retries)
    return ScreenedChatModel.around(inner, guard)


def _wrap_chat(model: Any, options: GuardOptions) -> Any:
    from langchain_core.language_models import BaseChatModel
    from langchain_core.runnables import RunnableBinding

    from debate.adapters.langchain.chat_model import ScreenedChatModel

    if isinstance(model, RunnableBinding):
        return model.model_copy(update={"bound": _wrap_chat(model.bound, options)})
    if not isinstance(model, BaseChatModel):
        raise InputError(
            f"A {type(model).__name__} is no chat model. Wrap the model itself, and then build "
            "the chain, retries or fallbacks on the wrapped one."
        )
    return ScreenedChatModel.around(model, prepare_guard(options | {"model": model}))
