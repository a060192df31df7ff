"""Who may call the proxy, and what a request must look like. The model's server checks the rest."""

import json
import secrets
from ipaddress import ip_address
from urllib.parse import urlsplit

import anyio
from pydantic import BaseModel, Field, StrictBool, ValidationError
from starlette.requests import Request

from debate.adapters.proxy.error_bodies import Refusal
from debate.models.chats import Json
from debate.records import first_problem, storable

_SECONDS_FOR_BODY = 60


class _Message(BaseModel):
    role: str
    content: str | list[Json] | None = None


class _Item(BaseModel):
    role: str | None = None
    content: str | list[Json] | None = None


class _StreamOptions(BaseModel):
    include_usage: bool | None = None


class _Generating(BaseModel):
    stream: StrictBool | None = None
    stream_options: _StreamOptions | None = None
    tools: list[Json] | None = None
    temperature: float | None = None


class ChatBody(_Generating):
    messages: list[_Message] = Field(min_length=1)
    n: int | None = Field(None, ge=1, le=128)
    max_tokens: int | None = None
    max_completion_tokens: int | None = None


class ResponsesBody(_Generating):
    input: str | list[_Item] | None = None
    instructions: str | None = None
    text: Json | None = None
    reasoning: Json | None = None
    max_output_tokens: int | None = None


class CountedBody(BaseModel):
    messages: list[_Message] = Field(min_length=1)
    system: str | list[Json] | None = None
    tools: list[Json] | None = None


class MessagesBody(CountedBody):
    max_tokens: int
    stream: StrictBool | None = None
    metadata: Json | None = None
    output_config: Json | None = None
    resumption: Json | None = None


class EmbeddingsBody(BaseModel):
    model: str


def admit(request: Request, key: str) -> None:
    if key:
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        # Clients of Anthropic's API may send the latter.
        given = (bearer * (scheme.lower() == "bearer"), request.headers.get("x-api-key", ""))
        if not any(secrets.compare_digest(each.strip().encode(), key.encode()) for each in given):
            said = "The key is missing or wrong. Send the server's FAIRDEBATE_API_KEY."
            raise Refusal(401, "invalid_api_key", said, www_authenticate="Bearer")
        return
    # Any web page can make its reader's browser call a loopback port.
    places = (f"//{request.headers.get('host', 'localhost')}", request.headers.get("origin"))
    if not all(_is_local(place) for place in places if place):
        said = "Without FAIRDEBATE_API_KEY, only requests from and to localhost are served."
        raise Refusal(403, "forbidden_origin", said)


async def read_body(request: Request, shape: type[BaseModel], largest: int) -> Json:
    content = await _content(request, largest)
    try:
        body: Json = storable(json.loads(content))
        shape.model_validate(body)
        json.dumps(body, allow_nan=False)
    except ValidationError as error:
        raise Refusal(400, "invalid_request", f"Bad request: {first_problem(error)}.") from None
    except (json.JSONDecodeError, UnicodeError, RecursionError):
        raise Refusal(400, "invalid_request", "Bad request: Invalid JSON.") from None
    except ValueError:
        raise Refusal(400, "invalid_request", "Bad request: a number is not finite.") from None
    return body


async def _content(request: Request, largest: int) -> bytes:
    content = bytearray()
    size = int(request.headers.get("content-length", 0))
    with anyio.move_on_after(_SECONDS_FOR_BODY) as timer:
        if size <= largest:
            async for part in request.stream():
                content += part
                if (size := len(content)) > largest:
                    break
    if timer.cancelled_caught:
        said = f"The request's body did not arrive within {_SECONDS_FOR_BODY} seconds."
        raise Refusal(408, "request_timeout", said, connection="close")
    if size > largest:
        said = f"The request is larger than the limit of {largest:,} bytes."
        raise Refusal(413, "request_too_large", said)
    return bytes(content)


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
