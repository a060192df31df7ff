"""The calls that write a caller's draft and new answers, with the caller's own parameters."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, Protocol

from debate.adapters.openai.responses_over_chat import respond_by_chat
from debate.core.setup import Setup
from debate.errors import DebateError, InputError, ItemError, TransientError
from debate.models import chats, faults
from debate.models.backends.registry import connect
from debate.models.chats import Hear, Json
from debate.models.contract import Model
from debate.models.endpoint import Endpoint
from debate.models.middleware.traffic import Retries, Traffic, within

NOTE = "fairdebate_note"
"""In a request for a response, a persona's note. Where it goes depends on the server."""
_NO_SUCH_ROUTE = (404, 405)


class Send(Protocol):
    """From a request's body to the reply. With `hear`, it is streamed if the model can."""

    def __call__(self, body: Json, hear: Hear | None = None, /) -> Awaitable[Json]: ...


class Upstream:
    """One model, behind each of OpenAI's routes. `patience` is that of `Traffic.lane`."""

    def __init__(
        self,
        model: Model,
        endpoint: Endpoint,
        setup: Setup,
        traffic: Traffic,
        patience: float | None,
    ) -> None:
        self._model: Any = model
        self._endpoint = endpoint
        self._seconds = endpoint.time_allowed(setup.timeout)
        self._retries = Retries(setup.retries, setup.patience)
        self._traffic = traffic
        self._patience = patience
        self._has_responded = False

    async def chat(self, body: Json, hear: Hear | None = None) -> Json:
        if isinstance(body.get("stop"), str):
            body = body | {"stop": [body["stop"]]}

        def named(reply: Json) -> Json:
            return reply | {"model": reply.get("model") or served_name(self._endpoint)}

        listener = hear and (lambda chunk: hear(named(chunk)))
        return named(await self._call(partial(chats.relay, self._model, body), listener))

    async def responses(self, body: Json, hear: Hear | None = None) -> Json:
        """A model whose server lacks the Responses API is asked through chat."""
        note, body = body.get(NOTE), {key: value for key, value in body.items() if key != NOTE}
        if hasattr(self._model, "respond"):
            # A note in the user's turn would be stored, and steer the rest of the conversation.
            noted = f"{body.get('instructions') or ''}\n\n{note}".lstrip()
            request = body | {"instructions": noted} if note else body
            try:
                response = await self._call(partial(self._model.respond, request), hear)
            except DebateError as error:
                has_route = self._has_responded or body.get("previous_response_id")
                if has_route or faults.status_of(error) not in _NO_SUCH_ROUTE:
                    raise
            else:
                self._has_responded = True
                is_echoed = note and "instructions" in response
                return response | ({"instructions": body.get("instructions")} if is_echoed else {})

        def chat(request: Json, hear: Hear | None) -> Awaitable[Json]:
            turns = chats.with_note(request["messages"], note) if note else request["messages"]
            return self.chat(request | {"messages": turns}, hear)

        return await respond_by_chat(chat, body, served_name(self._endpoint), hear)

    async def embeddings(self, body: Json) -> Json:
        if not hasattr(self._model, "embed"):
            raise InputError(
                f"{self._endpoint.name} has no server to pass embeddings on to. Serve an openai: "
                "or ollama: model, or ask your embeddings' provider directly."
            )
        return await self._call(lambda _: self._model.embed(body), None)

    async def _call(
        self, send: Callable[[Hear | None], Awaitable[Json]], hear: Hear | None
    ) -> Json:
        has_begun = False

        def listen(event: Json) -> None:
            nonlocal has_begun
            has_begun = True
            if hear:
                hear(event)

        async def attempt() -> Json:
            try:
                async with self._traffic.lane(self._patience):
                    call = partial(send, hear and listen)
                    return await within(self._seconds, self._endpoint.name, call)
            except TransientError as error:
                if has_begun:  # A second try would not go on from where this one broke off.
                    raise ItemError(str(error)) from error
                raise

        return await self._retries.of(attempt)


@asynccontextmanager
async def open_upstream(
    setup: Setup, endpoint: Endpoint, traffic: Traffic | None = None, patience: float | None = None
) -> AsyncIterator[Upstream]:
    async with connect(setup.own.given_to(endpoint), setup.timeout) as model:
        yield Upstream(model, endpoint, setup, traffic or setup.traffic(), patience)


def served_name(endpoint: Endpoint) -> str:
    return endpoint.name.partition(":")[2]
