"""Change every text of a request or a reply, in any client's form. No role or id is touched."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from debate.models.chats import THOUGHT_PARTS, Json
from debate.records import digest

Change = Callable[[str], str]
# In the order in which a model reads them.
_TEXT_KEYS = (
    *("instructions", "system", "prompt", "variables", "messages", "contents", "choices"),
    *("candidates", "message", "title", "input", "content", "parts", "text", "refusal", "json"),
    *("citations", "cited_text", "tool_calls", "function_call", "function", "custom", "arguments"),
    *("args", "partial_json", "function_response", "response", "results", "output", "output_text"),
    "prediction",
)
_DATA_KEYS = ("variables", "input", "json", "arguments", "args", "response")
_NO_TEXT = re.compile(r"image|audio|video|screenshot|document|file$|media|item_reference|upload")
# Google names a part by its field, and not by a type.
_FIELDS_WITHOUT_TEXT = ("inline_data", "file_data", "cached_content")


def in_texts(change: Change, value: Any) -> Any:
    """Return `value` with `change` applied to its texts. Reasoning may be signed, and so stays."""
    if isinstance(value, list):
        return [in_texts(change, part) for part in value]
    if not isinstance(value, dict):
        return change(value) if isinstance(value, str) else value
    if value.get("type") in THOUGHT_PARTS or value.get("thought") is True:
        return value
    new = dict(value)
    for key in filter(value.__contains__, _TEXT_KEYS):
        is_data = key in _DATA_KEYS and isinstance(value[key], dict)
        new[key] = (in_data if is_data else in_texts)(change, value[key])
    if value.get("role") == "user" and value.get("name"):
        new["name"] = speaker(value["name"])
    return new


def in_data(change: Change, data: Any) -> Any:
    """Apply `change` to a value as one text of JSON, where its keys say what each part is."""
    return json.loads(change(json.dumps(data, ensure_ascii=False, default=str)))


def speaker(name: str) -> str:
    """What stands for the name of a message's author, where no brackets are allowed."""
    return f"speaker_{digest(name)[:6]}"


def attachments(value: Any) -> Iterator[str]:
    """The type of each part whose content is no text, such as an image or a file."""
    for part in _objects(value):
        kind = part.get("type")
        if isinstance(kind, str) and _NO_TEXT.search(kind):
            yield kind
        yield from filter(part.get, _FIELDS_WITHOUT_TEXT)


def fixed_choices(schemas: Any) -> Iterator[str]:
    """The texts among which the schemas make a model choose."""
    for part in _objects(schemas, skipped=()):
        listed = part["enum"] if isinstance(part.get("enum"), list) else [part.get("const")]
        yield from (choice for choice in listed if isinstance(choice, str))


def _objects(
    value: Any, skipped: tuple[str, ...] = ("args", "json", "response", "annotations")
) -> Iterator[Json]:
    if isinstance(value, dict):
        yield value
        value = [part for key, part in value.items() if key not in skipped]
    for part in value if isinstance(value, list) else ():
        yield from _objects(part, skipped)
