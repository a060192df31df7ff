"""A reply on the gateway's route for Anthropic's API, which is read and mended whole.

The gateway's own translator skips what a stream's opening events hold, and leaves blank texts
that the server rejects in the next request.
"""

import json
from collections.abc import Sequence
from typing import Any

from openai._streaming import SSEDecoder  # noqa: PLC2701  (no public one takes bytes)

from debate.adapters.anthropic.messages_api import Messages
from debate.errors import MalformedReplyError
from debate.guard.shown_review import KEY
from debate.models.anthropic_messages import assembled
from debate.models.chats import Json

_ASKED = ("model", "system", "messages", "tools", "tool_choice", "container")
_SHAPES = ("output_config", "output_format")
_ANSWER = ("content", "incomplete_content", "stop_reason", "stop_sequence", "stop_details")


class GatewayMessage(Messages):
    def reviewed(
        self, reply: Json, answers: Sequence[tuple[Json, Json]], read: int, written: int
    ) -> Json:
        """The id, model and usage stay those by which the gateway bills."""
        [(answer, review)] = answers
        kept = {key: value for key, value in reply.items() if key not in _ANSWER}
        return kept | {key: answer[key] for key in _ANSWER if key in answer} | {KEY: review}


def messages_request(request: Json) -> Json:
    """The conversation and demands of the gateway's request, and none of its keys or headers."""
    return {key: request[key] for key in (*_ASKED, *_SHAPES) if key in request}


def message_behind(inputs: Any, response: Any) -> Json | None:
    """`response`, if it is the message of these inputs. A caller may send a field of that name."""
    match response:
        case {"type": "message", "content": list(blocks)} if all(type(b) is dict for b in blocks):
            whole = json.dumps(blocks, default=str)
            ids = [call.get("id") for call in inputs.get("tool_calls") or ()]
            if all(json.dumps(each) in whole for each in (*inputs.get("texts", ()), *ids)):
                message: Json = response
                return message
    return None


def streamed_message(chunks: Sequence[Any]) -> Json:
    """The chunks are events, or bytes in which an event may be cut in two."""
    if all(isinstance(chunk, dict) for chunk in chunks):
        return assembled(chunks)
    parts = [chunk.encode() if isinstance(chunk, str) else chunk for chunk in chunks]
    try:
        events = SSEDecoder().iter_bytes(iter([b"".join([*parts, b"\n\n"])]))
        return assembled([event.json() for event in events if event.data not in ("", "[DONE]")])
    except (TypeError, ValueError):
        raise MalformedReplyError("An event of the model's stream cannot be read.") from None
