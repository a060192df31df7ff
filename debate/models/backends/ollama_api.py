"""Ollama's native API, through its own client. Its /v1 route ignores the context size and cap."""

import json
from base64 import b64decode
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import aclosing, asynccontextmanager, contextmanager
from functools import partial
from typing import Any

import httpx
import httpx2
import ollama
from pydantic import ValidationError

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
# The client's `chat` takes no extra fields, but passes `options` on unread. So they travel under
# this option, and `_completed` moves them to the top of the body.
_EXTRA_FIELDS = "fairdebate_extra_fields"
_PORT = 11434
# `Traffic` bounds the calls in flight. The client's own pool would stop at 100, unseen.
_ANY_NUMBER = httpx.Limits(max_connections=None, max_keepalive_connections=20)


@asynccontextmanager
async def connect(endpoint: Endpoint, timeout: float, context: int) -> AsyncIterator["OllamaModel"]:
    url = str(endpoint.url)
    address = httpx.URL(url if "://" in url else f"http://{url}")
    if "://" not in url and address.port is None:  # OLLAMA_HOST is often a bare host.
        address = address.copy_with(port=_PORT)
    key = faults.key_from("OLLAMA_API_KEY") if endpoint.has_key else ""
    headers = httpx.Headers({"Authorization": f"Bearer {key}"} if key else {})
    headers.update(endpoint.headers)
    settings: dict[str, Any] = {
        "timeout": timeout,
        "follow_redirects": True,
        "limits": _ANY_NUMBER,
        "verify": httpx2.create_ssl_context(),  # The system's certificates, as for OpenAI.
        "event_hooks": {"response": [partial(_check_status, endpoint.name)]},
    }
    # Of httpx's hooks, only `auth` can replace a request and leave the user's proxy in force.
    async with (
        ollama.AsyncClient(str(address), auth=partial(_completed, headers), **settings) as client,
        httpx.AsyncClient(base_url=address, headers=headers, **settings) as plain,
    ):
        yield OllamaModel(
            client, plain, endpoint.name, url=url, context=context, params=endpoint.params
        )


def _completed(headers: Mapping[str, str], request: httpx.Request) -> httpx.Request:
    """Return the client's request with our headers, and with the extra fields in their place."""
    body = json.loads(request.content)
    body |= body["options"].pop(_EXTRA_FIELDS)
    # The client gives OLLAMA_API_KEY to any server. `headers` has it if this one may get it.
    for name in ("Authorization", "Content-Length"):
        request.headers.pop(name, None)
    request.headers.update(headers)
    return httpx.Request(
        "POST", request.url, headers=request.headers, json=body, extensions=request.extensions
    )


async def _check_status(label: str, response: httpx.Response) -> None:
    """Raise before the client does, since its error lacks the headers that say when to retry."""
    if response.is_error:
        await response.aread()
        raise faults.from_status(label, response.status_code, response.text, response.headers)


