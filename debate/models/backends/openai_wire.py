"""JSON through the official client, plain or async, whole or as a stream."""

from collections.abc import Callable
from functools import partial
from typing import Any

import anyio
import httpx2
import openai

from debate.blocking import each_in_thread, in_thread
from debate.models import chunks
from debate.models.chats import Hear, Json

Client = openai.OpenAI | openai.AsyncOpenAI
COMPLETIONS, RESPONSES, EMBEDDINGS = "/chat/completions", "/responses", "/embeddings"
RESPONSE_ENDS = ("response.completed", "response.incomplete", "response.failed")


class UnfinishedStreamError(openai.APIError):
    """It has no body, since the last event may hold words that nobody has read."""


async def post(
    client: Client,
    path: str,
    body: Json,
    options: Any,
    hear: Hear | None = None,
    on_headers: Callable[[httpx2.Headers], object] = bool,
) -> object:
    """Return the reply's JSON. With `hear` it is streamed, and then put together.

    The client's `create` would re-check our plain dict, and make an object of every
    log-probability. That takes more CPU than the rest of the call.
    """
    is_blocking = isinstance(client, openai.OpenAI)

    async def call(method: Callable[[], Any]) -> Any:
        return await (in_thread(method) if is_blocking else method())

    send: Any = partial(client.post, path, options=options)
    if hear is None:
        response = await call(partial(send, body=body, cast_to=httpx2.Response))
        on_headers(response.headers)
        return _decoded(response)

    events: list[Json] = []
    calls = chunks.CallNumbers()

    def take(event: object) -> None:
        if isinstance(event, dict):
            events.append(calls.renumbered(event))
            hear(events[-1])

    kind = openai.Stream[object] if is_blocking else openai.AsyncStream[object]
    streamed = {"body": body | {"stream": True}, "stream": True, "stream_cls": kind}
    stream = await call(partial(send, cast_to=object, **streamed))
    response = stream.response
    on_headers(response.headers)
    try:
        if "application/json" in response.headers.get("content-type", ""):  # It does not stream.
            await call(response.read if is_blocking else response.aread)
            return _decoded(response)
        if is_blocking:
            await each_in_thread(iter(stream), take)
        else:
            async for event in stream:
                take(event)
    finally:
        with anyio.CancelScope(shield=True):
            await call(stream.close)
    if not path.startswith(RESPONSES):
        return chunks.assembled(events)
    if ends := [event["response"] for event in events if event.get("type") in RESPONSE_ENDS]:
        return ends[-1]
    said = "The stream ended before the response did."
    if events and events[-1].get("type") == "error":
        raise openai.APIError(said, response.request, body=events[-1])
    raise UnfinishedStreamError(said, response.request, body=None)


def _decoded(response: httpx2.Response) -> object:
    """Broken JSON may be sent again. A page that never claimed to be JSON is a wrong address."""
    try:
        return response.json()
    except ValueError:
        if "json" in response.headers.get("content-type", ""):
            raise
        return None
