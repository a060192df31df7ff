"""The routes of `fairdebate serve`: OpenAI's chat API, with every answer screened."""

import json
import logging
import math
import secrets
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

import anyio
from pydantic import BaseModel, Field, StrictBool, ValidationError
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from debate.core.context import Context
from debate.errors import BlockedError, DebateError, InputError, PromptTooLongError
from debate.integrations.completions import events, screened_completion
from debate.integrations.guard import KEY, DeadlineError, Guard, UnresolvedError
from debate.integrations.upstream import Upstream, served_name
from debate.models import faults
from debate.models.chats import Json
from debate.records import first_problem, storable

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
_CLIENT_GONE = 499
_SECONDS_UNTIL_FREE = "5"
_log = logging.getLogger(__name__)


class _Message(BaseModel):
    role: str
    content: str | list[Json] | None = None


class _StreamOptions(BaseModel):
    include_usage: bool | None = None


class _Body(BaseModel):
    """The parts of a request that we read. The model's server checks the others."""

    messages: list[_Message] = Field(min_length=1)
    stream: StrictBool | None = None
    stream_options: _StreamOptions | None = None
    tools: list[Json] | None = None
    n: int | None = Field(None, ge=1, le=128)
    temperature: float | None = None
    max_tokens: int | None = None
    max_completion_tokens: int | None = None


class _Refusal(HTTPException):
    def __init__(self, status: int, code: str, message: str, **headers: str) -> None:
        super().__init__(status, message, {k.replace("_", "-"): v for k, v in headers.items()})
        self.code = code


class Proxy:
    def __init__(
        self,
        guard: Guard,
        context: Context,
        send: Upstream,
        *,
        key: str,
        max_body: int,
        max_debates: int,
        send_again: Upstream | None = None,
    ) -> None:
        """`send` gets the drafts, and also the new answers unless there is a `send_again`."""
        self._guard = replace(guard, debate_slot=self._debate_slot)
        self._context = context
        self._send = send
        self._send_again = send_again or send
        self._key = key
        self._max_body = max_body
        self._free_slots = max_debates
        self._model = {
            "id": served_name(guard.setup),
            "object": "model",
            "created": int(time.time()),
            "owned_by": "fairdebate",
        }

    def app(self) -> Starlette:
        routes = [
            Route("/health", self._health),
            Route("/v1/models", self._models),
            Route("/v1/chat/completions", self._chat, methods=["POST"]),
        ]
        return Starlette(
            routes=routes, exception_handlers={HTTPException: _error, Exception: _error}
        )

    async def _health(self, _request: Request) -> Response:
        return _json({"status": "ok"})

    async def _models(self, request: Request) -> Response:
        self._admit(request)
        return _json({"object": "list", "data": [self._model]})

    async def _chat(self, request: Request) -> Response:
        self._admit(request)
        try:
            body, read = _parsed(await self._content(request))
        except ClientDisconnect:
            return Response(status_code=_CLIENT_GONE)
        if not self._guard.policy.screen:
            self._check_slots()  # Before the draft is paid for.
        work = partial(
            screened_completion,
            body,
            self._send,
            self._send_again,
            self._guard,
            lambda: nullcontext(self._context.fresh()),
        )
        try:
            completion = await _while_connected(request, work)
        except DebateError as error:
            _log.warning("%s", error)
            raise _refusal(error) from None
        if completion is None:
            return Response(status_code=_CLIENT_GONE)
        statuses = ", ".join(choice[KEY]["status"] for choice in completion["choices"])
        headers = {"x-fairdebate-status": statuses}
        if not read.stream:
            return _json(completion, headers=headers)
        # Nothing may go out before it has passed, so the whole stream is ready at once.
        with_usage = bool(read.stream_options and read.stream_options.include_usage)
        stream = "".join(events(completion, with_usage=with_usage))
        return Response(stream, media_type="text/event-stream", headers=headers)

    def _admit(self, request: Request) -> None:
        if self._key:
            scheme, _, given = request.headers.get("authorization", "").partition(" ")
            right = secrets.compare_digest(given.strip().encode(), self._key.encode())
            if scheme.lower() != "bearer" or not right:
                said = "The key is missing or wrong. Send the server's FAIRDEBATE_API_KEY."
                raise _Refusal(401, "invalid_api_key", said, www_authenticate="Bearer")
            return
        # Any web page can make its reader's browser call a loopback port.
        places = (f"//{request.headers.get('host', 'localhost')}", request.headers.get("origin"))
        if not all(_is_local(place) for place in places if place):
            said = "Without FAIRDEBATE_API_KEY, only requests from and to localhost are served."
            raise _Refusal(403, "forbidden_origin", said)

    async def _content(self, request: Request) -> bytes:
        content = bytearray()
        size = int(request.headers.get("content-length", 0))
        if size <= self._max_body:
            async for part in request.stream():
                content += part
                if (size := len(content)) > self._max_body:
                    break
        if size > self._max_body:
            said = f"The request is larger than the limit of {self._max_body:,} bytes."
            raise _Refusal(413, "request_too_large", said)
        return bytes(content)

    def _check_slots(self) -> None:
        if self._free_slots < 1:
            said = "Too many debates are in flight. Try again shortly."
            raise _Refusal(429, "rate_limit_exceeded", said, retry_after=_SECONDS_UNTIL_FREE)

    @contextmanager
    def _debate_slot(self) -> Iterator[None]:
        self._check_slots()
        self._free_slots -= 1
        try:
            yield
        finally:
            self._free_slots += 1


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _is_local(url: str) -> bool:
    try:
        return is_loopback(urlsplit(url).hostname or "")
    except ValueError:
        return False


