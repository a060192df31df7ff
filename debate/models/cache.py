"""No finished call is paid for twice."""

import time
from typing import Protocol
from weakref import WeakValueDictionary

import anyio

from debate.models.contract import Model, Reply, Request
from debate.models.endpoint import Endpoint
from debate.records import Record, digest


class Call(Record):
    key: str
    model: str
    request: Request
    reply: Reply
    seconds: float


class CallStore(Protocol):
    def find_reply(self, key: str) -> Reply | None: ...

    def add_call(self, call: Call) -> None: ...


class MemoryStore:
    def __init__(self) -> None:
        self._replies: dict[str, Reply] = {}

    def find_reply(self, key: str) -> Reply | None:
        return self._replies.get(key)

    def add_call(self, call: Call) -> None:
        self._replies[call.key] = call.reply


class Cached:
    def __init__(self, model: Model, endpoint: Endpoint, store: CallStore) -> None:
        self._model = model
        self._endpoint = endpoint
        self._store = store
        self._in_flight: WeakValueDictionary[str, anyio.Lock] = WeakValueDictionary()

    async def complete(self, request: Request) -> Reply:
        # Defaults stay out, so that a field added in a later release leaves old keys valid.
        parameters = request.model_dump(exclude_defaults=True)
        key = digest(self._endpoint.name, self._endpoint.url, parameters)
        # An equal call waits here and then finds the reply, or takes over if the first failed.
        async with self._in_flight.setdefault(key, anyio.Lock()):
            if (reply := self._store.find_reply(key)) is not None:
                return reply
            start = time.monotonic()
            reply = await self._model.complete(request)
            seconds = time.monotonic() - start
            self._store.add_call(
                Call(
                    key=key,
                    model=self._endpoint.name,
                    request=request,
                    reply=reply,
                    seconds=seconds,
                )
            )
            return reply
