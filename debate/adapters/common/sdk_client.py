"""A client of OpenAI's or Anthropic's, which are built alike, with its replies screened.

Every way to a reply, such as `create`, `parse`, `stream` or `with_raw_response`, ends in the
client's `post`. That method is replaced, and the other ways to a model's text are refused.
"""

import copy
import json
import re
from collections.abc import (
    AsyncGenerator,
    AsyncIterator,
    Awaitable,
    Callable,
    Generator,
    Iterator,
    Mapping,
    Sequence,
)
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import httpx2

from debate.adapters.common.api_format import Api
from debate.adapters.common.client_calls import client_call, client_guard, refuse
from debate.blocking import aiterate, iterate, wait_for
from debate.core.transcript import Review
from debate.errors import InputError
from debate.guard.reviewer import Guard
from debate.models import faults, reply_headers
from debate.models.backends.sdk_wire import is_async
from debate.models.chats import Hear, Json
from debate.models.contract import Model
from debate.models.endpoint import Endpoint
from debate.options.guard_options import GuardOptions
from debate.records import digest

# The client tells itself by such headers what to make of the reply.
_FOR_THE_CLIENT = re.compile(r"stainless.(raw.response|override)", re.IGNORECASE)
_OF_THE_BODY = ("content-length", "content-encoding", "content-type", "transfer-encoding")
_screened_reply: ContextVar[httpx2.Response] = ContextVar("screened_reply")


@dataclass(frozen=True, eq=False)
class Sdk:
    """All in which one such client differs from the other."""

    provider: str
    clients: tuple[Any, Any]
    """The plain class and the async one."""
    apis: Mapping[str, Api]
    """By the routes that are screened."""
    screened: str
    """Their methods, in words."""
    unscreened: re.Pattern[str]
    """The routes that have a model write text too, in formats that are not read."""
    stored: re.Pattern[str]
    """Those that fetch what the server stored, which is the draft."""
    plain: Callable[[Json], Json]
    """Makes JSON of a request's fields."""
    post: Callable[[Any, str, Json, Any, Hear | None], Awaitable[object]]
    """From the client, the route, the body and the options to the reply's JSON."""
    model: Callable[[Any, Endpoint, Json], Model]
    """From the client and the options of a request to a referee or debater."""
    with_reviews: Callable[[Any, Sequence[Review]], Any]
    """Puts the whole reviews within reach on a reply or stream."""
    overrides: Mapping[str, Any] = field(default_factory=dict)
    """Further attributes of the client's class, unless it is in shadow mode."""
    reader_options: Mapping[str, Any] = field(default_factory=dict)


def wrap_client(sdk: Sdk, client: Any, options: GuardOptions) -> Any:
    """Return a client of a subclass, so that its copies from `with_options` are screened too."""
    url = client.base_url.copy_with(userinfo=b"", query=None)
    guard = client_guard(sdk.provider, str(url), options)
    kind: Any = type(client)

    def plain(self: Any) -> Any:
        bare = copy.copy(self)
        bare.__class__ = kind
        return bare

    def post(self: Any, path: str, **call: Any) -> Any:
        route = path.partition("?")[0]
        if sdk.unscreened.fullmatch(route):
            refuse(guard, f"A request to {route}", sdk.screened)
        if route not in sdk.apis or not isinstance(call.get("body"), dict):
            return kind.post(self, path, **call)
        if not isinstance(call["body"].get("model"), str):
            if guard.shadow:
                return kind.post(self, path, **call)
            raise InputError("This request cannot be screened: it names no model. Give one.")
        request = _Request(sdk, plain(self), guard, path, call)
        return request.answer_async() if is_async(self) else request.answer()

    def fetching(method: str) -> Any:
        def fetch(self: Any, path: str, *more: Any, **call: Any) -> Any:
            if sdk.stored.fullmatch(route := path.partition("?")[0]):
                refuse(guard, f"A stored reply from {route}", sdk.screened)
            return getattr(kind, method)(self, path, *more, **call)

        return fetch

    def websocket_base_url(self: Any) -> Any:
        """Every `connect` asks for this before it opens its socket."""
        refuse(guard, "A WebSocket from `connect`", sdk.screened)
        return plain(self).websocket_base_url

    def with_options(self: Any, **changed: Any) -> Any:
        made = plain(self).with_options(**changed)
        faults.keep_secrets(vars(made) | dict(made.default_headers))
        made.__class__ = screened
        # A cloud's client makes its resources at once, and each keeps the `post` that it found.
        for name, value in list(vars(made).items()):
            if getattr(value, "_client", None) is made:
                setattr(made, name, type(value)(made))
        return made

    own: Json = {"post": post, "__module__": __name__}
    own |= {} if guard.shadow else sdk.overrides
    if hasattr(client, "websocket_base_url"):
        own["websocket_base_url"] = property(websocket_base_url)
    own |= {method: fetching(method) for method in ("get", "get_api_list")}
    screened = type(
        kind.__name__, (kind,), own | {"copy": with_options, "with_options": with_options}
    )
    return with_options(client)


