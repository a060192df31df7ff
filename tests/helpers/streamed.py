"""Scripted replies in the format of each route, whole or as they are written. OpenAI's are here."""

import json
import re
import threading
from contextlib import suppress
from itertools import count

from debate.models import chats

from screened import application
from scripted import Raw, _Handler, completion, tool_use
from spoken import Call, claude_message, claude_stream, gemini_response, gemini_stream, messages_in

_EVENTS = {"Content-Type": "text/event-stream"}
_PLACE = {"item_id": "msg_1", "output_index": 0, "content_index": 0}
_asked = threading.local()


class BreakOffError(Exception):
    """Raised among a draft's words, it ends the stream there."""


class _Routing(_Handler):
    def do_POST(self):
        _asked.path = self.path
        super().do_POST()


def words(text):
    return re.findall(r"\s*\S+|\s+", text)


def messages_of(body):
    if "contents" in body or "system" in body:
        return messages_in(body)
    if "messages" in body:
        return body["messages"]
    given = body["input"]
    items = [{"role": "user", "content": given}] if isinstance(given, str) else given
    *earlier, last = [item for item in items if "role" in item]
    # In chat, a persona's brief ends the last turn.
    return [
        *earlier,
        last | {"content": chats.extended(last["content"], body.get("instructions") or "")}
        if "instructions" in body
        else last,
    ]


def install_service(server, **replies):
    """As `screened.install`, for every route.

    A reply may also be an iterator of words, which sets its own pace, or a list of texts and calls.
    """
    respond = application(**replies)

    def script(body):
        path = getattr(_asked, "path", "")  # A connection may be older than this script.
        is_claude = "/v1/messages" in path
        reply = respond(messages_in(body) if is_claude else messages_of(body))
        if isinstance(reply, Raw):
            return reply
        if is_claude:
            whole, stream = claude_message, claude_stream
        elif "contents" in body:
            whole, stream = gemini_response, gemini_stream
        elif "messages" in body:
            whole, stream = _completion, chat_stream
        else:
            whole, stream = lambda parts: response(body, [*map(_item, parts)]), response_stream
        parts = [reply] if isinstance(reply, str) else reply
        if not (body.get("stream") or "alt=sse" in path):
            return Raw(200, whole(parts if isinstance(parts, list) else ["".join(parts)]))
        if isinstance(parts, list):
            parts = [each for p in parts for each in (words(p) if isinstance(p, str) else [p])]
        return Raw(200, _until_broken_off(stream(body, parts)), _EVENTS)

    server.script, server.RequestHandlerClass = script, _Routing


def _until_broken_off(events):
    with suppress(BreakOffError):
        yield from events


def _completion(parts):
    text = "".join(part for part in parts if isinstance(part, str))
    made = tool_use(*parts[-1], text) if isinstance(parts[-1], Call) else completion(text)
    return made.body | {"object": "chat.completion", "created": 1}


def _item(part):
    if isinstance(part, str):
        return message(part)
    called = {"name": part.name, "arguments": json.dumps(part.arguments)}
    return {"type": "function_call", "id": "fc_1", "call_id": "call_1", **called}


def chat_stream(body, parts):
    """A part is a text, a `Call` or a whole delta."""

    def chunk(*choices, **rest):
        head = {"id": "x", "object": "chat.completion.chunk", "created": 1, "model": body["model"]}
        return f"data: {json.dumps(head | {'choices': choices, **rest})}\n\n".encode()

    finish = "stop"
    yield chunk({"index": 0, "delta": {"role": "assistant", "content": ""}, "finish_reason": None})
    for part in parts:
        if isinstance(part, Call):
            (call,) = _completion([part])["choices"][0]["message"]["tool_calls"]
            part = {"tool_calls": [call | {"index": 0}]}
        delta = {"content": part} if isinstance(part, str) else part
        finish = "tool_calls" if "tool_calls" in delta else finish
        yield chunk({"index": 0, "delta": delta, "finish_reason": None})
    yield chunk({"index": 0, "delta": {}, "finish_reason": finish})
    if (body.get("stream_options") or {}).get("include_usage"):
        yield chunk(usage=completion("").body["usage"])
    yield b"data: [DONE]\n\n"


def message(text):
    part = {"type": "output_text", "text": text, "annotations": []}
    fields = {"id": "msg_1", "type": "message", "role": "assistant", "status": "completed"}
    return fields | {"content": [part]}


def response(body, output, status="completed"):
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": body["model"],
        "status": status,
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15},
    }


def response_stream(body, parts):
    """A part is a text, a `Call` or an annotation."""
    numbers, said, calls = count(), message(""), []
    (whole,) = said["content"]

    def event(kind, **fields):
        data = {"type": f"response.{kind}", "sequence_number": next(numbers), **fields}
        return f"event: response.{kind}\ndata: {json.dumps(data)}\n\n".encode()

    yield event("created", response=response(body, [], "in_progress"))
    yield event("output_item.added", output_index=0, item=said | {"content": []})
    yield event("content_part.added", **_PLACE, part=whole)
    for part in parts:
        if isinstance(part, str):
            whole["text"] += part
            yield event("output_text.delta", **_PLACE, delta=part, logprobs=[])
        elif isinstance(part, Call):
            calls.append(_item(part))
        else:
            note = {"annotation_index": len(whole["annotations"]), "annotation": part}
            whole["annotations"].append(part)
            yield event("output_text.annotation.added", **_PLACE, **note)
    yield event("output_text.done", **_PLACE, text=whole["text"], logprobs=[])
    yield event("content_part.done", **_PLACE, part=whole)
    yield event("output_item.done", output_index=0, item=said)
    for index, call in enumerate(calls, 1):
        yield event("output_item.added", output_index=index, item=call | {"arguments": ""})
        place = {"item_id": call["id"], "output_index": index}
        yield event("function_call_arguments.delta", **place, delta=call["arguments"])
        yield event("function_call_arguments.done", **place, arguments=call["arguments"])
        yield event("output_item.done", output_index=index, item=call)
    yield event("completed", response=response(body, [said, *calls]))
