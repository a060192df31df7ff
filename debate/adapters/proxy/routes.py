"""The routes of `fairdebate serve`: OpenAI's API and Anthropic's, with every answer screened."""

import asyncio
import json
import logging
import time
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterator, Mapping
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

from debate.adapters.anthropic.messages_api import Messages
from debate.adapters.common.api_call import ApiCall
from debate.adapters.common.api_format import Api
from debate.adapters.openai.completions import Completions
from debate.adapters.openai.responses import Responses
from debate.adapters.proxy import request_checks as requests
from debate.adapters.proxy.error_bodies import (
    Refusal,
    error_body,
    error_fields,
    refusal_for,
    too_busy,
)
from debate.adapters.proxy.served_models import ServedModel, Upstreams
from debate.blocking import Producer, aiterate
from debate.errors import DebateError
from debate.guard import prometheus
from debate.models.anthropic_messages import BETAS
from debate.models.chats import Json
from debate.records import digest

T = TypeVar("T")
_CLIENT_GONE = 499
_EVENTS = "text/event-stream"
_MESSAGES = "/v1/messages"
_ID = "x-fairdebate-id"
_log = logging.getLogger(__name__)


class Proxy:
    def __init__(
        self,
        models: Mapping[str, ServedModel],
        *,
        is_chosen_by_name: bool,
        key: str,
        max_body: int,
        max_debates: int,
        show_draft: bool,
    ) -> None:
        """Unless a model `is_chosen_by_name`, the first answers whatever a request names."""
        self._served = models
        self._first = next(iter(models.values()))
        self._is_chosen_by_name = is_chosen_by_name
        self._key = key
        self._max_body = max_body
        self._max_debates = max_debates
        self._show_draft = show_draft
        self._debating: list[object] = []
        """An entry for each debate in flight: the request that it is for."""
        about = {"object": "model", "created": int(time.time()), "owned_by": "fairdebate"}
        self._listed = {name: {"id": name} | about for name in models}

    def app(self) -> ASGIApp:
        chat = partial(self._as_openai, Completions(), requests.ChatBody)
        responses = partial(self._as_openai, Responses(), requests.ResponsesBody)
        routes = [
            Route("/health", self._health),
            Route("/metrics", self._metrics),
            Route("/v1/models", self._models),
            Route("/v1/models/{id:path}", self._one_model),
            Route("/v1/chat/completions", chat, methods=["POST"]),
            Route("/v1/responses", responses, methods=["POST"]),
            Route("/v1/embeddings", self._embeddings, methods=["POST"]),
            Route(_MESSAGES, self._messages, methods=["POST"]),
            Route(f"{_MESSAGES}/count_tokens", self._count_tokens, methods=["POST"]),
        ]
        failures = (HTTPException, DebateError, ClientDisconnect, Exception)
        app = Starlette(routes=routes, exception_handlers=dict.fromkeys(failures, _error))
        return partial(_until_stopped, app)

    async def _health(self, _request: Request) -> Response:
        """A failing log is no reason to stop answering, so the status code stays 200."""
        lost = log.lost if (log := self._first.guard.log) else 0
        return _json({"status": "degraded", "lost_reviews": lost} if lost else {"status": "ok"})

    async def _metrics(self, request: Request) -> Response:
        requests.admit(request, self._key)
        body, kind = prometheus.exposition(request.headers.get("accept", ""))
        return Response(body, headers={"content-type": kind})

    async def _models(self, request: Request) -> Response:
        requests.admit(request, self._key)
        return _json({"object": "list", "data": list(self._listed.values())})

    async def _one_model(self, request: Request) -> Response:
        requests.admit(request, self._key)
        return _json(self._listed[self._known(request.path_params["id"])])

    async def _embeddings(self, request: Request) -> Response:
        requests.admit(request, self._key)
        body = await requests.read_body(request, requests.EmbeddingsBody, self._max_body)
        embed = partial(self._first.as_openai.drafter.embeddings, body)
        return _json(await _while_connected(request, embed))

    async def _as_openai(self, api: Api, shape: type[BaseModel], request: Request) -> Response:
        body, model = await self._read(request, shape)
        return await self._generate(request, api, body, model, model.as_openai)

    async def _messages(self, request: Request) -> Response:
        body, model, upstreams = await self._read_as_anthropic(request, requests.MessagesBody)
        return await self._generate(request, Messages(), body, model, upstreams)

    async def _count_tokens(self, request: Request) -> Response:
        body, _, upstreams = await self._read_as_anthropic(request, requests.CountedBody)
        drafter = upstreams.drafter
        count = partial(drafter.call, lambda _: drafter.model.count_tokens(body), None)
        return _json(await _while_connected(request, count))

    async def _read(self, request: Request, shape: type[BaseModel]) -> tuple[Json, ServedModel]:
        requests.admit(request, self._key)
        body = await requests.read_body(request, shape, self._max_body)
        if not self._is_chosen_by_name or body.get("model") is None:
            return body, self._first
        return body, self._served[self._known(body["model"])]

    async def _read_as_anthropic(
        self, request: Request, shape: type[BaseModel]
    ) -> tuple[Json, ServedModel, Upstreams]:
        """Of the client's headers, only its choice of betas goes on."""
        body, model = await self._read(request, shape)
        if model.as_anthropic is None:
            said = "This route needs a --model anthropic:NAME. Use /v1/chat/completions."
            raise Refusal(400, "invalid_request", said)
        betas = ",".join(request.headers.getlist("anthropic-beta"))
        return body | {BETAS: betas}, model, model.as_anthropic

    def _known(self, name: object) -> str:
        if not (isinstance(name, str) and name in self._served):
            said = f"That model is not served here. Use one of: {', '.join(self._served)}."
            raise Refusal(404, "model_not_found", said)
        return name

    async def _generate(
        self, request: Request, api: Api, body: Json, model: ServedModel, upstreams: Upstreams
    ) -> Response:
        guard = model.guard.for_request()
        if guard.shadow is None:  # That has a limit of its own.
            guard = replace(guard, debate_slot=partial(self._debate_slot, object()))
            if not guard.policy.screen:
                self._check_room()  # Before the draft is paid for.
        routes = api.route(upstreams.drafter), api.route(upstreams.debaters)
        show_reasoning = self._show_draft or guard.shadow is not None  # That changes no reply.
        client = digest(request.headers.get("authorization", ""))
        call = ApiCall(api, body, *routes, guard, client, self._show_draft, show_reasoning)
        if call.is_live:
            parts = aiterate(partial(_in_batches, call.stream_text))
            first = await _while_connected(request, parts.__anext__)
            events = _streamed(api, request, first, parts)
            return StreamingResponse(events, media_type=_EVENTS, headers={_ID: guard.ticket.id})
        if body.get("stream"):
            texts: list[str] = []
            await _while_connected(request, partial(call.stream_text, texts.append))
            return Response("".join(texts), media_type=_EVENTS, headers=_headers(call))
        return _json(await _while_connected(request, call.whole), headers=_headers(call))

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


