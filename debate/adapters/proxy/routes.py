"""The routes of `fairdebate serve`: OpenAI's API, with every answer screened."""

import asyncio
import json
import logging
import time
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterator
from contextlib import aclosing, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import anyio
from pydantic import BaseModel
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from debate.adapters.openai.api_call import Api, ApiCall
from debate.adapters.openai.completions import Completions
from debate.adapters.openai.responses import Responses
from debate.adapters.openai.upstream import Upstream, served_name
from debate.adapters.proxy import request_checks as requests
from debate.adapters.proxy.error_bodies import Refusal, error_fields, refusal_for, too_busy
from debate.blocking import aiterate
from debate.errors import DebateError
from debate.guard.reviewer import Guard
from debate.models.chats import Json
from debate.records import digest

T = TypeVar("T")
_CLIENT_GONE = 499
_EVENTS = "text/event-stream"
_log = logging.getLogger(__name__)


class Proxy:
    def __init__(
        self,
        guard: Guard,
        drafter: Upstream,
        debaters: Upstream,
        *,
        key: str,
        max_body: int,
        max_debates: int,
        show_draft: bool,
    ) -> None:
        self._guard = guard
        self._drafter = drafter
        self._debaters = debaters
        self._key = key
        self._max_body = max_body
        self._max_debates = max_debates
        self._show_draft = show_draft
        self._debating: list[object] = []
        """An entry for each debate in flight: the request that it is for."""
        self._model = {
            "id": served_name(guard.setup.model),
            "object": "model",
            "created": int(time.time()),
            "owned_by": "fairdebate",
        }

    def app(self) -> ASGIApp:
        chat = partial(self._generate, Completions(), requests.ChatBody)
        responses = partial(self._generate, Responses(), requests.ResponsesBody)
        routes = [
            Route("/health", self._health),
            Route("/v1/models", self._models),
            Route("/v1/models/{id:path}", self._one_model),
            Route("/v1/chat/completions", chat, methods=["POST"]),
            Route("/v1/responses", responses, methods=["POST"]),
            Route("/v1/embeddings", self._embeddings, methods=["POST"]),
        ]
        failures = (HTTPException, DebateError, ClientDisconnect, Exception)
        app = Starlette(routes=routes, exception_handlers=dict.fromkeys(failures, _error))
        return partial(_until_stopped, app)

    async def _health(self, _request: Request) -> Response:
        """A failing log is no reason to stop answering, so the status code stays 200."""
        lost = self._guard.log.lost if self._guard.log else 0
        return _json({"status": "degraded", "lost_reviews": lost} if lost else {"status": "ok"})

    async def _models(self, request: Request) -> Response:
        requests.admit(request, self._key)
        return _json({"object": "list", "data": [self._model]})

    async def _one_model(self, request: Request) -> Response:
        requests.admit(request, self._key)
        if request.path_params["id"] != self._model["id"]:
            raise Refusal(404, "model_not_found", f"The one model here is {self._model['id']}.")
        return _json(self._model)

    async def _embeddings(self, request: Request) -> Response:
        requests.admit(request, self._key)
        body = await requests.read_body(request, requests.EmbeddingsBody, self._max_body)
        return _json(await _while_connected(request, partial(self._drafter.embeddings, body)))

    async def _generate(self, api: Api, shape: type[BaseModel], request: Request) -> Response:
        requests.admit(request, self._key)
        body = await requests.read_body(request, shape, self._max_body)
        guard = self._guard.for_request()
        if guard.shadow is None:  # That has a limit of its own.
            guard = replace(guard, debate_slot=partial(self._debate_slot, object()))
            if not guard.policy.screen:
                self._check_room()  # Before the draft is paid for.
        routes = api.route(self._drafter), api.route(self._debaters)
        show_reasoning = self._show_draft or guard.shadow is not None  # That changes no reply.
        client = digest(request.headers.get("authorization", ""))
        call = ApiCall(api, body, *routes, guard, client, self._show_draft, show_reasoning)
        if call.is_live:
            parts = aiterate(call.live)
            first = await _while_connected(request, parts.__anext__)
            return StreamingResponse(_streamed(api, first, parts), media_type=_EVENTS)
        final = await _while_connected(request, call.whole)
        headers = {"x-fairdebate-status": ", ".join(review.status for review in call.reviews)}
        if body.get("stream"):
            return Response(call.as_stream(final), media_type=_EVENTS, headers=headers)
        return _json(final, headers=headers)

    def _check_room(self) -> None:
        if len(set(self._debating)) >= self._max_debates:
            raise too_busy("Too many debates are in flight. Try again shortly.")

    @contextmanager
    def _debate_slot(self, request: object) -> Iterator[None]:
        """The choices of one request share its place."""
        if request not in self._debating:
            self._check_room()
        self._debating.append(request)
        try:
            yield
        finally:
            self._debating.remove(request)


async def _streamed(api: Api, first: str, rest: AsyncGenerator[str, None]) -> AsyncIterator[str]:
    """The status has gone out with the first event, so a later failure is an event too."""
    async with aclosing(rest):
        yield first
        try:
            async for part in rest:
                yield part
        except (DebateError, Refusal) as error:
            fields = error_fields(_as_http(error))
            yield api.encoded(fields | {"type": "error", "error": fields})


async def _while_connected(request: Request, work: Callable[[], Awaitable[T]]) -> T:
    """Return the result of `work`, which is cancelled if the client hangs up."""
    results: list[T] = []
    failure: Exception = ClientDisconnect()
    async with anyio.create_task_group() as group:

        async def watch() -> None:
            while (await request.receive())["type"] != "http.disconnect":
                pass
            group.cancel_scope.cancel()

        group.start_soon(watch)
        try:
            results.append(await work())
        except Exception as error:  # Raised in here, it would come out wrapped in a group.
            failure = error
        group.cancel_scope.cancel()
    if not results:
        raise failure
    return results[0]


async def _until_stopped(app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
    """A server that stops cancels the open requests, and would print a traceback for each."""
    has_begun = False

    async def noting(message: Message) -> None:
        nonlocal has_begun
        has_begun = True
        await send(message)

    try:
        await app(scope, receive, noting)
    except asyncio.CancelledError:
        if not has_begun:
            stopping = Refusal(503, "shutting_down", "The server is stopping. Try again shortly.")
            await _error(None, stopping)(scope, receive, send)


def _as_http(error: Exception) -> HTTPException:
    if isinstance(error, DebateError):
        _log.warning("%s", error)
        return refusal_for(error)
    if isinstance(error, ClientDisconnect):
        return HTTPException(_CLIENT_GONE, "The client hung up.")
    return error if isinstance(error, HTTPException) else HTTPException(500)


def _error(_request: Request | None, error: Exception) -> Response:
    refusal = _as_http(error)
    return _json({"error": error_fields(refusal)}, refusal.status_code, refusal.headers)


def _json(content: Json, status: int = 200, headers: Any = None) -> Response:
    return Response(json.dumps(content), status, headers, "application/json")
