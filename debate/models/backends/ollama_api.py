"""Ollama, through its native API: its /v1 route ignores the context size and the cap."""

import json
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

import httpx2

from debate.errors import InputError, TransientError
from debate.models import chats, chunks, faults
from debate.models.backends.adaptive import AdaptiveModel
from debate.models.backends.quirks import Body
from debate.models.contract import Reply, read_logprobs
from debate.models.endpoint import Endpoint

_OFFERED = ("temperature", "seed", "logprobs", "response_format", "max_tokens")
_OPTIONS = ("temperature", "top_p", "seed", "stop", "frequency_penalty", "presence_penalty")
# A user's other parameters belong under `options`.
_TOP_LEVEL = ("think", "keep_alive")
_PORT = 11434
# `Traffic` bounds the calls in flight. The client's own pool would stop at 100, unseen.
_ANY_NUMBER = httpx2.Limits(max_connections=None, max_keepalive_connections=20)


@asynccontextmanager
async def connect(endpoint: Endpoint, timeout: float, context: int) -> AsyncIterator["OllamaModel"]:
    url = str(endpoint.url)
    address = httpx2.URL(url if "://" in url else f"http://{url}")
    if "://" not in url and address.port is None:  # OLLAMA_HOST is often a bare host.
        address = address.copy_with(port=_PORT)
    key = faults.key_from("OLLAMA_API_KEY") if endpoint.has_key else ""
    headers = {**({"Authorization": f"Bearer {key}"} if key else {}), **endpoint.headers}
    async with httpx2.AsyncClient(
        base_url=address,
        headers=headers,
        timeout=timeout,
        follow_redirects=True,
        limits=_ANY_NUMBER,
    ) as client:
        yield OllamaModel(client, endpoint.name, url=url, context=context, params=endpoint.params)


class OllamaModel(AdaptiveModel):
    def __init__(
        self,
        client: httpx2.AsyncClient,
        label: str,
        *,
        url: str,
        context: int,
        params: Mapping[str, Any],
    ) -> None:
        super().__init__(label, identity=url, offered=_OFFERED, params=params)
        self._client = client
        self._url = url
        self._context = context

    async def send(self, body: Body) -> Reply:
        wanted = {"logprobs": True, "top_logprobs": body["logprobs"]} if "logprobs" in body else {}
        return _read(await self._chat(body, {"messages": body["messages"], **wanted}))

    async def relay(self, body: chats.Json, hear: chats.Hear | None = None) -> chats.Json:
        native: chats.Json = {"messages": _native_messages(body["messages"])}
        if body.get("tools") and body.get("tool_choice") != "none":
            native["tools"] = body["tools"]
        teller = hear and chunks.Teller(hear)
        response = await self._chat(body, native, teller)
        called = (call["function"] for call in response["message"].get("tool_calls") or ())
        calls = [chats.tool_call(function["name"], function["arguments"]) for function in called]
        completion = chats.completion(_read(response), calls)
        return teller.end(completion) if teller else completion

    async def embed(self, body: chats.Json) -> chats.Json:
        """The request keeps its own model, since this one is for chat."""
        return dict(await self._post("/v1/embeddings", body))

    async def _chat(
        self, body: chats.Json, native: chats.Json, teller: chunks.Teller | None = None
    ) -> chats.Json:
        """Send `native`, with the format and the sampling that `body` asks for."""
        own = dict(self._params)
        request = native | {
            "model": self._label.partition(":")[2],
            "stream": teller is not None,
            "think": False,
            # Without these two, Ollama cuts an overlong prompt in silence.
            "truncate": False,
            "shift": False,
            **{key: own.pop(key) for key in _TOP_LEVEL if key in own},
        }
        if schema := chats.schema_of(body.get("response_format")):
            request["format"] = schema
        options = {key: body[key] for key in _OPTIONS if body.get(key) is not None}
        cap = chats.cap_of(body) or self._cap
        usual = {"num_ctx": self._context, **({"num_predict": cap} if cap else {})}
        request["options"] = usual | own | options
        match answer := await self._post("/api/chat", request, teller):
            case {"error": failure}:
                raise faults.from_body(self._label, failure)
            case {"message": dict()} if answer.get("done", True):
                return dict(answer)
        raise TransientError(f"{self._label} gave no answer ({faults.safe_line(answer)}).")

    async def _post(self, path: str, body: chats.Json, teller: chunks.Teller | None = None) -> Any:
        try:
            async with self._client.stream("POST", path, json=body) as response:
                if teller and not response.is_error:
                    return await _streamed(response, teller)
                await response.aread()
            if response.is_error:
                status, headers = response.status_code, response.headers
                raise faults.from_status(self._label, status, response.text, headers)
            return response.json()
        except (httpx2.ConnectError, httpx2.ConnectTimeout):
            raise faults.unreachable(self._label, self._url) from None
        except (httpx2.TransportError, ValueError) as error:
            raise faults.dropped(self._label, error) from None


async def _streamed(response: httpx2.Response, teller: chunks.Teller) -> chats.Json:
    """The last line of a stream, with the whole message."""
    last: chats.Json = {"done": False}
    text = ""
    calls: list[chats.Json] = []
    async for line in response.aiter_lines():
        last = json.loads(line)
        message = last.get("message") or {}
        teller.text(piece := message.get("content") or "")
        text += piece
        calls += message.get("tool_calls") or []
    return last | {"message": {"content": text, "tool_calls": calls}}


def _read(response: chats.Json) -> Reply:
    return Reply(
        text=response["message"].get("content") or "",
        finish=faults.finish_of(response.get("done_reason")),
        prompt_tokens=response.get("prompt_eval_count") or 0,
        completion_tokens=response.get("eval_count") or 0,
        tokens=read_logprobs(response.get("logprobs")),
        thought=bool(response["message"].get("thinking")),
    )


def _native_messages(messages: list[chats.Json]) -> list[chats.Json]:
    """Ollama knows a tool's result by the tool's name, where OpenAI has the call's id."""
    natives, tools = [], dict[object, str]()
    for message in messages:
        natives.append(native := _native(message))
        for call in message.get("tool_calls") or ():
            tools[call.get("id")] = call["function"]["name"]
        name = tools.get(message.get("tool_call_id")) or message.get("name")
        if native["role"] == "tool" and name:
            native["tool_name"] = name
    return natives


def _native(message: chats.Json) -> chats.Json:
    content = message.get("content")
    native: chats.Json = {"role": chats.role_of(message), "content": chats.text_in(content)}
    try:
        parts = content if isinstance(content, list) else ()
        urls = [part["image_url"]["url"] for part in parts if "image_url" in part]
        native["images"] = [url.split(";base64,")[1] for url in urls]
        called = [call["function"] for call in message.get("tool_calls") or ()]
        native["tool_calls"] = [
            {"function": {"name": call["name"], "arguments": json.loads(call["arguments"])}}
            for call in called
        ]
    except (LookupError, TypeError, ValueError):
        raise InputError(
            "Ollama cannot take this message. Send images as base64, and tool arguments as JSON."
        ) from None
    return native
