"""LiteLLM's `completion` and `acompletion`, also a router's, with their replies screened."""

from collections.abc import Callable
from functools import partial, update_wrapper
from typing import Any

import litellm
from litellm.utils import type_to_response_format_param
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from pydantic import BaseModel

from debate.adapters.common.api_call import ApiCall
from debate.adapters.common.chat_translation import through_chat
from debate.adapters.common.client_calls import client_call, client_guard
from debate.adapters.common.upstream import Send, Upstream
from debate.adapters.openai.completions import Completions
from debate.blocking import aiterate, iterate, wait_for
from debate.errors import InputError
from debate.guard.reviewer import Guard
from debate.guard.shown_review import KEY, ShownReview
from debate.models import faults
from debate.models.backends import litellm_api
from debate.models.chats import Hear, Json
from debate.models.endpoint import Endpoint
from debate.options.guard_options import GuardOptions

# These say what is to be written. Any other argument may say where and as whom, such as a key.
_OF_THE_ANSWER = {
    *CompletionCreateParamsStreaming.__annotations__,
    *("thinking", "top_k", "extra_body", "guardrails", "mock_response", "mock_tool_calls"),
    *("prompt_id", "prompt_variables", "prompt_label", "context_management"),
}
# LiteLLM's copies of a provider's own fields, which may quote the draft.
_COPIES = ("vertex_ai_", "original_response", "provider_specific_fields")

# LiteLLM documents these attributes of a reply, which no dump has.
_NOTES = ("_response_ms", "_response_headers")


class _LiteLLMCompletions(Completions):
    def __init__(self, model: str) -> None:
        self._model = model

    def route(self, upstream: Upstream) -> Send:
        native = _shares_provider(upstream.name, self._model) and upstream.native("litellm")
        return native or through_chat(self, upstream, dict)

    def without_note(self, reply: Json) -> Json:
        """Thinking is signed for the words before it, and the caller's next request has no note."""

        def unsigned(message: Json) -> Json:
            left_out = ("thinking_blocks", "provider_specific_fields")
            is_signed = message.get("thinking_blocks")
            return {k: v for k, v in message.items() if not (is_signed and k in left_out)}

        return reply | {
            "choices": [c | {"message": unsigned(c["message"])} for c in reply["choices"]]
        }


def _shares_provider(name: str, other: str) -> bool:
    return name == other or ("/" in name and name.partition("/")[0] == other.partition("/")[0])


def wrap_litellm(function: Any, options: GuardOptions) -> Callable[..., Any]:
    """`function` may be a `partial` of one."""
    bare = function.func if isinstance(function, partial) else function
    name = getattr(bare, "__name__", type(bare).__name__)
    if name not in ("completion", "acompletion"):
        raise InputError(f"LiteLLM's {name} cannot be screened. Wrap completion or acompletion.")
    call = _complete_async if litellm_api.is_async(bare) else _complete
    args, named = (function.args, function.keywords) if bare is not function else ((), {})
    screened = partial(call, bare, client_guard("litellm", None, options), *args, **named)
    return update_wrapper(screened, bare, updated=())


def _complete(function: Any, guard: Guard, /, *args: Any, **kwargs: Any) -> Any:
    request = _Request(function, guard, *args, **kwargs)
    if not kwargs.get("stream"):
        return wait_for(request.whole)
    chunks = iterate(request.stream)
    return _Stream(next(chunks), chunks)  # A failed request is raised here.


async def _complete_async(function: Any, guard: Guard, /, *args: Any, **kwargs: Any) -> Any:
    request = _Request(function, guard, *args, **kwargs)
    if not kwargs.get("stream"):
        return await request.whole()
    chunks = aiterate(request.stream)
    return _AsyncStream(await anext(chunks), chunks)


