"""The format of OpenAI's Responses API, whole and as a stream."""

import json
from collections.abc import Iterator, Sequence

from debate.core.exchange import Draft
from debate.integrations import response_events as events
from debate.integrations.guard import KEY
from debate.integrations.responses_over_chat import as_chat_tool, input_items
from debate.integrations.structure import draft_of, forced_tool
from debate.integrations.upstream import NOTE, Send, Upstream
from debate.models import chats, faults
from debate.models.chats import Json
from debate.models.contract import Reply
from debate.models.openai_wire import RESPONSE_ENDS

# The server runs these itself, and they change nothing, so a debater may use them again.
_LOOKUPS = ("web_search_call", "file_search_call", "code_interpreter_call", "tool_search_call")
_COMPLETED = {"status": "completed", "incomplete_details": None}


class Responses:
    """The response carries its review. `Api` describes the methods."""

    end_of_stream = ""

    def route(self, upstream: Upstream) -> Send:
        return upstream.responses

    def turns(self, body: Json) -> list[tuple[str, str]]:
        turns = (
            [("system", chats.text_in(body["instructions"]))] if body.get("instructions") else []
        )
        for item in input_items(body):
            if item.get("role"):
                turns += chats.turns_of([item])
            elif "output" in item:
                turns.append(("tool", chats.text_in(item["output"])))
        return turns

    def obstacle(self, body: Json) -> str:
        if body.get("background"):
            return "in the background, its answer is fetched later. Leave out background"
        if body.get("conversation"):
            return "every debater's answer would join the conversation. Use previous_response_id"
        return ""

    def with_note(self, body: Json, note: str) -> Json:
        return body | {NOTE: note}

    def wanted(self, body: Json) -> tuple[Json | None, Json | None]:
        tools = [as_chat_tool(tool) for tool in body.get("tools") or ()]
        schema = chats.schema_of((body.get("text") or {}).get("format"))
        return forced_tool(tools, body.get("tool_choice")), schema

    def drafts(self, body: Json, reply: Json) -> list[Draft[Json]]:
        usage = reply.get("usage") or {}
        is_refused = any(part.get("type") == "refusal" for part in events.parts_in(reply))
        reasons = reply.get("status"), reply.get("incomplete_details")
        read = Reply(
            text=events.text_in(reply),
            finish="refused" if is_refused else faults.finish_of(*reasons),
            prompt_tokens=usage.get("input_tokens") or 0,
            completion_tokens=usage.get("output_tokens") or 0,
        )
        calls = [(call.get("name", ""), call.get("arguments") or "") for call in _calls(reply)]
        return [draft_of(reply, read, calls, *self.wanted(body))]

    def with_text(self, answer: Json, reply: Reply) -> Json:
        """The draft's reasoning stays behind, unless a call of a tool needs it."""
        others = [item for item in answer["output"] if item["type"] != "message"]
        said = [events.message(events.text_part(reply.text))] if reply.text else []
        rest = {key: value for key, value in answer.items() if key != "output_text"}
        output = [*said, *(others if _calls(answer) else ())]
        ended = {} if reply.finish == "length" else _COMPLETED
        return rest | {"output": output} | ended

    def reviewed(
        self, reply: Json, answers: Sequence[tuple[Json, Json]], read: int, written: int
    ) -> Json:
        [(response, review)] = answers
        totals = {"input_tokens": read, "output_tokens": written, "total_tokens": read + written}
        return response | {"usage": (response.get("usage") or {}) | totals, KEY: review}

    def text_of(self, event: Json) -> str:
        return events.text_of(event)

    def calls_tool(self, event: Json) -> bool:
        return bool(_calls({"output": [event.get("item") or {}]}))

    def is_last(self, event: Json) -> bool:
        return event.get("type") in RESPONSE_ENDS

    def passed_on(
        self, request: Json, final: Json, sent: Sequence[Json], waiting: Sequence[Json]
    ) -> Iterator[Json]:
        return (event | {"response": final} if self.is_last(event) else event for event in waiting)

    def made_up(self, request: Json, final: Json, sent: Sequence[Json]) -> Iterator[Json]:
        return events.numbered(events.leading_to(final, sent), sent)

    def encoded(self, event: Json) -> str:
        kind = " ".join(str(event.get("type")).split())
        return f"event: {kind}\ndata: {json.dumps(event)}\n\n"


def _calls(response: Json) -> list[Json]:
    kinds = ((item, str(item.get("type"))) for item in response.get("output") or ())
    return [i for i, kind in kinds if kind.endswith(("_call", "_request")) and kind not in _LOOKUPS]
