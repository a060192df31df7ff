"""The format of OpenAI's Responses API, whole and as a stream."""

from collections.abc import Awaitable, Hashable, Iterator, Sequence
from functools import partial

from debate.adapters.common.api_format import Api, History
from debate.adapters.common.upstream import Send, Upstream
from debate.adapters.openai import response_events as events
from debate.adapters.openai.responses_over_chat import respond_by_chat
from debate.adapters.openai.turn_memory import PREVIOUS, TurnMemory
from debate.core.drafts.draft import Draft
from debate.errors import DebateError
from debate.formats import response_format
from debate.formats.reasoning import without_thought_parts
from debate.formats.response_format import input_items, is_call
from debate.formats.structure import Demands
from debate.formats.turns import turns_of
from debate.guard.shown_review import KEY
from debate.models import chats, faults
from debate.models.backends.openai_wire import RESPONSE_ENDS
from debate.models.chats import THOUGHT_PARTS, Hear, Json
from debate.models.contract import Reply

_replaced, _seen = TurnMemory(), TurnMemory()
_NOTE = "fairdebate_note"
"""In a request, a persona's note. Where it goes depends on the server."""
_NO_SUCH_ROUTE = (404, 405)
_COMPLETED = {"status": "completed", "incomplete_details": None}


class Responses(Api):
    """The response carries its review."""

    previous_key = PREVIOUS

    def route(self, upstream: Upstream) -> Send:
        return partial(_respond, upstream)

    def history(self, owner: Hashable, body: Json) -> History:
        system = [{"role": "system", "content": body.get("instructions")}]
        opening = turns_of(system) if body.get("instructions") else []
        earlier, lacks_start = _seen.history(owner, body)
        return History(opening + earlier + turns_of(input_items(body)), lacks_start)

    def add_to_history(self, owner: Hashable, body: Json, reply: Json, final: Json) -> None:
        """As on the server, `instructions` hold for their own request alone."""
        turns = turns_of([*input_items(body), *(final.get("output") or ())])
        _seen.remember(owner, (reply.get("id"), final.get("id")), body, turns)

    def obstacle(self, body: Json) -> str:
        if body.get("background"):
            return "in the background, its answer is fetched later. Leave out background"
        if body.get("conversation"):
            return "every debater's answer would join the conversation. Use previous_response_id"
        return ""

    def with_note(self, body: Json, note: str) -> Json:
        return body | {_NOTE: note}

    def demands(self, body: Json) -> Demands:
        return response_format.demands(body)

    def drafts(self, body: Json, reply: Json) -> list[Draft[Json]]:
        return [response_format.draft(body, reply)]

    def with_text(self, answer: Json, reply: Reply) -> Json:
        """The draft's reasoning and calls stay behind."""
        output = [events.message(events.text_part(reply.text))] if reply.text else []
        rest = {key: value for key, value in answer.items() if key != "output_text"}
        ended = {} if reply.finish == "length" else _COMPLETED
        return rest | {"output": output} | ended

    def without_reasoning(self, answer: Json) -> Json:
        return answer | {"output": without_thought_parts(answer["output"])}

    def event_without_reasoning(self, event: Json) -> list[Json]:
        is_thought = (event.get("part") or {}).get("type") in THOUGHT_PARTS
        if is_thought or str(event.get("type")).startswith("response.reasoning"):
            return []
        if "item" in event:
            return [event | {"item": item} for item in without_thought_parts([event["item"]])]
        if (event.get("response") or {}).get("output"):
            return [event | {"response": self.without_reasoning(event["response"])}]
        return [event]

    def recalled(self, server: str | None, request: Json) -> Json:
        sent, earlier = _replaced.recall(server, request)
        return sent | {"input": earlier + input_items(sent)} if earlier else request

    def remember(self, server: str | None, body: Json, reply: Json, final: Json) -> None:
        said = [given for item in final["output"] for given in _as_input(item)]
        ids = reply.get("id"), final.get("id")
        _replaced.remember(server, ids, body, input_items(body) + said)

    def reviewed(
        self, reply: Json, answers: Sequence[tuple[Json, Json]], read: int, written: int
    ) -> Json:
        [(response, review)] = answers
        totals = {"input_tokens": read, "output_tokens": written, "total_tokens": read + written}
        return response | {"usage": (response.get("usage") or {}) | totals, KEY: review}

    def origin(self, reply: Json) -> tuple[object, object]:
        return super().origin(reply.get("response") or reply)

    def text_of(self, event: Json) -> str:
        return events.text_of(event)

    def calls_tool(self, event: Json) -> bool:
        return is_call(event.get("item") or {}) or "refusal" in (event.get("part") or {})

    def is_last(self, event: Json) -> bool:
        return event.get("type") in RESPONSE_ENDS

    def passed_on(
        self, request: Json, final: Json, sent: Sequence[Json], waiting: Sequence[Json]
    ) -> Iterator[Json]:
        return (event | {"response": final} if self.is_last(event) else event for event in waiting)

    def made_up(self, request: Json, final: Json, sent: Sequence[Json]) -> Iterator[Json]:
        return events.numbered(events.leading_to(final, sent), sent)


async def _respond(upstream: Upstream, body: Json, hear: Hear | None = None, /) -> Json:
    """A model whose server lacks the Responses API is asked through chat."""
    note, body = body.get(_NOTE), {key: value for key, value in body.items() if key != _NOTE}
    if hasattr(upstream.model, "respond"):
        # A note in the user's turn would be stored, and steer the rest of the conversation.
        noted = f"{body.get('instructions') or ''}\n\n{note}".lstrip()
        request = body | {"instructions": noted} if note else body
        try:
            response = await upstream.call(partial(upstream.model.respond, request), hear)
        except DebateError as error:
            has_route = upstream.has_responded or body.get(PREVIOUS)
            if has_route or faults.status_of(error) not in _NO_SUCH_ROUTE:
                raise
        else:
            upstream.has_responded = True
            is_echoed = note and "instructions" in response
            return response | ({"instructions": body.get("instructions")} if is_echoed else {})

    def chat(request: Json, hear: Hear | None) -> Awaitable[Json]:
        turns = chats.with_note(request["messages"], note) if note else request["messages"]
        return upstream.chat(request | {"messages": turns}, hear)

    return await respond_by_chat(chat, body, upstream.name, hear)


def _as_input(item: Json) -> list[Json]:
    """An item of the output as input, without the id by which the server knows the draft's."""
    match item:
        case {"type": "message"}:
            phase = {"phase": item["phase"]} if item.get("phase") else {}
            return [
                {"role": "assistant", "content": turns_of([item | {"role": "assistant"}])[0][1]}
                | phase
            ]
        case {"type": "mcp_approval_request"}:  # Its answer names that id.
            return [item]
        case {"type": "mcp_call", "id": call, "name": name, "arguments": arguments}:
            made = {"type": "function_call", "call_id": call, "name": name, "arguments": arguments}
            result = str(item.get("output") or item.get("error") or "")
            return [made, {"type": "function_call_output", "call_id": call, "output": result}]
    return [{key: value for key, value in item.items() if key != "id"}] if is_call(item) else []
