"""The format of OpenAI's Responses API, whole and as a stream."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

from debate.core.draft import Draft
from debate.integrations import places
from debate.integrations import response_events as events
from debate.integrations.guard import KEY
from debate.integrations.responses_over_chat import as_chat_tool, input_items
from debate.integrations.structure import Demands, demands_of, draft_of
from debate.integrations.upstream import NOTE, Send, Upstream
from debate.models import chats, faults
from debate.models.chats import Json
from debate.models.contract import Reply
from debate.models.openai_wire import RESPONSE_ENDS

# The server runs these itself, and they change nothing, so a debater may use them again.
_LOOKUPS = ("web_search_call", "file_search_call", "code_interpreter_call", "tool_search_call")
_RUN_BY_SERVER = ("mcp_call", "image_generation_call", *_LOOKUPS)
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

    def demands(self, body: Json) -> Demands:
        tools = [as_chat_tool(tool) for tool in body.get("tools") or ()]
        schema = chats.schema_of((body.get("text") or {}).get("format"))
        return demands_of(schema, tools, body.get("tool_choice"))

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
        output = list(enumerate(reply.get("output") or ()))
        texts = [
            place
            for index, item in output
            if item.get("type") == "message"
            for place in places.in_content(item.get("content"), "output", index, "content")
        ]
        calls = [
            (item.get("name") or item["type"], ("output", index, *_path_of_arguments(item)))
            for index, item in output
            if _is_call(item)
        ]
        draft = draft_of(reply, read, reply, texts, calls, self.demands(body), _with_output_text)
        return [replace(draft, has_acted=any(item.get("type") == "mcp_call" for _, item in output))]

    def with_text(self, answer: Json, reply: Reply) -> Json:
        """The draft's reasoning and calls stay behind."""
        output = [events.message(events.text_part(reply.text))] if reply.text else []
        rest = {key: value for key, value in answer.items() if key != "output_text"}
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
        return _is_call(event.get("item") or {}) or "refusal" in (event.get("part") or {})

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


def _is_call(item: Json) -> bool:
    """Whether the caller is asked to run a tool, or to approve one."""
    kind = str(item.get("type"))
    return kind.endswith(("_call", "_request")) and kind not in _RUN_BY_SERVER


def _path_of_arguments(call: Json) -> places.Path:
    if "operation" in call:
        return "operation", "diff"
    return ("input",) if "input" in call else ("arguments",)


def _with_output_text(response: Json) -> Json:
    """Some servers repeat the text in this field."""
    repeats = "output_text" in response
    return response | {"output_text": events.text_in(response)} if repeats else response