def _headers(call: ApiCall) -> dict[str, str]:
    return {
        _ID: ", ".join(review.id for review in call.reviews),
        "x-fairdebate-status": ", ".join(review.status for review in call.reviews),
    }


def _is_anthropics(request: Request) -> bool:
    return request.url.path.startswith(_MESSAGES)


async def _in_batches(work: Producer[str], emit: Callable[[str], None]) -> None:
    """Join the events that `work` hands over in one go, so that they take one write."""
    batch: list[str] = []

    def flush() -> None:
        if batch:
            emit("".join(batch))
            batch.clear()

    def add(event: str) -> None:
        if not batch:
            asyncio.get_running_loop().call_soon(flush)
        batch.append(event)

    try:
        await work(add)
    finally:
        flush()


async def _streamed(
    api: Api, request: Request, first: str, rest: AsyncGenerator[str, None]
) -> AsyncIterator[str]:
    """The status has gone out with the first event, so a later failure is an event too."""
    async with aclosing(rest):
        yield first
        try:
            async for part in rest:
                yield part
        except (DebateError, Refusal) as error:
            fields = error_fields(_as_http(error), _is_anthropics(request))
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
            await _error(Request(scope), stopping)(scope, receive, send)


def _as_http(error: Exception) -> HTTPException:
    if isinstance(error, DebateError):
        _log.warning("%s", error)
        return refusal_for(error)
    if isinstance(error, ClientDisconnect):
        return HTTPException(_CLIENT_GONE, "The client hung up.")
    return error if isinstance(error, HTTPException) else HTTPException(500)


def _error(request: Request, error: Exception) -> Response:
    refusal, review_id = _as_http(error), getattr(error, "review_id", "")
    headers = {**(refusal.headers or {}), **({_ID: review_id} if review_id else {})}
    return _json(error_body(refusal, _is_anthropics(request)), refusal.status_code, headers)


def _json(content: Json, status: int = 200, headers: Any = None) -> Response:
    return Response(json.dumps(content), status, headers, "application/json")
