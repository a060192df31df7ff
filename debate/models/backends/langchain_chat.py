"""Any LangChain chat model, given as an object or named as `provider:name`."""

import operator
from collections.abc import Mapping, Sequence
from functools import partial, reduce
from json import JSONDecodeError
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from langchain_core import exceptions
from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, AIMessageChunk, message_chunk_to_message
from langchain_core.messages.ai import add_ai_message_chunks
from langchain_core.runnables import Runnable
from pydantic import SecretStr, ValidationError

from debate.blocking import in_thread
from debate.errors import (
    BlockedError,
    DebateError,
    InputError,
    MalformedReplyError,
    RejectedError,
    TransientError,
)
from debate.models import chats, chunks, faults
from debate.models.backends.adaptive import AdaptiveModel
from debate.models.backends.quirks import Body
from debate.models.contract import Reply, Request
from debate.models.endpoint import Endpoint

_CAP_FIELDS = ("max_tokens", "max_output_tokens", "num_predict", "max_new_tokens")
# The application's own stop words, format and tools would spoil our JSON.
_SHAPING = ("stop", "stop_sequences", "n", "response_format", "format", "tools", "tool_choice")
_SAMPLING = ("temperature", "top_p", "seed", "frequency_penalty", "presence_penalty")
_FINISH_KEYS = ("finish_reason", "stop_reason", "stopReason", "done_reason", "status")
_STATUS = {
    exceptions.ContextOverflowError: 413,
    exceptions.ModelInvalidRequestError: 400,
    exceptions.ModelAuthenticationError: 401,
    exceptions.ModelPermissionDeniedError: 403,
    exceptions.ModelNotFoundError: 404,
    exceptions.ModelRateLimitError: 429,
}
# No schema binds these models, and they like to lay their JSON out and introduce it.
_CAP_SLACK = 3

Chat = Runnable[LanguageModelInput, AIMessage]


def from_name(endpoint: Endpoint, timeout: float, retries: int) -> BaseChatModel:
    from langchain.chat_models import init_chat_model

    name, url, headers = endpoint.name, endpoint.url, endpoint.headers
    provider, _, model = name.partition(":")
    is_google = provider == "google_genai"
    # Google's client counts the first try too, and takes 0 for its default.
    options: dict[str, Any] = {"max_retries": retries + is_google, "timeout": timeout}
    if url and provider == "azure_openai":
        parts = urlsplit(url)
        root = parts._replace(path=parts.path.partition("/openai/")[0], query="")
        options["azure_endpoint"] = root.geturl()
        if version := dict(parse_qsl(parts.query)).get("api-version"):
            options["api_version"] = version
    elif url:
        options["base_url"] = url
    if headers:
        options["additional_headers" if is_google else "default_headers"] = dict(headers)
    if not endpoint.has_key:
        options["api_key"] = "none"
    options |= endpoint.params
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
    about, usage = message.response_metadata, message.usage_metadata
    kinds = {block.get("type") for block in message.content if isinstance(block, dict)}
    blocked = (about.get("prompt_feedback") or {}).get("block_reason")
    refused = blocked or "refusal" in kinds or message.additional_kwargs.get("refusal")
    reasons = (*map(about.get, _FINISH_KEYS), about.get("incomplete_details"))
    counted = usage and usage.get("output_token_details", {}).get("reasoning")
    shown = kinds & {"thinking", "reasoning"} or message.additional_kwargs.get("reasoning_content")
    return Reply(
        text=str(message.text),
        finish="refused" if refused else faults.finish_of(*reasons),
        prompt_tokens=usage["input_tokens"] if usage else 0,
        completion_tokens=usage["output_tokens"] if usage else 0,
        thought=bool(counted or shown),
        **_billing(message),
    )


