"""The calls that write a caller's draft and new answers, with the caller's own parameters."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, Protocol

from debate.core.setup import Setup
from debate.errors import InputError, ItemError, TransientError
from debate.models import chats
from debate.models.backends.native import NativeModel
from debate.models.backends.registry import connect
from debate.models.chats import Hear, Json
from debate.models.contract import Model
from debate.models.endpoint import Endpoint
from debate.models.middleware.traffic import Retries, Traffic, within


class Send(Protocol):
    """From a request's body to the reply. With `hear`, it is streamed if the model can."""

    def __call__(self, body: Json, hear: Hear | None = None, /) -> Awaitable[Json]: ...


class Upstream:
    """One model, behind the route of each format. `patience` is that of `Traffic.lane`."""

    def __init__(
        self,
        model: Model,
        endpoint: Endpoint,
        setup: Setup,
        traffic: Traffic,
        patience: float | None,
    ) -> None:
        self.model: Any = model
        self.name = endpoint.name.partition(":")[2]
        self._endpoint = endpoint
        self._seconds = endpoint.time_allowed(setup.timeout)
        self._retries = Retries(setup.retries, setup.patience)
        self._traffic = traffic
        self._patience = patience
        self.has_responded = False
        """Whether its server is known to have the Responses API."""

    async def chat(self, body: Json, hear: Hear | None = None) -> Json:
        if isinstance(body.get("stop"), str):
            body = body | {"stop": [body["stop"]]}

        def named(reply: Json) -> Json:
            return reply | {"model": reply.get("model") or self.name}

        listener = hear and (lambda chunk: hear(named(chunk)))
        return named(await self.call(partial(chats.relay, self.model, body), listener))

    def native(self, provider: str) -> Send | None:
        """The way to it in that provider's own format, if it is on that provider's client."""
        if self._endpoint.provider != provider or not isinstance(self.model, NativeModel):
            return None
        return lambda body, hear=None: self.call(partial(self.model.forward, body), hear)

    async def embeddings(self, body: Json) -> Json:
        if not hasattr(self.model, "embed"):
            raise InputError(
                f"{self._endpoint.name} has no server to pass embeddings on to. Serve an openai: "
                "or ollama: model, or ask your embeddings' provider directly."
            )
        return await self.call(lambda _: self.model.embed(body), None)

    async def call(self, send: Callable[[Hear | None], Awaitable[Json]], hear: Hear | None) -> Json:
        """Make a call of the model's, in a lane, in time and with retries."""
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
