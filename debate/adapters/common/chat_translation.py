"""A request in another format, put to a model that has only chat, such as another debater."""

from collections.abc import Callable
from itertools import groupby

from debate.adapters.common.api_format import Api
from debate.adapters.common.upstream import Send, Upstream
from debate.models.chats import Hear, Json


def through_chat(api: Api, upstream: Upstream, translate: Callable[[Json], Json]) -> Send:
    """`translate` makes a reply in the format of `api` of a chat completion.

    Only the texts, the functions and the schema are sent. So no key, header or other field of the
    caller's reaches what may be another provider.
    """

    async def send(body: Json, _hear: Hear | None = None, /) -> Json:
        turns = [
            ("user", f"tool: {text}") if role == "tool" else (role, text)
            for role, text in api.history(None, body).turns
            if text
        ]
        request: Json = {
            "messages": [
                {"role": role, "content": "\n\n".join(text for _, text in run)}
                for role, run in groupby(turns, lambda turn: turn[0])
            ]
        }
        schema, tools, answer_tools = api.demands(body)
        if schema:
            shape = {"name": "answer", "schema": schema}
            request["response_format"] = {"type": "json_schema", "json_schema": shape}
        if tools:
            request["tools"] = [{"type": "function", "function": tool} for tool in tools]
        if answer_tools:
            request["tool_choice"] = {"type": "function", "function": {"name": answer_tools[0]}}
        return translate(await upstream.chat(request))

    return send