class _Request:
    """One call. The draft is fetched with all its arguments, and with LiteLLM's own errors."""

    def __init__(
        self, function: Any, guard: Guard, /, model: str, messages: Any = (), **arguments: Any
    ) -> None:
        self._function, self._model = function, model
        self._connection = {k: v for k, v in arguments.items() if k not in _OF_THE_ANSWER}
        self._hidden: Json = {}
        self._notes: Json = {}
        for named in (arguments, arguments.get("headers"), arguments.get("extra_headers")):
            faults.keep_secrets(named or {})
        body = {k: v for k, v in arguments.items() if k in _OF_THE_ANSWER and v is not None}
        body |= {"model": model, "messages": [_as_json(message) for message in messages]}
        if "response_format" in body:
            body["response_format"] = type_to_response_format_param(body["response_format"])
        self._call: ApiCall = client_call(
            _LiteLLMCompletions(model), guard, body, self._draft, self._connect
        )

    async def whole(self) -> litellm.ModelResponse:
        return self._typed(litellm.ModelResponse, await self._call.whole())

    async def stream(self, emit: Callable[[Any], None]) -> None:
        def take(event: Json) -> None:
            choices = event["choices"] or [{"index": 0, "delta": {}}]  # As LiteLLM sends the usage.
            emit(self._typed(litellm.ModelResponseStream, event | {"choices": choices}))

        await self._call.stream(take)

    async def _draft(self, body: Json, hear: Hear | None = None, /) -> Json:
        def keep(reply: Any) -> None:
            self._hidden = getattr(reply, "_hidden_params", None) or {}
            self._notes = {name: getattr(reply, name) for name in _NOTES if hasattr(reply, name)}

        own = self._connection | body
        # LiteLLM adds its own notes to the metadata, which the caller's next request would log.
        own |= {"metadata": dict(body["metadata"])} if body.get("metadata") else {}
        own.pop("stream", None)
        return await litellm_api.post(self._function, own, hear, keep)

    def _connect(self, endpoint: Endpoint) -> litellm_api.LiteLLMModel:
        """Only a model with the request's own prefix gets its key, address and headers."""
        shares = _shares_provider(endpoint.bare_name, self._model)
        return litellm_api.LiteLLMModel(
            self._function, endpoint, self._connection if shares else {}
        )

    def _typed(self, kind: Any, reply: Json) -> Any:
        reviews, hidden = self._call.reviews, self._hidden
        if any(review.debated for review in reviews):
            choices = list(map(_without_cited_words, reply["choices"]))
            reply, hidden = _without_copies(reply) | {"choices": choices}, _without_copies(hidden)
        made = kind(**reply)
        made._hidden_params = {**made._hidden_params, **hidden}  # noqa: SLF001  (it is documented)
        for name, value in self._notes.items():
            setattr(made, name, value)
        for choice, given in zip(made.choices, reply["choices"], strict=True):
            if KEY in given:
                setattr(choice, KEY, ShownReview(reviews[given["index"]]))
        return made


def _as_json(message: Any) -> Any:
    """A conversation may hold the message of an earlier reply, or its calls."""
    if isinstance(message, BaseModel):
        return message.model_dump(exclude_none=True)
    calls = message.get("tool_calls")
    return {**message, "tool_calls": list(map(_as_json, calls))} if calls else dict(message)


def _without_copies(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if not key.startswith(_COPIES)}


def _without_cited_words(choice: Json) -> Json:
    """Anthropic's citations come with the words that they support. Signatures beside them stay."""
    key = "message" if "message" in choice else "delta"
    own = choice[key].get("provider_specific_fields") or {}
    kept = {name: value for name, value in own.items() if not name.startswith("citation")}
    return (
        choice if kept == own else choice | {key: choice[key] | {"provider_specific_fields": kept}}
    )


class _Begun(litellm.CustomStreamWrapper):  # type: ignore[misc]
    """Programs tell a stream by that class. Closing it cancels the draft and its review."""

    def __init__(self, first: Any, rest: Any) -> None:
        self.model, self._first, self._rest = first.model, [first], rest
        self._hidden_params = first._hidden_params  # noqa: SLF001
        self._response_headers = getattr(first, "_response_headers", None)
        self.custom_llm_provider = self._hidden_params.get("custom_llm_provider")
        self.chunks: list[Any] = []

    def _kept(self, chunk: Any) -> Any:
        self.chunks.append(chunk)
        return chunk


class _Stream(_Begun):
    def __next__(self) -> Any:
        return self._kept(self._first.pop() if self._first else next(self._rest))

    def close(self) -> None:
        self._rest.close()


class _AsyncStream(_Begun):
    async def __anext__(self) -> Any:
        return self._kept(self._first.pop() if self._first else await anext(self._rest))

    async def aclose(self) -> None:
        await self._rest.aclose()
