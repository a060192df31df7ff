"""No call that gave a finished, readable reply is paid for twice."""

import time
from typing import Protocol
from weakref import WeakValueDictionary

import anyio

from debate.models.contract import Model, Reply, Request
from debate.models.endpoint import Endpoint
from debate.models.thoughts import visible
from debate.records import Record, digest


class Call(Record):
    key: str
    model: str
    request: Request
    reply: Reply
    seconds: float


class CallStore(Protocol):
    def find_reply(self, key: str) -> Reply | None: ...

    def seconds_of(self, key: str) -> float: ...

    def add_call(self, call: Call) -> None: ...


class MemoryStore:
    """That of a dry run, which stores nothing."""

    def __init__(self) -> None:
        self._calls: dict[str, Call] = {}

    def find_reply(self, key: str) -> Reply | None:
        return self._calls[key].reply if key in self._calls else None

    def seconds_of(self, key: str) -> float:
        return self._calls[key].seconds

    def add_call(self, call: Call) -> None:
        self._calls[call.key] = call


def _is_good(request: Request, reply: Reply) -> bool:
    """A refusal is final. A reply that is cut off, empty or unreadable may go better next time."""
    if reply.finish != "stop":
        return reply.finish == "refused"
    return request.is_readable(reply) if request.is_readable else bool(visible(reply.text))


class Cached:
    """Every reply is stored, as the record of what was paid for. Only a good one is used again."""

    def __init__(self, model: Model, endpoint: Endpoint, store: CallStore) -> None:
        self._model = model
        self._endpoint = endpoint
        self._store = store
        self._in_flight: WeakValueDictionary[str, anyio.Lock] = WeakValueDictionary()
        # Equal calls of one command still share a bad reply, so that its results stay paired.
        self._fresh_but_bad: set[str] = set()

    async def complete(self, request: Request) -> Reply:
        # Defaults stay out, so that a field added in a later release leaves old keys valid.
        parameters = request.model_dump(exclude_defaults=True)
        own = [self._endpoint.params] if self._endpoint.params else []
        key = digest(self._endpoint.name, self._endpoint.url, parameters, *own)
        asked = time.monotonic()
        # An equal call waits here and then finds the reply, or takes over if the first failed.
        async with self._in_flight.setdefault(key, anyio.Lock()):
            reply = self._store.find_reply(key)
            if reply is not None and (key in self._fresh_but_bad or _is_good(request, reply)):
                waited = time.monotonic() - asked
                request.seconds_saved = max(0, self._store.seconds_of(key) - waited)
                return reply
            start = time.monotonic()
            reply = await self._model.complete(request)
            seconds = time.monotonic() - start
            if not _is_good(request, reply):
                self._fresh_but_bad.add(key)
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