class OllamaModel(AdaptiveModel):
    def __init__(
        self,
        client: ollama.AsyncClient,
        plain: httpx.AsyncClient,
        label: str,
        *,
        url: str,
        context: int,
        params: Mapping[str, Any],
    ) -> None:
        """`plain` is for embeddings in OpenAI's format, a route that the client does not have."""
        super().__init__(label, identity=url, offered=_OFFERED, params=params)
        self._client = client
        self._plain = plain
        self._url = url
        self._context = context

    async def send(self, body: Body) -> Reply:
        wanted = {"logprobs": True, "top_logprobs": body["logprobs"]} if "logprobs" in body else {}
        return _read(await self._chat(self._arguments(body) | wanted))

    async def relay(self, body: chats.Json, hear: chats.Hear | None = None) -> chats.Json:
        teller = hear and chunks.Teller(hear)
        response = await self._chat(self._arguments(body), teller)
        called = (call.function for call in response.message.tool_calls or ())
        calls = [chats.tool_call(function.name, function.arguments) for function in called]
        completion = chats.completion(_read(response), calls)
        return teller.end(completion) if teller else completion

    async def embed(self, body: chats.Json) -> chats.Json:
        """The request keeps its own model, since this one is for chat."""
        with self._sorting_failures():
            return dict((await self._plain.post("/v1/embeddings", json=body)).json())

    def _arguments(self, body: chats.Json) -> chats.Json:
        """Return what the client's `chat` needs for a request in OpenAI's format."""
        own = dict(self._params)
        # Without these two, Ollama cuts an overlong prompt in silence.
        extra: chats.Json = {"truncate": False, "shift": False}
        extra |= {key: own.pop(key) for key in _TOP_LEVEL if key in own}
        if body.get("tools") and body.get("tool_choice") != "none":
            # The client's own `tools` drops `anyOf` and nested properties, which Ollama reads.
            extra["tools"] = body["tools"]
        asked = {key: body[key] for key in _OPTIONS if body.get(key) is not None}
        cap = chats.cap_of(body) or self._cap
        usual = {"num_ctx": self._context, **({"num_predict": cap} if cap else {})}
        return {
            "model": self._label.partition(":")[2],
            "messages": _native_messages(body["messages"]),
            "think": False,
            "format": chats.schema_of(body.get("response_format")) or None,
            "options": usual | own | asked | {_EXTRA_FIELDS: extra},
        }

    async def _chat(
        self, arguments: chats.Json, teller: chunks.Teller | None = None
    ) -> ollama.ChatResponse:
        with self._sorting_failures():
            if teller:
                parts = await self._client.chat(**arguments, stream=True)
                response = await _streamed(parts, teller)
            else:
                response = await self._client.chat(**arguments, stream=False)
        if response.done is False:
            raise TransientError(f"{self._label} gave no answer (it ended before it was done).")
        return response

    @contextmanager
    def _sorting_failures(self) -> Iterator[None]:
        try:
            yield
        except ollama.ResponseError as error:  # It came inside a stream.
            raise faults.from_body(self._label, error.error) from None
        except ValidationError as error:
            match found := error.errors()[0]["input"]:
                case {"error": failure}:
                    raise faults.from_body(self._label, failure) from None
            said = faults.safe_line(found)
            raise TransientError(f"{self._label} gave no answer ({said}).") from None
        except (ConnectionError, httpx.ConnectError, httpx.ConnectTimeout):
            raise faults.unreachable(self._label, self._url) from None
        # The client raises a TypeError for JSON that is no object.
        except (httpx.TransportError, ValueError, TypeError) as error:
            raise faults.dropped(self._label, error) from None


async def _streamed(parts: Any, teller: chunks.Teller) -> ollama.ChatResponse:
    """Return the last part of a stream, with the whole message."""
    text, calls = "", list[ollama.Message.ToolCall]()
    last = ollama.ChatResponse(message=ollama.Message(role="assistant"), done=False)
    async with aclosing(parts):
        async for last in parts:
            teller.text(piece := last.message.content or "")
            text += piece
            calls += last.message.tool_calls or ()
    last.message.content, last.message.tool_calls = text, calls
    return last


def _read(response: ollama.ChatResponse) -> Reply:
    return Reply(
        text=response.message.content or "",
        finish=faults.finish_of(response.done_reason),
        prompt_tokens=response.prompt_eval_count or 0,
        completion_tokens=response.eval_count or 0,
        tokens=read_logprobs([entry.model_dump() for entry in response.logprobs or ()]),
        thought=bool(response.message.thinking),
    )


def _native_messages(messages: list[chats.Json]) -> list[ollama.Message]:
    """Ollama knows a tool's result by the tool's name, where OpenAI has the call's id."""
    natives, tools = [], dict[object, str]()
    for message in messages:
        natives.append(native := _native(message))
        for call in message.get("tool_calls") or ():
            tools[call.get("id")] = call["function"]["name"]
        if native.role == "tool":
            native.tool_name = tools.get(message.get("tool_call_id")) or message.get("name")
    return natives


def _native(message: chats.Json) -> ollama.Message:
    content = message.get("content")
    native: chats.Json = {"role": chats.role_of(message), "content": chats.text_in(content)}
    try:
        parts = content if isinstance(content, list) else ()
        urls = [part["image_url"]["url"] for part in parts if "image_url" in part]
        # As bytes: the client takes a string for the path of a file, and would send that file.
        native["images"] = [{"value": b64decode(url.split(";base64,")[1])} for url in urls]
        called = [call["function"] for call in message.get("tool_calls") or ()]
        native["tool_calls"] = [
            {"function": {"name": call["name"], "arguments": json.loads(call["arguments"]) or {}}}
            for call in called
        ]
        return ollama.Message.model_validate(native)
    except (LookupError, TypeError, ValueError):
        raise InputError(
            "Ollama cannot take this message. Send images as base64, and tool arguments as JSON."
        ) from None
