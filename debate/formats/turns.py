"""The turns of a conversation, in the forms in which clients send them and logs keep them.

Other providers' forms are put into OpenAI's, so that one reader finds the texts of them all.
"""

import json
import unicodedata
from collections.abc import Iterable
from typing import Any

from debate.formats import chat_format, response_format
from debate.models import chats
from debate.models.chats import THOUGHT_PARTS, Json
from debate.text.passages import has_prose, read_passages

Turn = tuple[str, str]
"""A role and its text."""
ASSISTANT = "assistant"
ROLES = ("system", "user", ASSISTANT, "tool")
_SYNONYMS = {
    "developer": "system",
    "human": "user",
    "function": "tool",
    **dict.fromkeys(("ai", "model", "bot", "chatbot", "agent", "aimessagechunk"), ASSISTANT),
}
_CALL_PARTS = ("tool_use", "tool_call", "tool-call", "function_call")
_CONTENT = ("content", "parts", "text")
_ARGUMENTS = ("arguments", "args", "input")


def turns_of(messages: Iterable[Any]) -> list[Turn]:
    """Return the turns of messages or of a response's items. What is no turn is passed over."""
    return [turn for message in messages if (turn := turn_of(message))]


def turn_of(message: Any) -> Turn | None:
    """The text of the assistant's turn is all that it said, with a call as `tool(arguments)`."""
    match message:
        case {"role": str(role), "content": str(text)} if len(message) == 2:
            return _role(role), text
        case {"lc": _, "kwargs": dict(inner)} | {"type": str(), "data": {"content": _} as inner}:
            return turn_of(inner)  # As LangChain stores a message.
        case {"role": str(role)} | {"type": "human" | "ai" | "system" | "tool" as role} if _role(
            role
        ) in ROLES or message.keys() & set(_CONTENT):
            said = _in_chat_form(message)
            if _role(role) != ASSISTANT:
                return _role(role), chats.text_in(said["content"])
            return ASSISTANT, chat_format.drafts({}, {"choices": [{"message": said}]})[0].text
        case {"type": "message"}:
            return turn_of(message | {"role": ASSISTANT})
        case {"type": str()} if response_format.is_call(message):
            return ASSISTANT, response_format.draft({}, {"output": [message]}).text
        case {"type": str(kind), "output": output} if kind.endswith(("_output", "_call")):
            return "tool", chats.text_in(output)
    return None


def as_text(value: Any) -> str:
    """A text as it is, and any other value as JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def prose_in(value: Any) -> str:
    """A value of an unknown form as JSON, if some string in it is more than a word."""
    text = as_text(value)
    return text if has_prose(read_passages({"": text})) and value not in ([], {}) else ""


def _role(name: str) -> str:
    name = unicodedata.normalize("NFKC", name).strip(" .:").lower()
    return _SYNONYMS.get(name, name)


def _in_chat_form(message: Json) -> Json:
    content = next((message[k] for k in _CONTENT if message.get(k)), None)
    listed = message.get("tool_calls")
    calls = [_call(call) for call in (listed if isinstance(listed, list) else ())]
    calls += [_call(message["function_call"])] if message.get("function_call") else []
    texts = []
    for part in content if isinstance(content, list) else [content]:
        match part:
            case None | {"thought": True}:
                pass
            case {"type": kind} if kind in THOUGHT_PARTS:
                pass
            case {"type": kind} if kind in _CALL_PARTS:
                calls.append(_call(part))
            case {"functionCall": call} | {"function_call": dict(call)}:
                calls.append(_call(call))
            case str(text) | {"text": str(text)} | {"refusal": str(text)} | {"content": str(text)}:
                texts.append(text)
            case dict() | list() if not _is_attachment(part):
                texts.append(prose_in(part))
    calls = list({str(call): call for call in calls}.values())  # LangChain holds each twice.
    beside = {key: message.get(key) for key in ("refusal", "audio")}
    return beside | {"content": list(filter(None, texts)), "tool_calls": calls}


def _is_attachment(part: Any) -> bool:
    """Images, sound and files are not read, and are too large to be searched for prose."""
    names = f"{part.get('type')} {list(part)}".lower() if isinstance(part, dict) else ""
    return any(kind in names for kind in ("image", "audio", "file", "inline", "document", "blob"))


def _call(call: Any) -> Json:
    match call:
        case {"function": dict(fields)} | {"custom": dict(fields)} | dict(fields):
            arguments = next((fields[key] for key in _ARGUMENTS if key in fields), None)
            name = as_text(fields.get("name"))
        case _:
            name, arguments = "", call
    return {"function": {"name": name, "arguments": as_text(arguments)}}
