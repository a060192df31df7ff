"""OpenAI, and any server that speaks its chat API."""

import json
import logging
import re
from functools import cache
from typing import Any

import httpx2
import openai

from debate.errors import DebateError, InputError, TransientError
from debate.models import chats, faults
from debate.models.contract import TOP_LOGPROBS, Finish, Reply, Request, read_logprobs

OPENAI_URL = "https://api.openai.com/v1"
# What a server may reject, and the words by which its message names it.
_OPTIONAL = {
    "max_tokens": "max_completion_tokens",
    "top_p": "top_p",
    "logprobs": "logprobs",
    "seed": r"\bseed\b",
    "response_format": "response_format|json_schema",
    "temperature": "temperature",
}
_REASONING_ALLOWANCE = 8192
_FAILURES = (openai.APIStatusError, openai.APIConnectionError, json.JSONDecodeError, UnicodeError)
_log = logging.getLogger(__name__)
_FINISH: dict[str, Finish] = {"length": "length", "content_filter": "refused"}
_certificates = cache(httpx2.create_ssl_context)


def http_client(*, trust_env: bool = True) -> httpx2.AsyncClient:
    """The SDK's own, except that reading the system's certificates, 25 ms, happens once."""
    return openai.DefaultAsyncHttpxClient(verify=_certificates(), trust_env=trust_env)


class OpenAIModel:
    def __init__(
        self, client: openai.AsyncOpenAI, name: str, *, label: str, extra: dict[str, Any]
    ) -> None:
        self._client = client
        self._name = name
        self._label = label
        self._extra = extra
        self._url = str(client.base_url).rstrip("/")
        # Many compatible servers ignore the newer name of the cap without a word.
        self._rejected = {"max_tokens"} if self._url == OPENAI_URL else set()

    async def complete(self, request: Request) -> Reply:
        while True:
            body = self._body(request)
            try:
                # `create` would re-check our plain dict, and make an object of every
                # log-probability. That takes more CPU than the rest of the call.
                completion = _decoded(
                    await self._client.post("/chat/completions", body=body, cast_to=httpx2.Response)
                )
            except openai.APIStatusError as error:
                if error.code == "content_filter":
                    return Reply(text="", finish="refused")
                if not self._learn(error, body):
                    raise self._sort(error) from None
            except _FAILURES as error:
                raise self._sort(error) from None
            else:
                return self._read(completion)

    async def relay(self, body: chats.Json) -> chats.Json:
        """The caller's parameters go as they are, and the server's fields come back."""
        try:
            completion = await self._client.post(
                "/chat/completions", body=self._extra | body | {"model": self._name}, cast_to=object
            )
        except _FAILURES as error:
            raise self._sort(error) from None
        match completion:
            case {"choices": [{"message": dict()}, *_]} if isinstance(completion, dict):
                return completion
        raise TransientError(f"{self._label} gave no answer ({faults.safe_line(completion)}).")

    def _sort(self, error: Exception) -> DebateError:
        if isinstance(error, openai.APIStatusError):
            return faults.from_status(
                self._label, error.status_code, _detail(error), error.response.headers
            )
        if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
            return faults.unreachable(self._label, self._url)
        return faults.dropped(self._label, error)

    def _body(self, request: Request) -> dict[str, Any]:
        reasons = "temperature" in self._rejected
        cap = request.max_tokens + (_REASONING_ALLOWANCE if reasons else 0)
        body: dict[str, Any] = {
            "model": self._name,
            "messages": request.messages,
            "max_completion_tokens" if "max_tokens" in self._rejected else "max_tokens": cap,
            "temperature": request.temperature,
            "top_p": 1,
            "seed": request.sampler_seed,
            **self._extra,
        }
        if request.logprobs and "logprobs" not in self._rejected:
            body |= {"logprobs": True, "top_logprobs": TOP_LOGPROBS}
        if request.json_schema:
            shape = {"name": request.purpose, "strict": True, "schema": request.json_schema}
            body["response_format"] = {"type": "json_schema", "json_schema": shape}
        return {key: value for key, value in body.items() if key not in self._rejected}

    def _learn(self, error: openai.APIStatusError, body: dict[str, Any]) -> bool:
        """Note a parameter that the server rejects, so that it is not sent again."""
        if error.status_code not in (400, 403, 422):
            return False
        said = f"{error.param} {error.message}"
        named = (key for key, words in _OPTIONAL.items() if key in body and re.search(words, said))
        # One at a time, the most harmless first: a message may name two that merely clash.
        if (key := next(named, None)) is None:
            return False
        if key == "temperature":
            if not re.search("support|only the default", said, re.IGNORECASE):
                return False
            if key not in self._rejected:
                _log.warning("%s takes no temperature, and samples at its own.", self._label)
        self._rejected.add(key)
        return True

    def _read(self, completion: object) -> Reply:
        if not isinstance(completion, dict):
            raise InputError(
                f"{self._url} does not speak OpenAI's API. Check --base-url; it often ends in /v1."
            )
        if not completion.get("choices") and (error := completion.get("error")):
            # Gateways send their provider's failure inside a 200.
            if isinstance(error, dict) and isinstance(status := error.get("code"), int):
                raise faults.from_status(self._label, status, error.get("message", error))
            raise TransientError(f"{self._label} failed ({faults.safe_line(error)}). Try again.")
        text, finish, logprobs = "", None, None
        match completion:
            case {"choices": [{"message": dict(message)} as choice, *_]}:
                text = message.get("refusal") or chats.text_in(message.get("content"))
                finish = "content_filter" if message.get("refusal") else choice.get("finish_reason")
                logprobs = (choice.get("logprobs") or {}).get("content")
        usage = completion.get("usage") or {}
        return Reply(
            text=text,
            finish=_FINISH.get(finish or "", "stop"),
            prompt_tokens=usage.get("prompt_tokens") or 0,
            completion_tokens=usage.get("completion_tokens") or 0,
            tokens=read_logprobs(logprobs),
        )


def _decoded(response: httpx2.Response) -> object:
    """Broken JSON may be sent again. A page that never claimed to be JSON is a wrong address."""
    try:
        return response.json()
    except ValueError:
        if "json" in response.headers.get("content-type", ""):
            raise
        return None


def _detail(error: openai.APIStatusError) -> str:
    if not isinstance(error.body, dict):
        return error.message
    kinds = dict.fromkeys(kind for kind in (error.code, error.type) if kind and not kind.isdigit())
    return f"{error.body.get('message', error.body)} {' '.join(kinds)}"
