"""Gemini, through the `models` of a caller's own `genai` client, plain or async."""

import inspect
from contextlib import aclosing
from functools import partial
from typing import Any

from google.genai import types

from debate.blocking import each_in_thread, in_thread
from debate.models import gemini_contents, reply_headers
from debate.models.backends.native import NativeModel, schema_in, split_system
from debate.models.backends.quirks import Body
from debate.models.chats import Hear, Json
from debate.models.contract import Reply
from debate.models.endpoint import Endpoint
from debate.models.turnstile import wait_for_turn

_CLIENT_SIDE = {"sdk_http_response", "parsed", "automatic_function_calling_history"}


async def post(models: Any, body: Json, hear: Hear | None = None) -> Json:
    """`body` has the `model`, `contents`, `config` and, in place of the config's, a `system`."""
    config = body["config"].model_copy(
        update={
            "system_instruction": body.get("system") and types.Content(**body["system"]),
            # The caller's loop runs its functions, once their calls have been screened.
            "automatic_function_calling": types.AutomaticFunctionCallingConfig(disable=True),
        }
    )
    contents = [types.Content.model_validate(content) for content in body["contents"]]
    asked = {"model": body["model"], "contents": contents, "config": config}
    is_async = inspect.iscoroutinefunction(models.generate_content)
    if hear is None:
        generate = partial(models.generate_content, **asked)
        return _dumped(await (generate() if is_async else in_thread(generate)))
    chunks: list[Json] = []

    def take(chunk: types.GenerateContentResponse) -> None:
        chunks.append(_dumped(chunk))
        hear(chunks[-1])

    if is_async:
        async with aclosing(await models.generate_content_stream(**asked)) as stream:
            async for chunk in stream:
                take(chunk)
                await wait_for_turn()
    else:
        await each_in_thread(models.generate_content_stream(**asked), take)
    return gemini_contents.assembled(chunks)


def _dumped(response: types.GenerateContentResponse) -> Json:
    reply_headers.tell((response.sdk_http_response and response.sdk_http_response.headers) or {})
    return response.model_dump(exclude_none=True, exclude=_CLIENT_SIDE)


class GoogleModel(NativeModel):
    def __init__(self, models: Any, endpoint: Endpoint, http: types.HttpOptions | None) -> None:
        """`http` are the options of the caller's request, such as its headers."""
        self._models = models
        http = http or types.HttpOptions()
        own = {
            "headers": {**(http.headers or {}), **endpoint.headers},
            "retry_options": types.HttpRetryOptions(attempts=1),
        }
        self._http = http.model_copy(update=own)
        offered = ("temperature", "seed", "max_tokens", "response_format")
        super().__init__(endpoint, server=endpoint.url, offered=offered)

    async def send(self, body: Body) -> Reply:
        system, prompt = split_system(body)
        config = {key: body.get(key) for key in ("temperature", "seed")}
        config["max_output_tokens"] = body.get("max_tokens")
        if schema := schema_in(body):
            config |= {"response_mime_type": "application/json", "response_json_schema": schema}
        config["http_options"] = self._http.model_copy(update={"extra_body": None})
        request = {
            "contents": [{"role": "user", "parts": [{"text": prompt}]}],
            "system": {"parts": [{"text": system}]} if system else None,
            "config": types.GenerateContentConfig.model_validate(config | self._params),
        }
        return gemini_contents.reply_of(await self.forward(request))

    async def post(self, body: Json, hear: Hear | None = None) -> Json:
        if (http := body["config"].http_options) is None or http.retry_options is None:
            body = body | {"config": body["config"].model_copy(update={"http_options": self._http})}
        return await post(self._models, body, hear)
