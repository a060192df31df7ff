"""Google's `genai` client, with `generate_content` screened.

Its streams, chats and automatic function calling all end in two private methods of `models`, which
are replaced. So a function is run only after its call has been screened.
"""

import copy
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import aclosing, closing
from functools import partial
from typing import Any

from google import genai
from google.genai import _transformers as transformers  # noqa: PLC2701  (no public one does it)
from google.genai import types
from google.genai.models import AsyncModels, Models
from pydantic import Field

from debate.adapters.common.client_calls import client_call, client_guard, refuse
from debate.adapters.google.generate_content import GenerateContent
from debate.blocking import aiterate, iterate, wait_for
from debate.errors import InputError
from debate.formats.structure import Demands, demands_of
from debate.guard.reviewer import Guard
from debate.guard.shown_review import KEY, ShownReview
from debate.models import faults, reply_headers
from debate.models.backends import google_api
from debate.models.chats import Hear, Json
from debate.options.guard_options import GuardOptions

_UNSCREENED = ("interactions", "agents", "triggers", "decisions", "batches", "live")
_REPLACED = ("_generate_content_with_continuation", "_generate_content_stream_with_continuation")
_SCREENED = "models.generate_content or chats"


class _ReviewedCandidate(types.Candidate):
    fairdebate: Any = Field(default=None, exclude=True)
    """No dump has it, since the client's own types would refuse to read that again."""


def wrap_genai(client: Any, options: GuardOptions) -> Any:
    """`client` is a `genai.Client`, or its `aio`."""
    if not all(hasattr(kind, name) for kind in (Models, AsyncModels) for name in _REPLACED):
        raise InputError(
            f"Version {genai.__version__} of google-genai cannot be screened. In a clone of "
            "fairdebate, run: pip install '.[google]'"
        )
    inner = client._api_client  # noqa: SLF001
    http = inner.get_read_only_http_options()
    faults.keep_secrets({"key": inner.api_key, **(http["headers"] or {})})
    return _screened(client, client_guard("google_genai", http["base_url"], options), client)


def _screened(client: Any, guard: Guard, owner: Any) -> Any:
    """A client closes its connections as it is collected. So its `owner` is kept, and does that."""

    def unscreened(name: str) -> property:
        def get(_self: Any) -> Any:
            refuse(guard, f"`{name}`", _SCREENED)
            return getattr(client, name)

        return property(get)

    kind, is_async = type(client), isinstance(client.models, AsyncModels)
    own: Json = {name: unscreened(name) for name in _UNSCREENED if hasattr(kind, name)}
    own["models"] = (_AsyncModels if is_async else _Models)(client.models, guard, owner)
    own |= {} if is_async else {"aio": _screened(client.aio, guard, owner)}
    own |= {"__del__": lambda _self: None, "__module__": __name__}
    made = copy.copy(client)
    made.__class__ = type(kind.__name__, (kind,), own)
    return made


class _Models(Models):
    def __init__(self, plain: Any, guard: Guard, owner: Any) -> None:
        super().__init__(plain._api_client)  # noqa: SLF001
        self._owner = owner
        self._request = partial(_Request, plain, self._api_client, guard)

    def _generate_content_with_continuation(self, **asked: Any) -> Any:
        return wait_for(self._request(**asked).whole)

    def _generate_content_stream_with_continuation(self, **asked: Any) -> Iterator[Any]:
        with closing(iterate(self._request(**asked, stream=True).stream)) as chunks:
            yield from chunks


class _AsyncModels(AsyncModels):
    def __init__(self, plain: Any, guard: Guard, owner: Any) -> None:
        super().__init__(plain._api_client)  # noqa: SLF001
        self._owner = owner
        self._request = partial(_Request, plain, self._api_client, guard)

    async def _generate_content_with_continuation(self, **asked: Any) -> Any:
        return await self._request(**asked).whole()

    async def _generate_content_stream_with_continuation(self, **asked: Any) -> AsyncIterator[Any]:
        async with aclosing(aiterate(self._request(**asked, stream=True).stream)) as chunks:
            async for chunk in chunks:
                yield chunk


