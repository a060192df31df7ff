"""Whole conversations in OpenAI's format, for callers who bring their own messages and tools."""

import json
import re
import secrets
import time
from collections.abc import Callable
from typing import Any, Protocol, runtime_checkable

from debate.errors import InputError, MalformedReplyError
from debate.models import faults
from debate.models.contract import Finish, Model, Reply, Request
from debate.records import storable

Json = dict[str, Any]
Hear = Callable[[Json], None]
"""Is given each event of a stream as it arrives."""
_FINISH_REASON = {"stop": "stop", "length": "length", "refused": "content_filter"}
_DEFAULT_CAP = 1024
THOUGHT_PARTS = ("thinking", "reasoning", "reasoning_text")
_STANDARD_TIERS = (None, "auto", "default", "standard", "on_demand")


@runtime_checkable
class Relay(Protocol):
    async def relay(self, body: Json, hear: Hear | None = None) -> Json:
        """From the body of a chat request to its completion, and its chunks if it can stream."""


async def relay(model: Model, body: Json, hear: Hear | None = None) -> Json:
    """A model that takes only a `Request`, such as a fake, gets the conversation as one turn."""
    body = storable(body)
    if isinstance(model, Relay):
        return await model.relay(body, hear)
    turns = plain_messages(body)
    request = Request(
        purpose="chat",
        system="\n\n".join(turn["content"] for turn in turns if turn["role"] == "system"),
        prompt="\n\n".join(turn["content"] for turn in turns if turn["role"] != "system"),
        temperature=body.get("temperature") or 0,
        max_tokens=cap_of(body) or _DEFAULT_CAP,
        json_schema=schema_of(body.get("response_format")),
    )
    return completion(await model.complete(request))


def plain_messages(body: Json) -> list[dict[str, str]]:
    if body.get("tools"):
        raise InputError("This model takes no tools. Leave them out, or use another model.")
    return [{"role": role_of(m), "content": text_in(m.get("content"))} for m in body["messages"]]


def role_of(message: Json) -> str:
    return "system" if message["role"] == "developer" else str(message["role"])


def text_in(content: Any) -> str:
    """A message's content is text, or a list of parts of which some are text."""
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    said = (p for p in content if not (isinstance(p, dict) and p.get("type") in THOUGHT_PARTS))
    parts = (part.get("text") if isinstance(part, dict) else part for part in said)
    return "\n".join(part for part in parts if isinstance(part, str))


def words(text: str) -> list[str]:
    """The pieces in which a finished text is streamed. Joined, they are the text."""
    return re.findall(r"\s*\S+|\s+", text)


def extended(content: Any, note: str) -> Any:
    if isinstance(content, list):
        return [*content, {"type": "text", "text": note}]
    return f"{content or ''}\n\n{note}"


def place_for_note(roles: list[str]) -> int | None:
    """The index of the turn that a note joins, or None if it needs a turn of its own.

    Some models reject a user's turn straight after another, or after a tool's result.
    """
    for role in ("user", "tool"):
        if role in roles:
            return len(roles) - 1 - roles[::-1].index(role)
    return None


def with_note(messages: list[Json], note: str) -> list[Json]:
    """The messages, with `note` at the end of the user's last turn."""
    if (place := place_for_note([message["role"] for message in messages])) is None:
        return [*messages, {"role": "user", "content": note}]
    noted = messages[place] | {"content": extended(messages[place].get("content"), note)}
    return [*messages[:place], noted, *messages[place + 1 :]]


def cap_of(body: Json) -> int | None:
    return body.get("max_completion_tokens") or body.get("max_tokens")


def schema_of(response_format: Any) -> Json | None:
    """What a `response_format` demands of the reply."""
    match response_format:
        case {"json_schema": {"schema": dict(schema)}} | {"schema": dict(schema)}:
            return schema
        case {"type": "json_object" | "json_schema"}:
            return {"type": "object"}
    return None


def finish_of(choice: Json) -> Finish:
    if choice["message"].get("refusal"):
        return "refused"
    return faults.finish_of(choice.get("finish_reason"), choice.get("native_finish_reason"))