def _billing(message: AIMessage) -> chats.Json:
    usage: Any = message.usage_metadata or {}
    read, written = (usage.get(f"{side}_token_details") or {} for side in ("input", "output"))
    # OpenAI's model puts the tier into these names. Anthropic's counts writes by their life.
    tier = next((tier for tier in ("flex", "priority") if tier in read), None)
    read = {name.removeprefix(f"{tier}_"): count for name, count in read.items()}
    short, long = (read.get(f"ephemeral_{life}_input_tokens") or 0 for life in ("5m", "1h"))
    about = message.response_metadata
    return chats.billing(
        tier or about.get("service_tier") or (about.get("usage") or {}).get("service_tier"),
        cache_read_tokens=read.get("cache_read"),
        cache_write_tokens=read.get("cache_creation") or short + long,
        cache_write_1h_tokens=long,
        input_audio_tokens=read.get("audio"),
        output_audio_tokens=written.get("audio"),
    )


def usage_metadata(reply: Reply) -> Any:
    """The tokens of `reply` as a message holds them."""
    read, written, count = reply.prompt_tokens, reply.completion_tokens, reply.token_kinds.get
    usage: chats.Json = {"input_tokens": read, "output_tokens": written}
    if reply.token_kinds:
        usage["input_token_details"] = {
            "cache_read": count("cache_read_tokens", 0),
            "cache_creation": count("cache_write_tokens", 0),
            "audio": count("input_audio_tokens", 0),
        }
        usage["output_token_details"] = {"audio": count("output_audio_tokens", 0)}
    return usage | {"total_tokens": read + written}


def joined(parts: Sequence[Any]) -> Any:
    """The message that a stream adds up to. A model that cannot stream gives it in one part."""
    if not all(isinstance(part, AIMessageChunk) for part in parts):
        return reduce(operator.add, parts)
    return message_chunk_to_message(add_ai_message_chunks(AIMessageChunk(content=""), *parts))


def sort_error(label: str, error: Exception) -> DebateError:
    """Return what a LangChain model's error stands for. Each provider has classes of its own."""
    if isinstance(error, DebateError):
        return error
    # The client's own error, with the status and the body, may be the cause of LangChain's.
    for source in filter(None, (error, error.__cause__)):
        status = getattr(source, "status_code", None) or getattr(source, "code", None)
        if isinstance(status, int) and not isinstance(error, exceptions.ContextOverflowError):
            body = getattr(source, "body", None) or getattr(source, "details", None) or str(source)
            headers = getattr(getattr(source, "response", None), "headers", None)
            return faults.from_status(label, status, body, headers)
    if status := next((s for kind, s in _STATUS.items() if isinstance(error, kind)), None):
        return faults.from_status(label, status, str(error))
    if "ConnectError" in (type(error).__name__, type(error.__cause__).__name__) or isinstance(
        error, ConnectionRefusedError
    ):
        return faults.unreachable(label, None)
    said = f"{label} failed ({type(error).__name__}: {faults.safe_line(error)})."
    if isinstance(error, ValueError) and error.args and isinstance(error.args[0], dict):
        return faults.from_body(label, error.args[0])
    # OpenAI's client parses a structured reply itself, and raises if it is wrong or cut off.
    if isinstance(error, ValidationError) or type(error).__name__ == "LengthFinishReasonError":
        return MalformedReplyError(said)
    lacks_choices = "choices" in str(error)
    is_filtered = faults.speaks_of_a_filter(str(error)) and not lacks_choices
    if isinstance(error, exceptions.ModelRefusalError) or is_filtered:
        return BlockedError(f"{label} blocked the text ({faults.safe_line(error)}).")
    passing = isinstance(error, ConnectionError | TimeoutError | JSONDecodeError | IndexError)
    if getattr(error, "is_retryable", passing or lacks_choices):
        return TransientError(f"{said} Try again later.")
    # A client may reject a parameter itself, before any server sees it.
    rejected = RejectedError(f"{said} Check the model's settings.")
    rejected.detail = str(error)
    return rejected