def _parsed(content: bytes) -> tuple[Json, _Body]:
    try:
        body = storable(json.loads(content))
        read = _Body.model_validate(body)
        json.dumps(body, allow_nan=False)
    except ValidationError as error:
        raise _Refusal(400, "invalid_request", f"Bad request: {first_problem(error)}.") from None
    except (json.JSONDecodeError, UnicodeError, RecursionError):
        raise _Refusal(400, "invalid_request", "Bad request: Invalid JSON.") from None
    except ValueError:
        raise _Refusal(400, "invalid_request", "Bad request: a number is not finite.") from None
    return body, read


async def _while_connected(request: Request, work: Callable[[], Awaitable[Json]]) -> Json | None:
    """The result, or None if the client hung up, which cancels the work."""
    result, failure = None, None
    async with anyio.create_task_group() as group:

        async def watch() -> None:
            while (await request.receive())["type"] != "http.disconnect":
                pass
            group.cancel_scope.cancel()

        group.start_soon(watch)
        try:
            result = await work()
        except Exception as error:  # Raised in here, it would come out wrapped in a group.
            failure = error
        group.cancel_scope.cancel()
    if failure:
        raise failure
    return result


def _refusal(error: DebateError) -> _Refusal:
    """The caller's own mistakes keep their status. A wrong key upstream is not the caller's."""
    status = faults.status_of(error)
    # We have retried already, and a client that retries would pay for the debate again.
    refusal = partial(_Refusal, message=str(error), x_should_retry="false")
    if isinstance(error, PromptTooLongError):
        return refusal(400, "context_length_exceeded")
    if isinstance(error, BlockedError):
        return refusal(400, "content_filter")
    if isinstance(error, DeadlineError):
        return refusal(504, "deadline_exceeded")
    if isinstance(error, UnresolvedError):
        return refusal(502, "unresolved")
    if status == 429 and (wait := getattr(error.__cause__, "retry_after", False)) is not False:
        return refusal(429, "rate_limit_exceeded", retry_after=str(math.ceil(wait or 1)))
    if status == 429:
        return refusal(429, "insufficient_quota")
    rejected = status in (400, 422, None) and isinstance(error, InputError) == (status is None)
    if rejected and not error._in_review:
        return refusal(400, "invalid_request")
    return refusal(502, "upstream_error")


def _error(_request: Request, error: Exception) -> Response:
    if not isinstance(error, HTTPException):
        error = HTTPException(500)
    status = error.status_code
    kind = _TYPES.get(status, "server_error" if status >= 500 else "invalid_request_error")
    code = getattr(error, "code", None)
    fields = {"message": error.detail, "type": kind, "param": None, "code": code}
    return _json({"error": fields}, status, error.headers)


def _json(content: Json, status: int = 200, headers: Any = None) -> Response:
    return Response(json.dumps(content), status, headers, "application/json")
