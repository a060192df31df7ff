"""The format of OpenAI's chat completions, whole and as a stream."""

import json
from collections.abc import Hashable, Iterator, Sequence

from debate.adapters.common.api_format import Api, History
from debate.adapters.common.upstream import Send, Upstream
from debate.core.drafts.draft import Draft
from debate.formats import chat_format
from debate.formats.reasoning import without_thought_fields, without_thought_parts
from debate.formats.structure import Demands
from debate.formats.turns import turns_of
from debate.guard.shown_review import KEY
from debate.models import chats, chunks
from debate.models.chats import Json
from debate.models.contract import Reply

_BESIDE_TEXT = ("tool_calls", "function_call", "refusal", "audio")


class Completions(Api):
    """Each choice is screened on its own, and carries its review."""

    end_of_stream = "data: [DONE]\n\n"

    def route(self, upstream: Upstream) -> Send:
        return upstream.chat

    def history(self, owner: Hashable, body: Json) -> History:
        return History(turns_of(body["messages"]))

    def with_note(self, body: Json, note: str) -> Json:
        single = {key: value for key, value in body.items() if key != "n"}
        return single | {"messages": chats.with_note(body["messages"], note)}

    def demands(self, body: Json) -> Demands:
        return chat_format.demands(body)

    def drafts(self, body: Json, reply: Json) -> list[Draft[Json]]:
        return chat_format.drafts(body, reply)

    def with_text(self, answer: Json, reply: Reply) -> Json:
        return dict(chats.completion(reply)["choices"][0])

    def without_reasoning(self, answer: Json) -> Json:
        return _without_reasoning(answer, "message")

    def event_without_reasoning(self, event: Json) -> list[Json]:
        return [
            event | {"choices": [_without_reasoning(c, "delta") for c in chunks.choices_of(event)]}
        ]

    def reviewed(
        self, reply: Json, answers: Sequence[tuple[Json, Json]], read: int, written: int
    ) -> Json:
        choices = [c | {"index": index, KEY: review} for index, (c, review) in enumerate(answers)]
        usage = (reply.get("usage") or {}) | chats.usage(read, written)
        return reply | {"choices": choices, "usage": usage}

    def text_of(self, event: Json) -> str:
        return chunks.text_of(event)

    def calls_tool(self, event: Json) -> bool:
        deltas = (choice.get("delta") or {} for choice in chunks.choices_of(event))
        return any(delta.get(key) for delta in deltas for key in _BESIDE_TEXT)

    def is_last(self, event: Json) -> bool:
        choices = chunks.choices_of(event)
        return any(c.get("finish_reason") for c in choices) if choices else bool(event.get("usage"))

    def passed_on(
        self, request: Json, final: Json, sent: Sequence[Json], waiting: Sequence[Json]
    ) -> Iterator[Json]:
        for event in waiting:
            if not self.is_last(event):
                yield event
            elif going := [c for c in chunks.choices_of(event) if c.get("delta")]:
                yield chunks.chunk(event, *(choice | {"finish_reason": None} for choice in going))
        yield from _ending(request, final)

    def made_up(self, request: Json, final: Json, sent: Sequence[Json]) -> Iterator[Json]:
        deltas = (c.get("delta") or {} for event in sent for c in chunks.choices_of(event))
        told = {key for delta in deltas for key in delta if delta[key]} - {"content"}
        for choice in final["choices"]:
            index, message = choice["index"], choice["message"]
            rest = {k: v for k, v in message.items() if v is not None and k not in told}
            text = rest.pop("content") if isinstance(rest.get("content"), str) else None
            role = rest.pop("role", "assistant")
            if not sent:
                yield chunks.delta(final, index, role=role, content=text and "")
            for word in chats.words((text or "")[sum(len(self.text_of(e)) for e in sent) :]):
                yield chunks.delta(final, index, content=word)
            if calls := rest.pop("tool_calls", None):
                rest["tool_calls"] = chunks.numbered(calls)
            if rest:
                yield chunks.chunk(final, {"index": index, "finish_reason": None, "delta": rest})
        yield from _ending(request, final)

    def encoded(self, event: Json) -> str:
        return f"data: {json.dumps(event)}\n\n"


def _without_reasoning(choice: Json, key: str) -> Json:
    """`key` is that of the choice's message. Log-probabilities may spell the reasoning too."""
    old = choice.get(key) or {}
    new = without_thought_fields(old)
    if "content" in new:
        new["content"] = without_thought_parts(new["content"])
    if new == old:
        return choice
    return choice | {key: new} | ({"logprobs": None} if choice.get("logprobs") else {})


def _ending(request: Json, final: Json) -> Iterator[Json]:
    for choice in final["choices"]:
        rest = {key: value for key, value in choice.items() if key != "message"}
        yield chunks.chunk(final, {"finish_reason": "stop"} | rest | {"delta": {}})
    if (request.get("stream_options") or {}).get("include_usage"):
        yield chunks.chunk(final, usage=final["usage"])
