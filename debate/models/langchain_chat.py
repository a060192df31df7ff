"""Any LangChain chat model, given as an object or named as `provider:name`."""

from langchain_core import exceptions
from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage
from langchain_core.runnables import Runnable

from debate.errors import InputError, ItemError, TransientError
from debate.models import faults
from debate.models.contract import Finish, Reply, Request

_CAP_FIELDS = ("max_tokens", "max_output_tokens", "num_predict", "max_new_tokens")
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


def from_name(name: str, url: str | None, timeout: float) -> BaseChatModel:
    from langchain.chat_models import init_chat_model

    provider, _, model = name.partition(":")
    try:
        if url:
            return init_chat_model(
                model, model_provider=provider, max_retries=0, timeout=timeout, base_url=url
            )
        return init_chat_model(model, model_provider=provider, max_retries=0, timeout=timeout)
    except Exception as error:  # Each provider's package has its own error for a missing key.
        if "Unsupported" in str(error):
            raise InputError(
                f"Unknown model {name!r}: {provider!r} is no provider. Use local:, openai:, "
                "ollama:, python: or one of LangChain's, such as anthropic:."
            ) from None
        raise InputError(f"Cannot set up {name}: {faults.safe_line(error)}") from None


class LangChainModel:
    def __init__(self, chat: Chat, *, label: str) -> None:
        self._chat = chat
        self._label = label

    async def complete(self, request: Request) -> Reply:
        try:
            message = await self._tuned(request).ainvoke(request.messages)
        except exceptions.ModelRefusalError:
            return Reply(text="", finish="refused")
        except Exception as error:
            raise self._sort(error) from None
        if isinstance(message, str):
            return Reply(text=message)
        if not isinstance(message, AIMessage):
            raise InputError(f"{self._label} returned no message. Pass a chat model.")
        reason = next(filter(None, map(message.response_metadata.get, _FINISH_KEYS)), "")
        refused = message.additional_kwargs.get("refusal")
        usage = message.usage_metadata
        return Reply(
            text=str(message.text),
            finish="refused" if refused else _FINISH.get(str(reason).lower(), "stop"),
            prompt_tokens=usage["input_tokens"] if usage else 0,
            completion_tokens=usage["output_tokens"] if usage else 0,
        )

    def _tuned(self, request: Request) -> Chat:
        """Providers share no call arguments, but they do name their fields alike."""
        if not isinstance(self._chat, BaseChatModel):
            return self._chat
        wanted = {"temperature": request.temperature, "seed": request.sampler_seed}
        wanted |= dict.fromkeys(_CAP_FIELDS, request.max_tokens * _CAP_SLACK)
        profile = self._chat.profile or {}
        if profile.get("temperature") is False:
            del wanted["temperature"]
        if profile.get("reasoning_output"):
            wanted = {key: value for key, value in wanted.items() if key not in _CAP_FIELDS}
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
        if getattr(error, "is_retryable", isinstance(error, ConnectionError | TimeoutError)):
            return TransientError(f"{said} Try again later.")
        return ItemError(f"{said} Check the model's settings.")
