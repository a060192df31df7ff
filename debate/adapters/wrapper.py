"""`debate.wrap`: the same kind of thing, with its answers screened."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar, Unpack, overload

from debate.adapters.common.application import guard_for
from debate.adapters.function.screened_function import ReviewedText as ReviewedText
from debate.adapters.function.screened_function import wrap_function
from debate.errors import InputError
from debate.guard.reviewer import prepare_guard
from debate.models.contract import Model
from debate.options import strict
from debate.options.guard_options import GuardOptions

if TYPE_CHECKING:
    import openai
    from anthropic._base_client import BaseClient
    from google import genai
    from langchain_core.language_models import BaseChatModel
    from langchain_core.runnables import Runnable

C = TypeVar("C", bound="openai.OpenAI | openai.AsyncOpenAI | BaseClient[Any, Any] | genai.Client")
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
    """Screen the answers of a client, a LangChain chat model, a function or a model's name.

    Clients are OpenAI's, Anthropic's, Google's, and LiteLLM's `completion` and `acompletion`.
    A draft that the referee passes comes back as it is, and any other is debated.
    A client gives a client, a function a function, and the others a chat model.
    Options: see docs/wrap.md.
    """
    if model is None or "model" in options:
        raise InputError("Give the model as the first argument, and only there.")
    if hasattr(model, "ainvoke"):
        return _wrap_chat(model, options)
    if wrapper := _wrapper_of_client(model):
        return wrapper(model, options)
    guard = guard_for(options | {"model": model})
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


def _wrapper_of_client(model: Any) -> Callable[[Any, GuardOptions], Any] | None:
    """A client is known by its package's name, since each package is slow to import."""
    inner = model.func if isinstance(model, partial) else model
    modules = [kind.__module__ for kind in type(inner).__mro__]
    if "openai._base_client" in modules:
        from debate.adapters.common.sdk_client import wrap_client
        from debate.adapters.openai.client import OPENAI

        return partial(wrap_client, OPENAI)
    if "anthropic._base_client" in modules:
        from debate.adapters.anthropic.anthropic_client import ANTHROPIC
        from debate.adapters.common.sdk_client import wrap_client

        return partial(wrap_client, ANTHROPIC)
    if "google.genai.client" in modules:
        from debate.adapters.google.genai_client import wrap_genai

        return wrap_genai
    package = str(getattr(inner, "__module__", "")).partition(".")[0]
    if package == "litellm":
        from debate.adapters.litellm.litellm_completion import wrap_litellm

        return wrap_litellm
    if package in ("openai", "anthropic", "google"):
        raise InputError("That is a part of a client. Wrap the client itself.")
    return None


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
