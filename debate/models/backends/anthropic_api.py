"""Anthropic's Messages API, through its official client."""

import os
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

import anthropic

from debate.errors import InputError
from debate.models import anthropic_messages, faults
from debate.models.backends import sdk_wire
from debate.models.backends.native import NativeModel, schema_in, split_system
from debate.models.backends.quirks import ROOM_TO_THINK, Body
from debate.models.chats import Hear, Json
from debate.models.contract import Reply
from debate.models.endpoint import Endpoint

MESSAGES = "/v1/messages"


@asynccontextmanager
async def connect(endpoint: Endpoint, timeout: float) -> AsyncIterator["AnthropicModel"]:
    key = faults.key_from("ANTHROPIC_API_KEY") if endpoint.has_key else ""
    if endpoint.has_key and not (key or endpoint.url or os.environ.get("ANTHROPIC_BASE_URL")):
        raise InputError(f"{endpoint.name} needs a key. Set ANTHROPIC_API_KEY.")
    async with anthropic.AsyncAnthropic(
        base_url=endpoint.url,
        api_key=key or "none",
        default_headers=endpoint.headers,
        max_retries=0,
        timeout=timeout,
    ) as client:
        yield AnthropicModel(client, endpoint)


async def post(client: Any, path: str, body: Json, options: Any, hear: Hear | None = None) -> Any:
    """Return the reply's JSON. With `hear` it is streamed, and then put together."""
    reply = await sdk_wire.post(anthropic, client, path, body, options, hear)
    if isinstance(reply, sdk_wire.Streamed):
        return anthropic_messages.assembled(reply.events)
    if not isinstance(reply, dict) or not reply.keys() & {"content", "input_tokens"}:
        wrong = InputError(
            "The server does not speak Anthropic's API. Check the base URL, which has no /v1."
        )
        wrong.status = 200  # So the proxy does not take it for its client's mistake.
        raise wrong
    return reply


class AnthropicModel(NativeModel):
    def __init__(
        self, client: Any, endpoint: Endpoint, options: Mapping[str, Any] | None = None
    ) -> None:
        """`options` are the client's own for a request, such as its headers."""
        self._client, self._options = client, dict(options or {})
        offered = ("temperature", "max_tokens", "response_format")
        super().__init__(endpoint, server=str(client.base_url), offered=offered)

    async def send(self, body: Body) -> Reply:
        system, prompt = split_system(body)
        request: Json = {"messages": [{"role": "user", "content": prompt}]}
        request |= {"max_tokens": body.get("max_tokens", ROOM_TO_THINK)}  # It is required.
        request |= {"system": system} if system else {}
        request |= {"temperature": body["temperature"]} if "temperature" in body else {}
        if schema := schema_in(body):
            shape = {"type": "json_schema", "schema": anthropic.transform_schema(schema)}
            request["output_config"] = {"format": shape}
        return anthropic_messages.reply_of(await self.forward(request))

    async def post(self, body: Json, hear: Hear | None = None) -> Json:
        return await self._post(MESSAGES, self._params | body, hear)

    async def count_tokens(self, body: Json) -> Json:
        try:
            return await self._post(f"{MESSAGES}/count_tokens", body | {"model": self._name})
        except Exception as error:
            raise faults.from_client(self._label, error) from None

    async def _post(self, path: str, body: Json, hear: Hear | None = None) -> Json:
        body, options = dict(body), self._options
        if betas := body.pop(anthropic_messages.BETAS, None):
            options = options | {"headers": {**options.get("headers", {}), "anthropic-beta": betas}}
        reply: Json = await post(self._client, path, body, options, hear)
        return reply
