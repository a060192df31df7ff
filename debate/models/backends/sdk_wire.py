"""JSON through OpenAI's or Anthropic's client, which are built alike: plain or async."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import anyio
import httpx2

from debate.blocking import each_in_thread, in_thread
from debate.models import reply_headers
from debate.models.chats import Hear, Json
from debate.models.turnstile import wait_for_turn


class Streamed(NamedTuple):
    events: list[Json]
    request: httpx2.Request


def is_async(client: Any) -> bool:
    return inspect.iscoroutinefunction(client.request)


async def post(
    sdk: Any, client: Any, path: str, body: Json, options: Any, hear: Hear | None = None
) -> object:
    """Return the reply's JSON, or with `hear` what was `Streamed`. `sdk` is the client's package.

    The client's `create` would re-check our plain dict, and make an object of every
    log-probability. That takes more CPU than the rest of the call.
    """
    is_blocking = not is_async(client)

    async def call(method: Callable[[], Any]) -> Any:
        return await (in_thread(method) if is_blocking else method())

    send: Any = partial(client.post, path, options=options)
    if hear is None:
        response = await call(partial(send, body=body, cast_to=httpx2.Response))
        reply_headers.tell(response.headers)
        return _decoded(response)

    events: list[Json] = []

    def take(event: object) -> None:
        if isinstance(event, dict):
            events.append(event)
            hear(event)

    kind = sdk.Stream[object] if is_blocking else sdk.AsyncStream[object]
    streamed = {"body": body | {"stream": True}, "stream": True, "stream_cls": kind}
    stream = await call(partial(send, cast_to=object, **streamed))
    response = stream.response
    reply_headers.tell(response.headers)
    try:
        if "application/json" in response.headers.get("content-type", ""):  # It does not stream.
            await call(response.read if is_blocking else response.aread)
            return _decoded(response)
        if is_blocking:
            await each_in_thread(iter(stream), take)
        else:
            async for event in stream:
                take(event)
                await wait_for_turn()
    finally:
        with anyio.CancelScope(shield=True):
            await call(stream.close)
    return Streamed(events, response.request)


def _decoded(response: httpx2.Response) -> object:
    """Broken JSON may be sent again. A page that never claimed to be JSON is a wrong address."""
    try:
        return response.json()
    except ValueError:
        if "json" in response.headers.get("content-type", ""):
            raise
        return None
