"""The Responses API for a model that has only chat. It keeps no state, and runs no tools."""

import time
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from debate.adapters.openai import response_events as events
from debate.errors import InputError
from debate.formats import chat_format
from debate.formats.response_format import as_chat_tool, input_items
from debate.models import chats, chunks
from debate.models.chats import Hear, Json

_SAME_NAME = ("temperature", "top_p", "parallel_tool_calls", "user")
_NEED_A_SERVER = ("previous_response_id", "conversation", "prompt")
_WHY_INCOMPLETE = {"length": "max_output_tokens", "refused": "content_filter"}


async def respond_by_chat(
    chat: Callable[[Json, Hear | None], Awaitable[Json]], body: Json, model: str, hear: Hear | None
) -> Json:
    request, head = _chat_request(body), _head(body, model)
    if hear is None:
        return head | _outcome(await chat(request, None))
    told: list[Json] = []
    opening, place = events.begun_text()

    def tell(news: Iterable[Json]) -> None:
        for event in list(events.numbered(news, told)):
            told.append(event)
            hear(event)

    def hear_chunk(chunk: Json) -> None:
        if text := chunks.text_of(chunk):
            tell([] if told else [*events.opening(head), *opening])
            tell([events.text_delta(place, text)])

    completion = await chat(request | {"stream_options": {"include_usage": True}}, hear_chunk)
    for draft in chat_format.drafts(request, completion):
        draft.require_end()  # As a response, it would be called completed.
    tell(events.leading_to(head | _outcome(completion), told))
    return dict(told[-1]["response"])


def _chat_request(body: Json) -> Json:
    tools = body.get("tools") or []
    unserved = [key for key in _NEED_A_SERVER if body.get(key)]
    unserved += [f"the tool {tool.get('type')}" for tool in tools if tool.get("type") != "function"]
    if unserved:
        raise _not_served(unserved[0])
    request = {key: body.get(key) for key in _SAME_NAME} | {
        "messages": _messages(body),
        "max_tokens": body.get("max_output_tokens"),
        "tools": [as_chat_tool(tool) for tool in tools] or None,
        "tool_choice": as_chat_tool(body.get("tool_choice")) if tools else None,
        "reasoning_effort": (body.get("reasoning") or {}).get("effort"),
    }
    match (body.get("text") or {}).get("format"):
        case {"type": "json_schema", **schema}:
            request["response_format"] = {"type": "json_schema", "json_schema": schema}
        case {"type": "json_object"} as any_object:
            request["response_format"] = any_object
    return {key: value for key, value in request.items() if value is not None}


def _messages(body: Json) -> list[Json]:
    system = body.get("instructions")
    messages: list[Json] = [{"role": "system", "content": system}] if system else []
    for item in input_items(body):
        match item:
            case {"role": str(), "content": content}:
                messages.append({"role": chats.role_of(item), "content": _content(content)})
            case {"type": "function_call", "name": name, "arguments": given, "call_id": call}:
                if not messages or messages[-1]["role"] != "assistant":
                    messages.append({"role": "assistant", "content": None})
                messages[-1].setdefault("tool_calls", []).append(chats.tool_call(name, given, call))
            case {"type": "function_call_output", "call_id": call, "output": output}:
                messages.append({"role": "tool", "tool_call_id": call, "content": _content(output)})
            case {"type": "reasoning"}:
                pass
            case _:
                raise _not_served(f"this item of the type {item.get('type')}")
    if not messages:
        raise InputError("The request has no input.")
    return messages


def _content(content: Any) -> Any:
    parts: list[Json] = []
    for part in content if isinstance(content, list) else ():
        match part:
            case {"text": str(text)} | {"refusal": str(text)}:
                parts.append({"type": "text", "text": text})
            case {"type": "input_image", "image_url": str(url)}:
                parts.append({"type": "image_url", "image_url": {"url": url}})
            case _:
                raise _not_served("content other than text and an image's URL")
    has_image = any("image_url" in part for part in parts)
    return parts if has_image else chats.text_in(parts or content)


def _head(body: Json, model: str) -> Json:
    echoed = {"parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    echoed |= {key: body[key] for key in (*echoed, "text") if body.get(key) is not None}
    made = {"id": events.new_id("resp"), "object": "response", "created_at": int(time.time())}
    return made | echoed | {"model": model, "error": None}


def _outcome(completion: Json) -> Json:
    said, reply = completion["choices"][0]["message"], chats.reply_of(completion)
    parts = [events.text_part(reply.text)] if reply.text else []
    if refusal := said.get("refusal"):
        parts.append({"type": "refusal", "refusal": refusal})
    output = [events.message(*parts)] if parts else []
    for call in said.get("tool_calls") or ():
        function = call.get("function") or {}
        named = {"name": function.get("name", ""), "arguments": function.get("arguments") or ""}
        ids = {"id": events.new_id("fc"), "call_id": call.get("id")}
        output.append({"type": "function_call", "status": "completed", **ids, **named})
    count = reply.token_kinds.get
    why = None if refusal else _WHY_INCOMPLETE.get(reply.finish)
    return {
        "status": "incomplete" if why else "completed",
        "incomplete_details": why and {"reason": why},
        "output": output,
        "service_tier": completion.get("service_tier"),
        "usage": {
            "input_tokens": reply.prompt_tokens,
            "input_tokens_details": {
                "cached_tokens": count("cache_read_tokens", 0),
                "cache_write_tokens": count("cache_write_tokens", 0),
            },
            "output_tokens": reply.completion_tokens,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": reply.prompt_tokens + reply.completion_tokens,
        },
    }


def _not_served(what: str) -> InputError:
    return InputError(
        f"This model's server has no Responses API, and {what} needs one. Send the whole "
        "conversation as text, with functions as the only tools."
    )
