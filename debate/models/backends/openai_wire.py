"""OpenAI's routes through the official client, whole or as a stream."""

from typing import Any

import openai

from debate.models import chunks
from debate.models.backends import sdk_wire
from debate.models.chats import Hear, Json

Client = openai.OpenAI | openai.AsyncOpenAI
COMPLETIONS, RESPONSES, EMBEDDINGS = "/chat/completions", "/responses", "/embeddings"
RESPONSE_ENDS = ("response.completed", "response.incomplete", "response.failed")


class UnfinishedStreamError(openai.APIError):
    """It has no body, since the last event may hold words that nobody has read."""


async def post(
    client: Client, path: str, body: Json, options: Any, hear: Hear | None = None
) -> object:
    """Return the reply's JSON. With `hear` it is streamed, and then put together."""
    calls = chunks.CallNumbers()
    listener = hear and (lambda event: hear(calls.renumbered(event)))
    reply = await sdk_wire.post(openai, client, path, body, options, listener)
    if not isinstance(reply, sdk_wire.Streamed):
        return reply
    events, request = reply
    if not path.startswith(RESPONSES):
        return chunks.assembled(events)
    if ends := [event["response"] for event in events if event.get("type") in RESPONSE_ENDS]:
        return ends[-1]
    said = "The stream ended before the response did."
    if events and events[-1].get("type") == "error":
        raise openai.APIError(said, request, body=events[-1])
    raise UnfinishedStreamError(said, request, body=None)
