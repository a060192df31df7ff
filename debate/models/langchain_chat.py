"""Any LangChain chat model, given as an object or named as `provider:name`."""

from functools import partial
from json import JSONDecodeError
from typing import Any

from langchain_core import exceptions
from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage
from langchain_core.runnables import Runnable
from pydantic import SecretStr

from debate.blocking import in_thread
from debate.errors import InputError, ItemError, TransientError
from debate.models import chats, faults
from debate.models.contract import Finish, Reply, Request

_CAP_FIELDS = ("max_tokens", "max_output_tokens", "num_predict", "max_new_tokens")
# The application's own stop words, format and tools would spoil our JSON.
_SHAPING = ("stop", "stop_sequences", "n", "response_format", "format", "tools", "tool_choice")
_SAMPLING = ("temperature", "top_p", "seed", "frequency_penalty", "presence_penalty")
_FINISH_KEYS = ("finish_reason", "stop_reason", "done_reason")
_FINISH: dict[str, Finish] = {
    "length": "length",
    "max_tokens": "length",
    "content_filter": "refused",
    "refusal": "refused",
    "safety": "refused",
}
_STATUS = {
    exceptions.ModelAuthenticationError: 401,
    exceptions.ModelPermissionDeniedError: 403,
    exceptions.ModelNotFoundError: 404,
    exceptions.ModelRateLimitError: 429,
}
# No schema binds these models, and they like to lay their JSON out and introduce it.
_CAP_SLACK = 3

Chat = Runnable[LanguageModelInput, AIMessage]


def from_name(name: str, url: str | None, timeout: float, retries: int = 0) -> BaseChatModel:
    from langchain.chat_models import init_chat_model

    provider, _, model = name.partition(":")
    options: dict[str, Any] = {"max_retries": retries, "timeout": timeout}
    if url:
        options["base_url"] = url
    try:
        chat: BaseChatModel = init_chat_model(model, model_provider=provider, **options)
    except Exception as error:  # Each provider's package has its own error for a missing key.
        if "Unsupported" in str(error):
            raise InputError(
                f"Unknown model {name!r}: {provider!r} is no provider. Put one before the name: "
                "local:, openai:, ollama:, python: or one of LangChain's, such as anthropic:."
            ) from None
        raise InputError(f"Cannot set up {name}: {faults.safe_line(error)}") from None
    return chat


def read_message(message: AIMessage) -> Reply:
    reason = next(filter(None, map(message.response_metadata.get, _FINISH_KEYS)), "")
    refused = message.additional_kwargs.get("refusal")
    usage = message.usage_metadata
    return Reply(
        text=str(message.text),
        finish="refused" if refused else _FINISH.get(str(reason).lower(), "stop"),
        prompt_tokens=usage["input_tokens"] if usage else 0,
        completion_tokens=usage["output_tokens"] if usage else 0,
    )


class LangChainModel:
    """`blocking` uses the model's synchronous client, which is tied to no event loop."""

    def __init__(self, chat: Chat, *, label: str, blocking: bool = False) -> None:
        self._chat = chat
        self._label = label
        self._blocking = blocking
        for value in getattr(getattr(chat, "bound", chat), "__dict__", {}).values():
            if isinstance(value, SecretStr):
                faults.keep_secret(value.get_secret_value())

    async def complete(self, request: Request) -> Reply:
        wanted: dict[str, Any] = {"temperature": request.temperature, "seed": request.sampler_seed}
        wanted |= dict.fromkeys(_CAP_FIELDS, request.max_tokens * _CAP_SLACK)
        wanted |= {k: 1 if k == "n" else None for k in _SHAPING if getattr(self._chat, k, None)}
        if isinstance(extra := getattr(self._chat, "model_kwargs", None), dict):
            wanted["model_kwargs"] = {k: v for k, v in extra.items() if k not in _SHAPING}
        profile = getattr(self._chat, "profile", None) or {}
        if profile.get("temperature") is False:
            del wanted["temperature"]
        if profile.get("reasoning_output"):
            wanted = {key: value for key, value in wanted.items() if key not in _CAP_FIELDS}
        return read_message(await self._invoke(self._tuned(wanted), request.messages))

    async def relay(self, body: chats.Json) -> chats.Json:
        wanted = {key: body[key] for key in _SAMPLING if key in body}
        if cap := chats.cap_of(body):
            wanted |= dict.fromkeys(_CAP_FIELDS, cap)
        chat = self._tuned(wanted)
        if body.get("tools") and isinstance(chat, BaseChatModel):
            try:
                chat = chat.bind_tools(body["tools"], tool_choice=body.get("tool_choice"))
            except (NotImplementedError, ValueError) as error:
                said = faults.safe_line(error) or "it takes none"
                raise InputError(f"{self._label} cannot use these tools ({said}).") from None
        options = {key: body[key] for key in ("stop", "response_format") if body.get(key)}
        message = await self._invoke(chat, body["messages"], **options)
        calls = [*message.tool_calls, *message.invalid_tool_calls]
        return chats.completion(
            read_message(message),
            [chats.tool_call(call["name"] or "", call["args"], call["id"]) for call in calls],
        )

    async def _invoke(self, chat: Chat, messages: list[Any], **options: Any) -> AIMessage:
        try:
            if self._blocking:
                message = await in_thread(partial(chat.invoke, messages, **options))
            else:
                message = await chat.ainvoke(messages, **options)
        except exceptions.ModelRefusalError:
            return AIMessage("", response_metadata={"finish_reason": "refusal"})
        except Exception as error:
            raise self._sort(error) from None
        if not isinstance(message, AIMessage | str):
            raise InputError(f"{self._label} returned no message. Pass a chat model.")
        return AIMessage(message) if isinstance(message, str) else message

    def _tuned(self, wanted: dict[str, Any]) -> Chat:
        """Providers share no call arguments, but they do name their fields alike."""
        if not isinstance(self._chat, BaseChatModel):
            return self._chat
        fields = type(self._chat).model_fields
        return self._chat.model_copy(update={k: v for k, v in wanted.items() if k in fields})

    def _sort(self, error: Exception) -> Exception:
        if isinstance(error, exceptions.ContextOverflowError):
            return faults.too_long(self._label, error)
        known = (status for kind, status in _STATUS.items() if isinstance(error, kind))
        if status := getattr(error, "status_code", None) or next(known, None):
            headers = getattr(getattr(error, "response", None), "headers", None)
            detail = f"{error} {getattr(error, 'code', None) or ''}"
            return faults.from_status(self._label, status, detail, headers)
        if type(error.__cause__).__name__ == "ConnectError" or isinstance(
            error, ConnectionRefusedError
        ):
            return faults.unreachable(self._label, None)
        said = f"{self._label} failed ({type(error).__name__}: {faults.safe_line(error)})."
        passing = isinstance(error, ConnectionError | TimeoutError | JSONDecodeError)
        if getattr(error, "is_retryable", passing):
            return TransientError(f"{said} Try again later.")
        return ItemError(f"{said} Check the model's settings.")
