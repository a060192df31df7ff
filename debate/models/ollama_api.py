"""Ollama, through its native API: its /v1 route ignores the context size and the cap."""

import json

import httpx
import ollama

from debate.errors import InputError
from debate.models import chats, faults
from debate.models.contract import TOP_LOGPROBS, Reply, Request, read_logprobs

_OPTIONS = ("temperature", "top_p", "seed", "stop", "frequency_penalty", "presence_penalty")


class OllamaModel:
    def __init__(self, client: ollama.AsyncClient, name: str, *, url: str, context: int) -> None:
        self._client = client
        self._name = name
        self._url = url
        self._context = context

    async def complete(self, request: Request) -> Reply:
        body: chats.Json = {"messages": request.messages}
        if request.json_schema:
            body["format"] = request.json_schema
        if request.logprobs:
            body |= {"logprobs": True, "top_logprobs": TOP_LOGPROBS}
        options = {
            "num_predict": request.max_tokens,
            "temperature": request.temperature,
            "seed": request.sampler_seed,
        }
        return _read(await self._chat(body, options))

    async def relay(self, body: chats.Json) -> chats.Json:
        native: chats.Json = {"messages": [_native(message) for message in body["messages"]]}
        if body.get("tools") and body.get("tool_choice") != "none":
            native["tools"] = body["tools"]
        if schema := chats.schema_of(body.get("response_format")):
            native["format"] = schema
        options = {key: body[key] for key in _OPTIONS if body.get(key) is not None}
        if cap := chats.cap_of(body):
            options["num_predict"] = cap
        response = await self._chat(native, options)
        called = (call.function for call in response.message.tool_calls or ())
        calls = [chats.tool_call(function.name, dict(function.arguments)) for function in called]
        return chats.completion(_read(response), calls)

    async def _chat(self, body: chats.Json, options: chats.Json) -> ollama.ChatResponse:
        label = f"ollama:{self._name}"
        fixed = {
            "model": self._name,
            "stream": False,
            "think": False,
            # Without these two, Ollama cuts an overlong prompt in silence.
            "truncate": False,
            "shift": False,
            "options": {"num_ctx": self._context, **options},
        }
        try:
            # `chat()` has no way to send `truncate`, and hides the headers of a 429.
            response = await self._client._client.post("/api/chat", json=body | fixed)
            if response.is_error:
                raise faults.from_status(
                    label, response.status_code, response.text, response.headers
                )
            return ollama.ChatResponse.model_validate(response.json())
        except (httpx.ConnectError, httpx.ConnectTimeout):
            raise faults.unreachable(label, self._url) from None
        except (httpx.TransportError, ValueError) as error:
            raise faults.dropped(label, error) from None


def _read(response: ollama.ChatResponse) -> Reply:
    return Reply(
        text=response.message.content or "",
        finish="length" if response.done_reason == "length" else "stop",
        prompt_tokens=response.prompt_eval_count or 0,
        completion_tokens=response.eval_count or 0,
        tokens=read_logprobs(entry.model_dump() for entry in response.logprobs or ()),
    )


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
