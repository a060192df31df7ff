"""A model for tests: no network, no weights."""

import inspect
import json
from collections.abc import Callable
from typing import Any

from debate.models.contract import Reply, Request

_CHARACTERS_PER_TOKEN = 4


class FakeModel:
    """Answers each `Request` with what `respond` returns for it, and keeps them in `requests`.

    `respond` may be async. It returns text, a dict (sent as JSON), a whole `Reply`, or None for
    a placeholder that fits the request's schema. Without it, every reply is a placeholder.
    """

    def __init__(self, respond: Callable[[Request], Any] | None = None) -> None:
        self._respond = respond
        self.requests: list[Request] = []

    async def complete(self, request: Request) -> Reply:
        self.requests.append(request)
        answer = self._respond(request) if self._respond else None
        if inspect.isawaitable(answer):
            answer = await answer
        if isinstance(answer, Reply):
            return answer
        if answer is None:
            answer = placeholder(request.json_schema or {}, "A placeholder.")
        text = answer if isinstance(answer, str) else json.dumps(answer)
        return Reply(
            text=text,
            prompt_tokens=len(request.system + request.prompt) // _CHARACTERS_PER_TOKEN,
            completion_tokens=len(text) // _CHARACTERS_PER_TOKEN,
        )


def placeholder(schema: dict[str, Any], text: str, place: int = 1) -> Any:
    """A small value that fits `schema`: `text` for a string, its place in a list for a number."""
    if "enum" in schema:
        return schema["enum"][0]
    match schema.get("type"):
        case "object":
            return {k: placeholder(part, text, place) for k, part in schema["properties"].items()}
        case "array":
            places = range(1, schema.get("minItems", 0) + 1)
            return [placeholder(schema["items"], text, place) for place in places]
        case "integer":
            return place
    return text
