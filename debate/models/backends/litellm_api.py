"""Any model of LiteLLM's, through the `completion` or `acompletion` that a caller has wrapped."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import anyio

from debate.blocking import each_in_thread, in_thread
from debate.models import chats, chunks, reply_headers
from debate.models.backends.native import NativeModel
from debate.models.backends.quirks import Body
from debate.models.chats import Hear, Json
from debate.models.contract import Reply, read_logprobs
from debate.models.endpoint import Endpoint
from debate.models.turnstile import wait_for_turn


def is_async(function: Any) -> bool:
    """A router's `acompletion` may be a plain function that returns the coroutine."""
    return inspect.iscoroutinefunction(function) or function.__name__ == "acompletion"


async def post(
    function: Any, body: Json, hear: Hear | None = None, keep: Callable[[Any], object] = bool
) -> Json:
    """Return the completion's JSON. `keep` is given LiteLLM's own reply or stream."""
    call = partial(function, **body, **({"stream": True} if hear else {}))
    reply = await (call() if is_async(function) else in_thread(call))
    keep(reply)
    listed = (getattr(reply, "_hidden_params", None) or {}).get("additional_headers") or {}
    reply_headers.tell({k.removeprefix("llm_provider-"): v for k, v in listed.items()})
    if hear is None:
        return dict(reply.model_dump())
    events: list[Json] = []
    calls = chunks.CallNumbers()

    def take(chunk: Any) -> None:
        event = calls.renumbered(chunk.model_dump(exclude_none=True))
        is_empty = not any(c.get("finish_reason") or c.get("delta") for c in event["choices"])
        # The usage comes with an empty choice, where OpenAI sends none.
        events.append(event | {"choices": []} if is_empty and event.get("usage") else event)
        hear(events[-1])

    if not is_async(function):
        await each_in_thread(reply, take)
        return chunks.assembled(events)
    try:
        async for chunk in reply:
            take(chunk)
            await wait_for_turn()
    finally:
        with anyio.CancelScope(shield=True):
            await reply.aclose()
    return chunks.assembled(events)


class LiteLLMModel(NativeModel):
    def __init__(self, function: Any, endpoint: Endpoint, connection: Mapping[str, Any]) -> None:
        """`connection` are the arguments that say where and as whom, such as `api_key`."""
        self._function = function
        headers = {**(connection.get("extra_headers") or {}), **endpoint.headers}
        self._connection = {**connection, "num_retries": 0, "max_retries": 0}
        self._connection |= {"extra_headers": headers} if headers else {}
        server = str(connection.get("api_base") or connection.get("base_url"))
        offered = ("temperature", "seed", "logprobs", "max_tokens", "response_format")
        super().__init__(endpoint, server=server, offered=offered)

    async def send(self, body: Body) -> Reply:
        if "logprobs" in body:
            body = body | {"logprobs": True, "top_logprobs": body["logprobs"]}
        completion = await self.forward(body | self._params)
        choice, reply = completion["choices"][0], chats.reply_of(completion)
        details = (completion.get("usage") or {}).get("completion_tokens_details") or {}
        thought = choice["message"].get("reasoning_content") or details.get("reasoning_tokens")
        tokens = read_logprobs((choice.get("logprobs") or {}).get("content"))
        return reply.model_copy(update={"tokens": tokens, "thought": bool(thought)})

    async def post(self, body: Json, hear: Hear | None = None) -> Json:
        return await post(self._function, body | self._connection, hear)
