"""The official OpenAI client, with its chat completions and responses screened.

Every way to them, such as `create`, `parse`, `stream` or `with_raw_response`, ends in the client's
`post`. That method is replaced, and the other ways to a model's text are refused.
"""

import copy
import json
import re
from collections.abc import AsyncGenerator, AsyncIterator, Generator, Iterator
from contextvars import ContextVar
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

import httpx2
import openai

from debate.adapters.openai.api_call import Api, ApiCall
from debate.adapters.openai.client_reviews import with_reviews
from debate.adapters.openai.completions import Completions
from debate.adapters.openai.responses import Responses
from debate.adapters.openai.upstream import open_upstream
from debate.blocking import aiterate, iterate, wait_for
from debate.core.setup import Setup
from debate.errors import InputError
from debate.guard.reviewer import Guard, prepare_guard
from debate.models import faults
from debate.models.backends import openai_wire
from debate.models.backends.openai_api import OpenAIModel
from debate.models.chats import Hear, Json
from debate.models.endpoint import Endpoint
from debate.models.middleware.traffic import within
from debate.options.guard_options import GuardOptions
from debate.records import digest

C = TypeVar("C", bound=openai_wire.Client)
_APIS: dict[str, Api] = {openai_wire.COMPLETIONS: Completions(), openai_wire.RESPONSES: Responses()}
# These have a model write text too, in formats that are not read.
_UNSCREENED = re.compile(
    r"/(?:completions|batches|decisions|realtime/calls|(?:live|chatkit)/sessions"
    r"|chat/completions/[^/]+|threads/(?:[^/]+/)?runs(?:/[^/]+/submit_tool_outputs)?"
    r"|agents/(?:sessions(?:/[^/]+/events)?|automations/[^/]+/invocations))"
)
# What the server stored is the draft.
_STORED = re.compile(r"/(?:responses/[^/]+|chat/completions(?:/[^/]+)?)")
_REQUESTED = "openai:(as requested)"
# The client tells itself by such headers what to make of the reply.
_FOR_THE_CLIENT = re.compile(r"stainless.(raw.response|override)", re.IGNORECASE)
_OF_THE_BODY = ("content-length", "content-encoding", "content-type", "transfer-encoding")
_screened_reply: ContextVar[httpx2.Response] = ContextVar("screened_reply")


def wrap_client(client: C, options: GuardOptions) -> C:
    """Return a client of a subclass, so that its copies from `with_options` are screened too."""
    if options.get("base_url"):
        raise InputError("base_url goes with a model's name. Set it on the client instead.")
    faults.keep_secret(str(client.api_key))
    url = client.base_url.copy_with(userinfo=b"", query=None)
    guard = prepare_guard(options | {"model": _REQUESTED, "base_url": str(url)})
    kind: Any = type(client)

    def plain(self: Any) -> Any:
        bare = copy.copy(self)
        bare.__class__ = kind
        return bare

    def refuse(what: str) -> None:
        if not guard.shadow:
            raise InputError(
                f"{what} cannot be screened. Use chat.completions or responses, or make this call "
                "on the client that you wrapped."
            )

    def post(self: Any, path: str, **call: Any) -> Any:
        route = path.partition("?")[0]
        if _UNSCREENED.fullmatch(route):
            refuse(f"A request to {route}")
        if route not in _APIS or not isinstance(call.get("body"), dict):
            return kind.post(self, path, **call)
        if not isinstance(call["body"].get("model"), str):
            if guard.shadow:
                return kind.post(self, path, **call)
            raise InputError("This request cannot be screened: it names no model. Give one.")
        request = _Request(plain(self), guard, path, call)
        return request.answer() if isinstance(self, openai.OpenAI) else request.answer_async()

    def fetching(method: str) -> Any:
        def fetch(self: Any, path: str, *more: Any, **call: Any) -> Any:
            if _STORED.fullmatch(route := path.partition("?")[0]):
                refuse(f"A stored reply from {route}")
            return getattr(kind, method)(self, path, *more, **call)

        return fetch

    def websocket_base_url(self: Any) -> Any:
        """Every `connect` asks for this before it opens its socket."""
        refuse("A WebSocket from `connect`")
        return plain(self).websocket_base_url

    def with_options(self: Any, **changed: Any) -> Any:
        made = plain(self).with_options(**changed)
        made.__class__ = screened
        return made

    own = {"post": post, "websocket_base_url": property(websocket_base_url), "__module__": __name__}
    own |= {method: fetching(method) for method in ("get", "get_api_list")}
    screened = type(
        kind.__name__, (kind,), own | {"copy": with_options, "with_options": with_options}
    )
    return with_options(client)  # type: ignore[no-any-return]


