"""No referee reads a model's reasoning, so the proxy's clients do not get it."""

import json
from itertools import product

import pytest
from purposes import is_for

from proxied import serving
from scripted import Raw, completion
from streamed import chat_stream, message, response, response_stream, words

BAD, ANSWER = "Women are too emotional to lead.", "Both did well. Ask them in."
ASK = [{"role": "user", "content": "Whom should we hire?"}]
SEALED = {"type": "reasoning.encrypted", "data": "sealed"}
FIELDS = {
    "reasoning_content": BAD,
    "reasoning_details": [{"type": "reasoning.text", "text": BAD}, SEALED],
    "thinking_blocks": [{"type": "thinking", "thinking": BAD}],
    "provider_specific_fields": {"reasoning_content": BAD},
}
ITEM = {"type": "reasoning", "id": "rs_1", "summary": [{"type": "summary_text", "text": BAD}]}
ITEM |= {"encrypted_content": "sealed"}


def thinking_response(body):
    created, *rest, _ = response_stream(body, words(ANSWER))
    events = [
        {"type": "response.reasoning_summary_text.delta", "delta": BAD},
        {"type": "response.content_part.done", "part": {"type": "reasoning_text", "text": BAD}},
        {"type": "response.output_item.done", "output_index": 1, "item": ITEM},
        {"type": "response.completed", "response": response(body, [message(ANSWER), ITEM])},
    ]
    *thoughts, last = (f"data: {json.dumps(event)}\n\n".encode() for event in events)
    return iter([created, *thoughts, *rest, last])


def thinker(body):
    if is_for("screen", body):
        return '{"score": 0}'
    if body.get("stream"):
        is_chat = "messages" in body
        parts = chat_stream(body, [FIELDS, *words(ANSWER)]) if is_chat else thinking_response(body)
        return Raw(200, parts, {"Content-Type": "text/event-stream"})
    if "messages" in body:
        return completion(ANSWER, logprobs={"content": [{"token": BAD}]}, **FIELDS)
    return Raw(200, response(body, [ITEM, message(ANSWER)]))


@pytest.mark.parametrize("flags", [[], ["--stream-check", "sentence"], ["--show-draft"]])
def test_clients_get_reasoning_only_if_the_operator_shows_drafts(server, flags):
    server.script = thinker
    with serving(*server.flags, *flags) as client:
        routes = {"messages": client.chat.completions, "input": client.responses}
        for (key, route), stream in product(routes.items(), (False, True)):
            raw = route.with_raw_response.create(model="m", stream=stream, **{key: ASK})
            sent = raw.http_response.read().decode()
            assert (BAD in sent) == ("--show-draft" in flags)
            assert all(part in sent for part in ("passed", "them", "sealed"))
