"""The calls that write a caller's draft and new answers, with the caller's own parameters."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import replace

from debate.core.masking import Mask, in_texts
from debate.core.setup import Setup
from debate.models import chats
from debate.models.chats import Json
from debate.models.endpoint import connect
from debate.models.traffic import Retries, Traffic

Upstream = Callable[[Json], Awaitable[Json]]


@asynccontextmanager
async def open_upstream(setup: Setup, traffic: Traffic) -> AsyncIterator[Upstream]:
    retries = Retries(setup.retries)
    async with connect(setup.own.given_to(setup.model), setup.timeout) as model:

        async def send(body: Json) -> Json:
            if isinstance(body.get("stop"), str):
                body = body | {"stop": [body["stop"]]}

            async def attempt() -> Json:
                async with traffic.lane():
                    return await chats.relay(model, body)

            completion = await retries.of(attempt)
            return completion | {"model": completion.get("model") or served_name(setup)}

        yield send


@asynccontextmanager
async def open_debaters(setup: Setup, traffic: Traffic) -> AsyncIterator[Upstream | None]:
    """The same for the debaters' model, or None if they have none of their own."""
    if setup.debater is None:
        yield None
        return
    async with open_upstream(replace(setup, model=setup.debater), traffic) as send:
        yield send


def masking(send: Upstream) -> Upstream:
    """`send` with names and marks hidden from the model. The referee reads them restored."""

    async def masked(body: Json) -> Json:
        mask = Mask()
        completion = await send(body | {"messages": in_texts(mask.hide, body["messages"])})
        return completion | {"choices": in_texts(mask.restore, completion["choices"])}

    return masked


def served_name(setup: Setup) -> str:
    return setup.model.name.partition(":")[2]