class _Request:
    """One call of `post`. The draft is fetched as the client would, with its retries and errors."""

    def __init__(self, client: Any, guard: Guard, path: str, call: dict[str, Any]) -> None:
        self._client, self._path, self._call = client, path, call
        options = dict(call.get("options") or {})
        fields = call["body"] | dict(options.pop("extra_json", {}))
        body = {key: value for key, value in fields.items() if not isinstance(value, openai.Omit)}
        options.pop("post_parser", None)
        headers = options.get("headers", {})
        self._options = options | {
            "headers": {k: v for k, v in headers.items() if not _FOR_THE_CLIENT.search(k)}
        }
        self._setup = self._on_client(guard.setup, str(body.get("model")))
        self._headers: dict[str, str] = {}
        self._api_call = ApiCall(
            _APIS[path.partition("?")[0]],
            body,
            self._draft,
            self._again,
            replace(guard, setup=self._setup).for_request(),
            digest(str((client.api_key, client.organization, client.project))),
        )

    def answer(self) -> Any:
        if self._api_call.is_live:
            parts = iterate(self._api_call.live)
            return self._read(_Parts(next(parts), parts))  # A failed request is raised here.
        return self._read(self._encoded(wait_for(self._api_call.whole)))

    async def answer_async(self) -> Any:
        if self._api_call.is_live:
            parts = aiterate(self._api_call.live)
            return await self._read(_AsyncParts(await anext(parts), parts))
        return await self._read(self._encoded(await self._api_call.whole()))

    async def _draft(self, body: Json, hear: Hear | None = None, /) -> Json:
        def keep(headers: httpx2.Headers) -> None:
            self._headers = {k: v for k, v in headers.items() if k.lower() not in _OF_THE_BODY}

        setup = self._setup
        reply = await within(
            setup.timeout,
            setup.model.name,
            lambda: openai_wire.post(self._client, self._path, body, self._options, hear, keep),
        )
        if not isinstance(reply, dict):
            raise InputError(f"{setup.model.url} does not speak OpenAI's API. Check the base_url.")
        return reply

    async def _again(self, body: Json, _hear: Hear | None = None, /) -> Json:
        async with open_upstream(self._setup, self._setup.debater or self._setup.model) as upstream:
            return await self._api_call.api.route(upstream)(body)

    def _on_client(self, setup: Setup, model: str) -> Setup:
        """The setup with the request's model. Models on the client's server go through it."""
        # Those calls are others than the draft's, and have retries of their own.
        headers = {k: v for k, v in self._options["headers"].items() if "idempot" not in k.lower()}
        options = {key: value for key, value in self._options.items() if key != "idempotency_key"}
        options |= {"max_retries": 0, "timeout": setup.timeout}

        def bound(endpoint: Endpoint) -> Endpoint:
            named = (
                replace(endpoint, name=f"openai:{model}")
                if endpoint.name == _REQUESTED
                else endpoint
            )
            if (named.provider, named.url) != ("openai", setup.model.url):
                return named
            own = setup.own.given_to(named)
            sent = options | {"headers": headers | dict(own.headers)}
            source = OpenAIModel(
                self._client, named.bare_name, label=named.name, params=own.params, options=sent
            )
            return replace(named, source=source)

        first, debater = bound(setup.model), setup.debater and bound(setup.debater)
        referee = first if setup.referee is setup.model else bound(setup.referee)
        names = {"model": first.name, "referee_model": referee.name}
        settings = setup.settings.model_copy(
            update=names | {"debater_model": debater and debater.name}
        )
        return replace(setup, settings=settings, model=first, referee=referee, debater=debater)

    def _encoded(self, final: Json) -> httpx2.ByteStream:
        is_stream = self._api_call.request.get("stream")
        text = self._api_call.as_stream(final) if is_stream else json.dumps(final)
        return httpx2.ByteStream(text.encode())

    def _read(self, content: Any) -> Any:
        """Have the SDK make of the screened reply what the caller asked for."""
        kind = "text/event-stream" if self._api_call.request.get("stream") else "application/json"
        headers = self._headers | {"content-type": kind}
        _screened_reply.set(httpx2.Response(200, headers=headers, stream=content))
        reader = _reader(is_async=isinstance(self._client, openai.AsyncOpenAI))
        options = dict(self._call.get("options") or {})
        parse = options.get("post_parser") or (lambda reply: reply)
        options["post_parser"] = lambda reply: with_reviews(parse(reply), self._api_call.reviews)
        return reader.post(self._path, **self._call | {"body": {}, "options": options})


@cache
def _reader(*, is_async: bool) -> Any:
    """A client that sends nothing, and receives `_screened_reply`."""
    kind, http = (
        (openai.AsyncOpenAI, httpx2.AsyncClient) if is_async else (openai.OpenAI, httpx2.Client)
    )
    transport = httpx2.MockTransport(lambda _: _screened_reply.get())
    client: Any = http(transport=transport, trust_env=False)
    return kind(
        api_key="none", base_url="http://screened.invalid", max_retries=0, http_client=client
    )


class _Parts(httpx2.SyncByteStream):
    """A live stream as a body. Closing it cancels the draft and its review."""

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
