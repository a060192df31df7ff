"""Read a response of OpenAI's Responses API."""

from dataclasses import replace
from typing import Any

from debate.core.drafts.draft import Draft
from debate.formats import places
from debate.formats.structure import Demands, demands_of, draft_of
from debate.models import chats, faults
from debate.models.chats import Json
from debate.models.contract import Reply

# The server runs these itself, and they change nothing, so a debater may use them again.
_LOOKUPS = ("web_search_call", "file_search_call", "code_interpreter_call", "tool_search_call")
_RUN_BY_SERVER = ("mcp_call", "image_generation_call", *_LOOKUPS)
# Where a call of a built-in tool, such as the computer or the shell, says what is to be done.
_ACTIONS = {"action": (), "actions": (), "operation": ("diff",)}


def input_items(request: Json) -> list[Json]:
    given = request.get("input") or []
    return [{"role": "user", "content": given}] if isinstance(given, str) else list(given)


def as_chat_tool(tool: Any) -> Any:
    """A function, or a choice among them, in the form of chat. Anything else stays as it is."""
    match tool:
        case {"type": "function", **function}:
            return {"type": "function", "function": function}
        case {"type": "allowed_tools", "mode": mode, "tools": list(tools)}:
            allowed = {"mode": mode, "tools": [as_chat_tool(each) for each in tools]}
            return {"type": "allowed_tools", "allowed_tools": allowed}
    return tool


def demands(request: Json) -> Demands:
    tools = [as_chat_tool(tool) for tool in request.get("tools") or ()]
    schema = chats.schema_of((request.get("text") or {}).get("format"))
    return demands_of(schema, tools, request.get("tool_choice"))


def draft(request: Json, response: Json) -> Draft[Json]:
    usage = response.get("usage") or {}
    is_refused = any(part.get("type") == "refusal" for part in parts_in(response))
    reasons = response.get("status"), response.get("incomplete_details")
    read = Reply(
        text=text_in(response),
        finish="refused" if is_refused else faults.finish_of(*reasons),
        prompt_tokens=usage.get("input_tokens") or 0,
        completion_tokens=usage.get("output_tokens") or 0,
        **chats.billing_of(response),
    )
    output = list(enumerate(response.get("output") or ()))
    texts = [
        place
        for index, item in output
        if item.get("type") == "message"
        for place in places.in_content(item.get("content"), "output", index, "content")
    ]
    calls = [
        (item.get("name") or item["type"], ("output", index, *path))
        for index, item in output
        if is_call(item)
        for path in _paths_of_arguments(item)
    ]
    found = draft_of(response, read, response, texts, calls, demands(request), _with_output_text)
    return replace(found, has_acted=any(item.get("type") == "mcp_call" for _, item in output))


def parts_in(response: Json) -> list[Json]:
    messages = (item for item in response.get("output") or () if item.get("type") == "message")
    parts = (part for item in messages for part in item.get("content") or ())
    return [part for part in parts if isinstance(part, dict)]


def text_in(response: Json) -> str:
    return "".join(part.get("text") or "" for part in parts_in(response))


def is_call(item: Json) -> bool:
    """Whether the caller is asked to run a tool, or to approve one."""
    kind = str(item.get("type"))
    return kind.endswith(("_call", "_request")) and kind not in _RUN_BY_SERVER


def paths_of_actions(call: Json) -> list[places.Path]:
    return [(key, *inner) for key, inner in _ACTIONS.items() if call.get(key)]


def _paths_of_arguments(call: Json) -> list[places.Path]:
    given: list[places.Path] = [(key,) for key in ("arguments", "input") if call.get(key)]
    return given + paths_of_actions(call) or [("arguments",)]


def _with_output_text(response: Json) -> Json:
    """Some servers repeat the text in this field."""
    repeats = "output_text" in response
    return response | {"output_text": text_in(response)} if repeats else response
