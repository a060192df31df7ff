"""Scripted replies in Anthropic's and Google's formats, whole or as they are written.

A part of a reply is a text, a `Call`, or a block or part of that format.
"""

import json
from itertools import groupby
from typing import NamedTuple

from debate.models import chats


class Call(NamedTuple):
    name: str
    arguments: dict


def messages_in(body):
    """The system turn and the last turn of either format, in the form of chat."""
    system = body.get("system") or body.get("systemInstruction", {}).get("parts")
    last = (body.get("messages") or body["contents"])[-1]
    turns = {"system": system, "user": last.get("content") or last["parts"]}
    return [{"role": role, "content": chats.text_in(said)} for role, said in turns.items() if said]


def _block(part):
    if isinstance(part, Call):
        return {"type": "tool_use", "id": "toolu_1", "name": part.name, "input": part.arguments}
    return {"type": "text", "text": part} if isinstance(part, str) else part


def claude_message(parts):
    blocks = [_block(part) for part in parts]
    head = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m"}
    calls = any(block["type"] == "tool_use" for block in blocks)
    end = {"stop_reason": "tool_use" if calls else "end_turn", "stop_sequence": None}
    return head | end | {"content": blocks, "usage": {"input_tokens": 10, "output_tokens": 5}}


def claude_stream(_body, parts):
    def event(kind, **fields):
        return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode()

    def streamed(block, deltas):
        index = len(blocks)
        blocks.append(block)
        yield event("content_block_start", index=index, content_block=block)
        for kind, key, value in deltas:
            delta = {"type": f"{kind}_delta", key: value}
            yield event("content_block_delta", index=index, delta=delta)
        yield event("content_block_stop", index=index)

    blocks = []
    begun = {"stop_reason": None, "usage": {"input_tokens": 10, "output_tokens": 1}}
    yield event("message_start", message=claude_message([]) | begun)
    yield event("ping")
    for is_text, run in groupby(parts, lambda part: isinstance(part, str)):
        if is_text:
            yield from streamed(_block(""), (("text", "text", word) for word in run))
        for block in () if is_text else map(_block, run):
            yield from streamed(*_in_deltas(block))
    end = {"stop_reason": claude_message(blocks)["stop_reason"], "stop_sequence": None}
    yield event("message_delta", delta=end, usage={"output_tokens": 5})
    yield event("message_stop")


def _in_deltas(block):
    match block:
        case {"type": "thinking"}:
            keys = ("thinking", "signature")
            return block | dict.fromkeys(keys, ""), [(key, key, block[key]) for key in keys]
        case {"type": "text", "text": text}:
            cited = [("citations", "citation", each) for each in block.get("citations", ())]
            return _block(""), cited + [("text", "text", word) for word in chats.words(text)]
        case {"input": given}:
            pieces = chats.words(json.dumps(given))
            return block | {"input": {}}, [("input_json", "partial_json", p) for p in pieces]
    return block, []


def _part(part):
    if isinstance(part, Call):
        return {"functionCall": {"name": part.name, "args": part.arguments}}
    return {"text": part} if isinstance(part, str) else part


def gemini_response(parts, finish="STOP", **candidate):
    said = {"content": {"role": "model", "parts": [_part(part) for part in parts]}}
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15}
    candidates = [said | candidate | ({"finishReason": finish} if finish else {})]
    return {
        "responseId": "x",
        "modelVersion": "m",
        "candidates": candidates,
        "usageMetadata": usage,
    }


def gemini_stream(_body, parts):
    for part in parts:
        yield f"data: {json.dumps(gemini_response([part], None))}\n\n".encode()
    yield f"data: {json.dumps(gemini_response(['']))}\n\n".encode()