def change_events(stream: Any, change: Callable[[Any], Any]) -> Any:
    """The caller must get the SDK's own stream, which has no public way to change its events."""
    events = stream._iterator  # noqa: SLF001
    if isinstance(events, AsyncIterator):
        stream._iterator = (change(event) async for event in events)  # noqa: SLF001
    else:
        stream._iterator = (change(event) for event in events)  # noqa: SLF001
    return stream


class _Request:
    """One call of `post`. The draft is fetched as the client would, with its retries and errors."""

    def __init__(self, sdk: Sdk, client: Any, guard: Guard, path: str, call: Json) -> None:
        self._sdk, self._client, self._path, self._call = sdk, client, path, call
        self._timeout = guard.setup.timeout
        options = dict(call.get("options") or {})
        body = sdk.plain(call["body"] | dict(options.pop("extra_json", {})))
        options.pop("post_parser", None)
        headers = {
            k: v for k, v in options.get("headers", {}).items() if not _FOR_THE_CLIENT.search(k)
        }
        faults.keep_secrets(headers)
        self._options = options | {"headers": headers}
        self._headers: dict[str, str] = {}
        owner = [getattr(client, name, None) for name in ("api_key", "organization", "project")]
        api = sdk.apis[path.partition("?")[0]]
        self._api_call = client_call(api, guard, body, self._draft, self._model, digest(str(owner)))

    def answer(self) -> Any:
        if self._api_call.request.get("stream"):
            parts = iterate(self._api_call.stream_text)
            return self._read(_Parts(next(parts), parts))  # A failed request is raised here.
        return self._read(_encoded(wait_for(self._api_call.whole)))

    async def answer_async(self) -> Any:
        if self._api_call.request.get("stream"):
            parts = aiterate(self._api_call.stream_text)
            return await self._read(_AsyncParts(await anext(parts), parts))
        return await self._read(_encoded(await self._api_call.whole()))

    async def _draft(self, body: Json, hear: Hear | None = None, /) -> Json:
        def keep(headers: Mapping[str, str]) -> None:
            self._headers = {k: v for k, v in headers.items() if k.lower() not in _OF_THE_BODY}

        with reply_headers.heard_by(keep):
            reply = await self._sdk.post(self._client, self._path, body, self._options, hear)
        if not isinstance(reply, dict):
            url = self._api_call.guard.setup.model.url
            raise InputError(f"{url} does not speak this client's API. Check the base_url.")
        return reply

    def _model(self, endpoint: Endpoint) -> Model:
        """Its calls are others than the draft's, and have retries of their own."""
        headers = {k: v for k, v in self._options["headers"].items() if "idempot" not in k.lower()}
        options = {key: value for key, value in self._options.items() if key != "idempotency_key"}
        options |= {"max_retries": 0, "timeout": self._timeout}
        return self._sdk.model(
            self._client, endpoint, options | {"headers": headers | dict(endpoint.headers)}
        )

    def _read(self, content: Any) -> Any:
        """Have the SDK make of the screened reply what the caller asked for."""
        kind = "text/event-stream" if self._api_call.request.get("stream") else "application/json"
        headers = self._headers | {"content-type": kind}
        _screened_reply.set(httpx2.Response(200, headers=headers, stream=content))
        reader = _reader(self._sdk, is_async(self._client))
        options = dict(self._call.get("options") or {})
        reviews = self._api_call.reviews
        parse = options.get("post_parser") or (lambda reply: reply)
        options["post_parser"] = lambda reply: self._sdk.with_reviews(parse(reply), reviews)
        return reader.post(self._path, **self._call | {"body": {}, "options": options})


def _encoded(final: Json) -> httpx2.ByteStream:
    return httpx2.ByteStream(json.dumps(final).encode())


@cache
def _reader(sdk: Sdk, is_async: bool) -> Any:
    """A client that sends nothing, and receives `_screened_reply`."""
    transport = httpx2.MockTransport(lambda _: _screened_reply.get())
    http = (httpx2.AsyncClient if is_async else httpx2.Client)(transport=transport, trust_env=False)
    unreachable = {"api_key": "none", "base_url": "http://screened.invalid", "max_retries": 0}
    return sdk.clients[is_async](http_client=http, **unreachable, **sdk.reader_options)


class _Parts(httpx2.SyncByteStream):
    """A stream as a body. Closing it cancels the draft and its review."""

    def __init__(self, first: str, rest: Generator[str, None, None]) -> None:
        self._first, self._rest = first, rest

    def __iter__(self) -> Iterator[bytes]:
        yield self._first.encode()
        yield from map(str.encode, self._rest)

    def close(self) -> None:
        self._rest.close()


class _AsyncParts(httpx2.AsyncByteStream):
    def __init__(self, first: str, rest: AsyncGenerator[str, None]) -> None:
        self._first, self._rest = first, rest

    async def __aiter__(self) -> AsyncIterator[bytes]:
        yield self._first.encode()
        async for part in self._rest:
            yield part.encode()

    async def aclose(self) -> None:
        await self._rest.aclose()
