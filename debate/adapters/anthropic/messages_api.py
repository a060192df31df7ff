"""The format of Anthropic's Messages API, whole and as a stream."""

from collections.abc import Hashable, Iterator, Sequence

from debate.adapters.anthropic import message_events as events
from debate.adapters.common.api_format import Api, History
from debate.adapters.common.chat_translation import through_chat
from debate.adapters.common.upstream import Send, Upstream
from debate.core.drafts.draft import Draft
from debate.formats import anthropic_format
from debate.formats.structure import Demands
from debate.guard.shown_review import KEY
from debate.models import chats
from debate.models.anthropic_messages import CACHE_COUNTS, THOUGHTS, blocks_of
from debate.models.chats import Json
from debate.models.contract import Reply

_STOP_REASONS = {"stop": "end_turn", "length": "max_tokens", "refused": "refusal"}


class Messages(Api):
    """The message carries its review."""

    def route(self, upstream: Upstream) -> Send:
        return upstream.native("anthropic") or through_chat(self, upstream, _from_chat)

    def history(self, owner: Hashable, body: Json) -> History:
        return History(anthropic_format.turns(body))

    def demands(self, body: Json) -> Demands:
        return anthropic_format.demands(body)

    def with_note(self, body: Json, note: str) -> Json:
        return body | {"messages": chats.with_note(body["messages"], note)}

    def caller(self, body: Json) -> tuple[object, object]:
        return (body.get("metadata") or {}).get("user_id"), None

    def obstacle(self, body: Json) -> str:
        if body.get("thread"):
            return "its thread would keep the draft. Send the whole conversation as messages"
        if (body.get("resumption") or {}).get("type") == "enabled":
            return "the server would go on from the draft. Leave out resumption"
        return ""

    def drafts(self, body: Json, reply: Json) -> list[Draft[Json]]:
        return [anthropic_format.draft(body, reply)]

    def with_text(self, answer: Json, reply: Reply) -> Json:
        content = [{"type": "text", "text": reply.text}] if reply.text else []
        ended = {"stop_reason": _STOP_REASONS[reply.finish], "stop_sequence": None}
        rest = {k: v for k, v in answer.items() if k not in ("incomplete_content", "stop_details")}
        return rest | ended | {"content": content}

    def without_reasoning(self, answer: Json) -> Json:
        """The signature stays, as with the display `omitted`. From it the server has the words."""
        return answer | {"content": [_emptied(block) for block in blocks_of(answer)]}

    def reviewed(
        self, reply: Json, answers: Sequence[tuple[Json, Json]], read: int, written: int
    ) -> Json:
        [(message, review)] = answers
        usage = reply.get("usage") or {}
        cached = sum(usage.get(key) or 0 for key in CACHE_COUNTS)
        totals = {"input_tokens": max(0, read - cached), "output_tokens": written}
        return message | {"usage": usage | totals, KEY: review}

    def without_note(self, reply: Json) -> Json:
        """Thinking is signed for the words before it, and the caller's next request has no note."""
        return reply | {"content": [b for b in blocks_of(reply) if b.get("type") not in THOUGHTS]}

    def origin(self, reply: Json) -> tuple[object, object]:
        return super().origin(reply.get("message") or reply)

    def text_of(self, event: Json) -> str:
        return events.text_of(event)

    def calls_tool(self, event: Json) -> bool:
        opens_with_blocks = bool(blocks_of(event.get("message") or {}))
        return opens_with_blocks or (event.get("content_block") or {}).get("type") == "tool_use"

    def is_last(self, event: Json) -> bool:
        return event.get("type") in ("message_delta", "message_stop")

    def passed_on(
        self, request: Json, final: Json, sent: Sequence[Json], waiting: Sequence[Json]
    ) -> Iterator[Json]:
        end = {"usage": final["usage"], KEY: final[KEY]}
        return (event | end if event.get("type") == "message_delta" else event for event in waiting)

    def made_up(self, request: Json, final: Json, sent: Sequence[Json]) -> Iterator[Json]:
        return events.leading_to(final, sent)

    def event_without_reasoning(self, event: Json) -> list[Json]:
        if "content_block" in event:
            return [event | {"content_block": _emptied(event["content_block"])}]
        return [] if "thinking" in (event.get("delta") or {}) else [event]


def _emptied(block: Json) -> Json:
    return block | {"thinking": ""} if block.get("type") == "thinking" else block


def _from_chat(completion: Json) -> Json:
    reply = chats.reply_of(completion)
    calls = [
        {"type": "tool_use", "id": call_id, "name": name, "input": arguments}
        for call_id, name, arguments in chats.calls_of(completion)
    ]
    return {
        "id": completion.get("id"),
        "type": "message",
        "role": "assistant",
        "model": completion["model"],
        "content": [{"type": "text", "text": reply.text}] * bool(reply.text) + calls,
        "stop_reason": "tool_use" if calls else _STOP_REASONS[reply.finish],
        "stop_sequence": None,
        "usage": {"input_tokens": reply.prompt_tokens, "output_tokens": reply.completion_tokens},
    }
