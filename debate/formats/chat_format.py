"""Read a chat completion of OpenAI's."""

from collections.abc import Iterator
from dataclasses import replace

from debate.core.drafts.draft import Draft
from debate.formats import places
from debate.formats.structure import Demands, demands_of, draft_of
from debate.models import chats, chunks
from debate.models.chats import Json


def demands(request: Json) -> Demands:
    schema = chats.schema_of(request.get("response_format"))
    return demands_of(schema, request.get("tools") or (), request.get("tool_choice"))


def drafts(request: Json, completion: Json, wanted: Demands | None = None) -> list[Draft[Json]]:
    """Return a draft for each choice. `wanted` stands for the request's own demands."""
    # LiteLLM runs the tools of such a server by itself.
    has_acted = any(tool.get("type") == "mcp" for tool in request.get("tools") or ())
    choices = [c | {"message": c.get("message") or {}} for c in chunks.choices_of(completion)]
    found = []
    for index, choice in enumerate(choices):
        read = chats.reply_of(completion | {"choices": choices}, index)
        texts, calls = _texts(choice["message"]), list(_calls(choice["message"]))
        draft = draft_of(choice, read, choice, texts, calls, wanted or demands(request), dict)
        found.append(
            replace(draft, has_no_end=not choice.get("finish_reason"), has_acted=has_acted)
        )
    return found


def _texts(message: Json) -> Iterator[tuple[str, places.Path]]:
    yield from places.in_content(message.get("content"), "message", "content")
    yield "refusal", ("message", "refusal")
    yield "transcript", ("message", "audio", "transcript")


def _calls(message: Json) -> Iterator[tuple[str, places.Path]]:
    for index, call in enumerate(message.get("tool_calls") or ()):
        kind, key = ("custom", "input") if call.get("custom") else ("function", "arguments")
        yield (call.get(kind) or {}).get("name", ""), ("message", "tool_calls", index, kind, key)
    if call := message.get("function_call"):
        yield call.get("name", ""), ("message", "function_call", "arguments")