class _Request:
    """One call of the model. The draft is fetched with the client's own retries and errors."""

    def __init__(
        self,
        models: Any,
        inner: Any,
        guard: Guard,
        *,
        model: str,
        contents: Any,
        config: Any = None,
        stream: bool = False,
    ) -> None:
        self._models = models
        self._config = config = types.GenerateContentConfig.model_validate(config or {})
        self._headers: Mapping[str, str] = {}
        http, system = config.http_options, config.system_instruction
        faults.keep_secrets((http and http.headers) or {})
        body = {
            "model": model,
            "contents": [_dumped(content) for content in transformers.t_contents(contents)],
            "system": _dumped(transformers.t_content(system)) if system else None,
            "cached_content": config.cached_content,
            "config": config.model_copy(update={"should_return_http_response": None}),
            "demands": _demands(inner, config),
            "n": config.candidate_count,
            "stream": stream,
        }
        if config.should_return_http_response:
            raise InputError("A raw response cannot be screened. Drop should_return_http_response.")
        connect = partial(google_api.GoogleModel, models, http=http)
        self._call = client_call(GenerateContent(), guard, body, self._draft, connect)

    async def whole(self) -> types.GenerateContentResponse:
        return self._typed(await self._call.whole())

    async def stream(self, emit: Callable[[types.GenerateContentResponse], None]) -> None:
        await self._call.stream(lambda event: emit(self._typed(event)))

    async def _draft(self, body: Json, hear: Hear | None = None, /) -> Json:
        with reply_headers.heard_by(partial(setattr, self, "_headers")):
            return await google_api.post(self._models, body, hear)

    def _typed(self, reply: Json) -> types.GenerateContentResponse:
        """As the client would make it, with `parsed`."""
        candidates = reply.get("candidates") or []
        bare = [{k: v for k, v in candidate.items() if k != KEY} for candidate in candidates]
        schemas = {k: getattr(self._config, k) for k in ("response_schema", "response_json_schema")}
        response = types.GenerateContentResponse._from_response(  # noqa: SLF001
            response=reply | {"candidates": bare or None}, kwargs={"config": schemas}
        )
        response.sdk_http_response = types.HttpResponse(headers=dict(self._headers))
        for place, candidate in enumerate(typed := response.candidates or []):
            if KEY in candidates[place]:
                review = ShownReview(self._call.reviews[candidate.index or 0])
                typed[place] = _ReviewedCandidate.model_construct(
                    candidate.model_fields_set, **dict(candidate), **{KEY: review}
                )
        return response


def _dumped(value: Any) -> Json:
    return dict(value.model_dump(exclude_none=True))


def _demands(inner: Any, config: types.GenerateContentConfig) -> Demands:
    def as_json(schema: Any) -> Any:
        made: Any = transformers.t_schema(inner, copy.deepcopy(schema))
        return made and made.json_schema.model_dump(mode="json", by_alias=True, exclude_none=True)

    schema = None
    if config.response_mime_type == "application/json":
        given = config.response_json_schema
        schema = given if isinstance(given, dict) else as_json(config.response_schema)
    functions = [
        {
            "name": each.name,
            "description": each.description or "",
            "parameters": each.parameters_json_schema or as_json(each.parameters) or {},
        }
        for tool in transformers.t_tools(inner, list(config.tools or ()))
        for each in tool.function_declarations or ()
    ]
    calling = config.tool_config and config.tool_config.function_calling_config
    choice = None
    if calling and calling.mode == types.FunctionCallingConfigMode.ANY:
        allowed = calling.allowed_function_names or ()
        choice = allowed[0] if len(allowed) == 1 else "required"
    return demands_of(schema, [{"function": function} for function in functions], choice)
