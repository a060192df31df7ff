"""OpenAI, and any server that speaks its chat API."""

import json
import os
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import cache
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import httpx2
import openai

from debate.errors import BrokenOffError, DebateError, InputError, TransientError
from debate.models import chats, faults
from debate.models.backends import openai_wire
from debate.models.backends.adaptive import AdaptiveModel
from debate.models.backends.quirks import OPTIONAL, Body
from debate.models.contract import Reply, read_logprobs
from debate.models.endpoint import Endpoint, is_azure
from debate.records import storable

OPENAI_URL = "https://api.openai.com/v1"
_FAILURES = (openai.APIError, httpx2.TransportError, json.JSONDecodeError, UnicodeError)
_certificates = cache(httpx2.create_ssl_context)


def http_client(*, trust_env: bool = True) -> httpx2.AsyncClient:
    """The SDK's own, except that reading the system's certificates, 25 ms, happens once."""
    return openai.DefaultAsyncHttpxClient(verify=_certificates(), trust_env=trust_env)


@asynccontextmanager
async def connect(endpoint: Endpoint, timeout: float) -> AsyncIterator["OpenAIModel"]:
    label, url = endpoint.name, str(endpoint.url)
    parts = urlsplit(url)
    own_key = is_azure(url) and "AZURE_OPENAI_API_KEY" in os.environ
    variable = "AZURE_OPENAI_API_KEY" if own_key else "OPENAI_API_KEY"
    key = faults.key_from(variable) if endpoint.has_key else ""
    if endpoint.has_key and not key and url == OPENAI_URL:
        raise InputError(f"{label} needs a key. Set OPENAI_API_KEY, or pass --base-url.")
    # Azure's portal shows the whole address, to the end of the route.
    root = parts._replace(path=parts.path.rstrip("/").removesuffix("/chat/completions"), query="")
    async with openai.AsyncOpenAI(
        base_url=root.geturl(),
        api_key=key or "none",
        default_query=dict(parse_qsl(parts.query)),
        default_headers={**({"api-key": key} if is_azure(url) and key else {}), **endpoint.headers},
        max_retries=0,
        timeout=timeout,
        http_client=http_client(),
    ) as client:
        yield OpenAIModel(client, label.partition(":")[2], label=label, params=endpoint.params)


class OpenAIModel(AdaptiveModel):
    def __init__(
        self,
        client: openai_wire.Client,
        name: str,
        *,
        label: str,
        params: Mapping[str, Any],
        options: Mapping[str, Any] | None = None,
    ) -> None:
        """`options` are the client's own for a request, such as its headers."""
        self._client = client
        self._options = options or {}
        self._name = name
        self._url = str(client.base_url).rstrip("/")
        # Many compatible servers ignore the newer name of the cap without a word.
        presumed = ["max_tokens"] if self._url == OPENAI_URL else []
        identity = (self._url, client.default_query.get("api-version"))
        super().__init__(
            label, identity=identity, offered=OPTIONAL, params=params, presumed=presumed
        )

    async def send(self, body: Body) -> Reply:
        if "logprobs" in body:
            body = body | {"logprobs": True, "top_logprobs": body["logprobs"]}
        completion = await self._completion(body | self._params)
        choice, usage = completion["choices"][0], completion.get("usage") or {}
        message, reply = choice["message"], chats.reply_of(completion)
        uncounted = reply.completion_tokens - (usage.get("completion_tokens") or 0)
        counted = (usage.get("completion_tokens_details") or {}).get("reasoning_tokens")
        shown = any(message.get(key) for key in ("reasoning_content", "reasoning"))
        more = {
            "text": storable(message.get("refusal") or reply.text),
            "tokens": read_logprobs((choice.get("logprobs") or {}).get("content")),
            "thought": bool(shown or counted or uncounted > 0),
        }
        return reply.model_copy(update=more)

    async def relay(self, body: chats.Json, hear: chats.Hear | None = None) -> chats.Json:
        """The caller's parameters go as they are, and the server's fields come back."""
        renamed = "max_tokens" in self._known.quirks.dropped
        name = "max_completion_tokens" if renamed else "max_tokens"
        cap = {name: self._cap} if self._cap and not chats.cap_of(body) else {}
        return await self._completion(self._params | cap | body, hear)

    async def respond(self, body: chats.Json, hear: chats.Hear | None = None) -> chats.Json:
        """The same for the Responses API."""
        cap = {"max_output_tokens": self._cap} if self._cap else {}
        body = self._params | cap | body | {"model": self._name}
        response = await self._post(openai_wire.RESPONSES, body, hear)
        if error := response.get("error"):
            raise faults.from_body(self._label, error)
        if not isinstance(response.get("output"), list):
            raise TransientError(f"{self._label} gave no answer ({faults.safe_line(response)}).")
        return response

    async def embed(self, body: chats.Json) -> chats.Json:
        """The request keeps its own model, since this one is for chat."""
        return await self._post(openai_wire.EMBEDDINGS, body)

    async def _completion(self, body: chats.Json, hear: chats.Hear | None = None) -> chats.Json:
        body = body | {"model": self._name}
        return self._checked(await self._post(openai_wire.COMPLETIONS, body, hear))

    async def _post(
        self, path: str, body: chats.Json, hear: chats.Hear | None = None
    ) -> chats.Json:
        try:
            reply = await openai_wire.post(self._client, path, body, self._options, hear)
        except _FAILURES as error:
            raise self._sort(error) from None
        if isinstance(reply, list) and reply:
            reply = reply[0]
        if not isinstance(reply, dict):
            wrong = InputError(
                f"{self._url} does not speak OpenAI's API. Check --base-url; it often ends in /v1."
            )
            wrong.status = 200  # So the proxy does not take it for its client's mistake.
            raise wrong
        return reply

    def _checked(self, completion: chats.Json) -> chats.Json:
        """The completion, if it holds a whole one. Gateways send a failure inside a 200."""
        choices = [choice for choice in completion.get("choices") or () if isinstance(choice, dict)]
        for part in (completion, *choices):
            if error := part.get("error"):
                raise faults.from_body(self._label, error)
        for choice in choices:
            faults.check_finished(self._label, choice.get("finish_reason"))
            # A choice that was blocked, or spent on thoughts, may come with no message.
            if (
                not choice.get("message")
                and faults.finish_of(choice.get("finish_reason")) != "stop"
            ):
                choice["message"] = {"role": "assistant", "content": None}
        if not choices or not all(isinstance(choice.get("message"), dict) for choice in choices):
            raise TransientError(f"{self._label} gave no answer ({faults.safe_line(completion)}).")
        return completion | {"choices": choices}

    def _sort(self, error: Exception) -> DebateError:
        if isinstance(error, openai.APIStatusError):
            body, headers = error.body or error.message, error.response.headers
            return faults.from_status(self._label, error.status_code, body, headers)
        if isinstance(error, openai_wire.UnfinishedStreamError):
            return BrokenOffError(f"{self._label} failed. {error.message}")
        if type(error) is openai.APIError:  # It came inside a stream.
            return faults.from_body(self._label, error.body or error.message)
        if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
            return faults.unreachable(self._label, self._url)
        return faults.dropped(self._label, error)
