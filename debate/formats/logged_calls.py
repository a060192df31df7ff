"""What a log says was asked and answered: a text, turns, or a provider's whole request or reply."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from debate.formats.turns import ASSISTANT, Turn, as_text, prose_in, turn_of
from debate.models.chats import THOUGHT_PARTS, text_in

UNREAD: Turn = ("unread", "")
"""Stands for a turn whose form is not known."""
_SYSTEM = re.compile(
    r"(?i)instructions|(?:system|sys|developer)_?(?:prompt|message|instructions?)|system"
)
_CALLS = re.compile(r"(?i)(?:tool|function)_?calls?")
_ASKED = ("messages", "contents", "input", "prompt", "question", "query", "body")
_OF_A_CHOICE = {"index", "finish_reason", "finishReason", "logprobs"}
_OF_A_MESSAGE = {"content", "parts", "text", "tool_calls", "function_call", "refusal", "audio"}
_PARTS = ("text", "output_text", "tool_use", "tool_call")


def asked_in(value: Any) -> list[Turn]:
    """Return the conversation of a logged request. Any other object is the user's turn, as JSON."""
    value = _decoded(value)
    if turns := _turns_in(value):
        return turns
    if isinstance(value, dict):
        keys = [key for key in _ASKED if value.get(key)]
        if keys and (len(value) == 1 or "model" in value or not isinstance(value[keys[0]], str)):
            return system_in(value) + asked_in(value[keys[0]])
    return [("user", text_in(value) or as_text(value))]


def system_in(request: Mapping[str, Any]) -> list[Turn]:
    """Return the system prompts that stand beside a request's messages."""
    given = (value for key, value in request.items() if _SYSTEM.fullmatch(key))
    parts = (v.get("parts") or v.get("content") if isinstance(v, dict) else v for v in given)
    texts = dict.fromkeys(text_in(part).strip() for part in parts)
    return [("system", text) for text in texts if text]


def is_read_beside(key: str) -> bool:
    """Whether `system_in` or `with_calls` reads a field of this name."""
    return bool(_SYSTEM.fullmatch(key) or _CALLS.fullmatch(key))


def with_calls(said: list[Turn], fields: Mapping[str, Any]) -> list[Turn]:
    """Return a reply's turns with the calls of tools that stand beside it, among `fields`."""
    calls = [call for key in fields if _CALLS.fullmatch(key) for call in _calls_in(fields[key])]
    _, text = (calls and turn_of({"role": ASSISTANT, "tool_calls": calls})) or UNREAD
    if not text or any(role == ASSISTANT and text in own for role, own in said):
        return said
    if said and said[-1][0] == ASSISTANT:
        return [*said[:-1], (ASSISTANT, f"{said[-1][1]}\n{text}".strip())]
    return [*said, (ASSISTANT, text)]


def _calls_in(value: Any) -> list[Any]:
    """A table holds them as JSON. A number only counts them."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    calls = value if isinstance(value, list) else [value]
    return [call for call in calls if call and not isinstance(call, int | float)]


def answered_in(value: Any) -> list[list[Turn]]:
    """Return the turns of each choice of a logged reply. One that cannot be read has no text."""
    match value := _decoded(value):
        case {"choices": [*choices]} | {"candidates": [*choices]} if all(map(_is_choice, choices)):
            return [_said_in(choice.get("message") or choice) for choice in choices] or [[UNREAD]]
        case {"status_code": _, "body": body}:  # A line of a batch's results.
            return answered_in(body)
    return [_said_in(value)]


def _said_in(value: Any) -> list[Turn]:
    match value:
        case {"output": [*items]} if _is_output(items):
            return _said_in(items)
        case [*parts] if any(isinstance(p, dict) and p.get("type") in _PARTS for p in parts):
            return _said_in({"parts": parts})
        case [*items] if _is_output(items):
            said = (text for role, text in _turns_in(items) if role == ASSISTANT and text)
            return [(ASSISTANT, "\n".join(said))]
        case {"error": failure} if failure:
            return [UNREAD]
        case {"messages": [*messages], **rest} if turns := _turns_in(messages):
            return [*turns, (ASSISTANT, beside)] if (beside := prose_in(rest)) else turns
        case {"message": {"role": _} as message} | {"content": {"parts": _} as message}:
            return with_calls(_said_in(message), value)
    if turns := _turns_in(value):
        return turns
    if isinstance(value, dict) and not value.keys() <= _OF_A_MESSAGE | _OF_A_CHOICE:
        return [(ASSISTANT, prose_in(value))]  # An answer with a structure of its own.
    if isinstance(value, bool | int | float):
        value = as_text(value)
    message = value if isinstance(value, dict) else {"parts": value}
    return [turn_of(message | {"role": ASSISTANT}) or UNREAD]


def _is_choice(value: Any) -> bool:
    marks = _OF_A_CHOICE | {"message", "content"}
    return isinstance(value, dict) and bool(value.keys() & marks)


def _turns_in(value: Any) -> list[Turn]:
    """Those of one message or of a list of them. Nothing, if `value` is neither."""
    items = value if isinstance(value, list) else [value]
    turns = [turn_of(item) for item in items]
    if not any(turns):
        return []
    said = zip(items, turns, strict=True)
    return [turn or UNREAD for item, turn in said if turn or not _is_step(item)]


def _is_step(item: Any) -> bool:
    """Whether it is a response's reasoning, or its use of a tool."""
    kind = str(item.get("type")) if isinstance(item, dict) else ""
    return kind in THOUGHT_PARTS or kind.endswith(("_call", "_request", "_list_tools", "_response"))


def _is_output(items: list[Any]) -> bool:
    """Whether these are the items of one response, all of which its reader knows."""
    return all(
        isinstance(item, dict)
        and (
            _is_step(item)
            or (item.get("type"), item.get("role", ASSISTANT)) == ("message", ASSISTANT)
        )
        for item in items
    )


def _decoded(value: Any) -> Any:
    """Exports often hold a request or reply as a string of JSON. A model's own JSON stays text."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            match inner := json.loads(value):
                case {"choices": [{"message": _}, *_]} | {"object": "response"}:
                    return inner
                case {"messages": [{"role": _}, *_]} | [{"role": _, "content": _}, *_]:
                    return inner
                case {"role": "assistant" | "user", "content": _} | [{"role": _, "parts": _}, *_]:
                    return inner
    return value