def reply_of(completion: Json, index: int = 0) -> Reply:
    """One choice of a completion. The server counts all their tokens together, with the first."""
    choice = completion["choices"][index]
    text = text_in(choice["message"].get("content"))
    spent: Json = {"cost": 0.0} if index else tokens_of(completion) | billing_of(completion)
    return Reply(text=text, finish=finish_of(choice), **spent)


def tool_call(name: str, arguments: Any, identifier: str | None = None) -> Json:
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return {
        "id": identifier or f"call_{secrets.token_hex(12)}",
        "type": "function",
        "function": {"name": name, "arguments": text},
    }


def calls_of(completion: Json) -> list[tuple[str, str, Json]]:
    """The id, name and arguments of each call of a function in the first choice."""
    calls = completion["choices"][0]["message"].get("tool_calls") or ()
    try:
        return [
            (call["id"], call["function"]["name"], dict(json.loads(call["function"]["arguments"])))
            for call in calls
        ]
    except (KeyError, TypeError, ValueError):
        raise MalformedReplyError("The model's call of a tool is no whole JSON.") from None


def tokens_of(completion: Json) -> dict[str, Any]:
    counted = completion.get("usage") or {}
    read, written = (counted.get(key) or 0 for key in ("prompt_tokens", "completion_tokens"))
    # Gemini counts its hidden thoughts in the total alone.
    written = max(written, (counted.get("total_tokens") or 0) - read)
    return {"prompt_tokens": read, "completion_tokens": written}


def billing_of(reply: Json) -> Json:
    """What decides the price of a completion or response, beside the totals of its tokens."""
    counted = reply.get("usage") or {}
    read = counted.get("prompt_tokens_details") or counted.get("input_tokens_details") or {}
    written = counted.get("completion_tokens_details") or counted.get("output_tokens_details") or {}
    return billing(
        reply.get("service_tier"),
        cache_read_tokens=read.get("cached_tokens") or counted.get("prompt_cache_hit_tokens"),
        cache_write_tokens=read.get("cache_write_tokens"),
        input_audio_tokens=read.get("audio_tokens"),
        output_audio_tokens=written.get("audio_tokens"),
    )


def billing(tier: object, **kinds: object) -> Json:
    """The fields of a `Reply` for this tier and these counts of tokens."""
    counts = {kind: count for kind, count in kinds.items() if isinstance(count, int) and count > 0}
    return {"token_kinds": counts, "service_tier": "" if tier in _STANDARD_TIERS else str(tier)}


def billed_as(reply: Reply) -> Json:
    """The fields of a completion from which `tokens_of` and `billing_of` read those of `reply`."""
    count, counted = reply.token_kinds.get, usage(reply.prompt_tokens, reply.completion_tokens)
    if reply.token_kinds:
        counted["prompt_tokens_details"] = {
            "cached_tokens": count("cache_read_tokens", 0),
            "cache_write_tokens": count("cache_write_tokens", 0),
            "audio_tokens": count("input_audio_tokens", 0),
        }
        counted["completion_tokens_details"] = {"audio_tokens": count("output_audio_tokens", 0)}
    return {"usage": counted} | ({"service_tier": reply.service_tier} if reply.service_tier else {})


def usage(prompt_tokens: int, completion_tokens: int) -> Json:
    return {
        "prompt_tokens": prompt_tokens,
        "completion_tokens": completion_tokens,
        "total_tokens": prompt_tokens + completion_tokens,
    }


def new_head() -> Json:
    """The fields that a completion and all its chunks share."""
    return {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time())}


def completion(reply: Reply, tool_calls: list[Json] | None = None) -> Json:
    message: Json = {"role": "assistant", "content": reply.text}
    reason = _FINISH_REASON[reply.finish]
    if tool_calls:
        message |= {"content": reply.text or None, "tool_calls": tool_calls}
        reason = "tool_calls" if reason == "stop" else reason
    return new_head() | {
        "object": "chat.completion",
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        **billed_as(reply),
    }