class LangChainModel(AdaptiveModel):
    """`blocking` uses the model's synchronous client, which is tied to no event loop."""

    def __init__(
        self,
        chat: Chat,
        *,
        label: str,
        blocking: bool = False,
        params: Mapping[str, Any] | None = None,
    ) -> None:
        self._blocking = blocking
        self.chat = chat
        settings = getattr(getattr(chat, "bound", chat), "__dict__", {})
        for value in settings.values():
            if isinstance(value, SecretStr):
                faults.keep_secret(value.get_secret_value())
        fields = set(type(chat).model_fields if isinstance(chat, BaseChatModel) else ())
        profile = getattr(chat, "profile", None) or {}
        capped = fields & set(_CAP_FIELDS) and (
            "max_tokens" in (params or {}) or not profile.get("reasoning_output")
        )
        super().__init__(
            label,
            # Two objects of one model may differ in what they take, as with thinking switched on.
            identity=repr({k: v for k, v in settings.items() if isinstance(v, str | int | dict)}),
            offered={*fields & {"temperature", "seed"}, *(["max_tokens"] if capped else [])},
            params=params or {},
            presumed=["temperature"] if profile.get("temperature") is False else [],
        )

    async def complete(self, request: Request) -> Reply:
        cap = request.max_tokens * _CAP_SLACK
        return await super().complete(request.model_copy(update={"max_tokens": cap}))

    async def send(self, body: Body) -> Reply:
        """What `body` leaves out stays as the caller set it on the model."""
        wanted: Body = {key: body[key] for key in ("temperature", "seed") if key in body}
        if cap := body.get("max_tokens"):
            wanted |= dict.fromkeys(_CAP_FIELDS, cap)
        wanted |= {k: 1 if k == "n" else None for k in _SHAPING if getattr(self.chat, k, None)}
        if isinstance(extra := getattr(self.chat, "model_kwargs", None), dict):
            wanted["model_kwargs"] = {k: v for k, v in extra.items() if k not in _SHAPING}
        return read_message(await self._invoke(self._tuned(wanted), body["messages"]))

    async def relay(self, body: chats.Json, hear: chats.Hear | None = None) -> chats.Json:
        wanted = {key: body[key] for key in _SAMPLING if key in body}
        if cap := chats.cap_of(body) or self._cap:
            wanted |= dict.fromkeys(_CAP_FIELDS, cap)
        chat = self._tuned(wanted)
        if body.get("tools") and isinstance(chat, BaseChatModel):
            try:
                chat = chat.bind_tools(body["tools"], tool_choice=body.get("tool_choice"))
            except (NotImplementedError, ValueError) as error:
                said = faults.safe_line(error) or "it takes none"
                raise InputError(f"{self._label} cannot use these tools ({said}).") from None
        options = {key: body[key] for key in ("stop", "response_format") if body.get(key)}
        teller = hear and chunks.Teller(hear)
        message = await self._invoke(chat, body["messages"], teller, **options)
        calls = [*message.tool_calls, *message.invalid_tool_calls]
        completion = chats.completion(
            read_message(message),
            [chats.tool_call(call["name"] or "", call["args"], call["id"]) for call in calls],
        )
        return teller.end(completion) if teller else completion

    async def _invoke(
        self, chat: Chat, messages: list[Any], teller: chunks.Teller | None = None, **options: Any
    ) -> AIMessage:
        try:
            if teller:
                parts = []
                async for part in chat.astream(messages, **options):
                    parts.append(part)
                    teller.text(str(getattr(part, "text", part)))
                message = joined(parts)
            elif self._blocking:
                message = await in_thread(partial(chat.invoke, messages, **options))
            else:
                message = await chat.ainvoke(messages, **options)
        except Exception as error:
            raise sort_error(self._label, error) from None
        if not isinstance(message, AIMessage | str):
            raise InputError(f"{self._label} returned no message. Pass a chat model.")
        if isinstance(message, str):
            return AIMessage(message)
        faults.check_finished(self._label, message.response_metadata.get("finish_reason"))
        return message

    def _tuned(self, wanted: dict[str, Any]) -> Chat:
        """Providers share no call arguments, but they do name their fields alike."""
        if not isinstance(self.chat, BaseChatModel):
            return self.chat
        fields = type(self.chat).model_fields
        return self.chat.model_copy(update={k: v for k, v in wanted.items() if k in fields})
