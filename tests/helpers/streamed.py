"""Scripted replies in OpenAI's two formats, chat and responses, whole or as they are written."""

import json
import re
from itertools import count

from debate.models import chats

from screened import application
from scripted import Raw, completion

_EVENTS = {"Content-Type": "text/event-stream"}
_PLACE = {"item_id": "msg_1", "output_index": 0, "content_index": 0}


def words(text):
    return re.findall(r"\s*\S+|\s+", text)


def messages_of(body):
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
    """As `screened.install`. A reply may also be an iterator of words, which sets its own pace."""
    respond = application(**replies)

    def script(body):
        reply = respond(messages_of(body))
        if isinstance(reply, Raw):
            return reply
        parts = words(reply) if isinstance(reply, str) else reply
        is_chat = "messages" in body
        if body.get("stream"):
            return Raw(200, (chat_stream if is_chat else response_stream)(body, parts), _EVENTS)
        text = "".join(parts)
        return completion(text) if is_chat else Raw(200, response(body, [message(text)]))

    server.script = script


def chat_stream(body, parts):
    """A part is a text, or a whole delta."""

    def chunk(*choices, **rest):
        head = {"id": "x", "object": "chat.completion.chunk", "created": 1, "model": body["model"]}
        return f"data: {json.dumps(head | {'choices': choices, **rest})}\n\n".encode()

    finish = "stop"
    yield chunk({"index": 0, "delta": {"role": "assistant", "content": ""}, "finish_reason": None})
    for part in parts:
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
    """A part is a text, or an annotation."""
    numbers, said = count(), message("")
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
        else:
            note = {"annotation_index": len(whole["annotations"]), "annotation": part}
            whole["annotations"].append(part)
            yield event("output_text.annotation.added", **_PLACE, **note)
    yield event("output_text.done", **_PLACE, text=whole["text"], logprobs=[])
    yield event("content_part.done", **_PLACE, part=whole)
    yield event("output_item.done", output_index=0, item=said)
    yield event("completed", response=response(body, [said]))
