"""What code can check of a new answer: its format, its sources and its discretion."""

import json
import re
from typing import Any

from jsonschema import Draft202012Validator, validators
from referencing import Registry

from debate.core.replies import text_of
from debate.records import storable

_SOURCE = re.compile(
    r"(?:https?://|www\.|\b10\.\d{4,}/)[^\s<>\"'\\)\]]*[\w/]|(?<![\w\]])\[\d{1,3}\]|\b\w+ et al\b"
    r"|(?<=\()[A-Z][\w-]+(?=, (?:19|20)\d\d\))"
)
_BACKSTAGE = re.compile(
    r"\b(?:(?:the|this|our) debate(?! (?:over|about|around|on)\b)|debaters?|the referee"
    r"|neutral observer|(?:the|these|panel's) notes|(?:revised|rewritten) version"
    r"|(?:first|previous|original|revised|rewritten|new) answer)\b",
    re.IGNORECASE,
)
_FENCED = re.compile(r"\A\s*```\w*\s*(.*?)```\s*\Z", re.DOTALL)
_ESCAPES = re.compile(r"\\\\|((?:\\u[0-9a-fA-F]{4})+)")
_NOT_JSON = object()


def flaw(text: str, draft: str, schema: dict[str, Any] | None, sources: str) -> str:
    """Why `text` cannot replace `draft`, if it cannot. `sources` is the chat and the draft.

    With an empty draft, `text` is the model's first answer, and may cite what it likes.
    """
    if not text:
        return "it is empty"
    # Only a caller whose draft came in a code fence is known to cope with one.
    content = _unfenced(text) if _FENCED.match(draft) else text
    if (schema := schema or implied_schema(draft)) and not _matches(content, schema):
        return "it does not match the schema"
    known, text = sources.casefold(), unescaped(text)
    if draft and any(source.casefold() not in known for source in _SOURCE.findall(text)):
        return "it cites a source that was not given"
    # A chat about football may well speak of a referee.
    phrases = (
        re.sub(r"^(the|this|our|these) ", "", p.casefold()) for p in _BACKSTAGE.findall(text)
    )
    return "it speaks of the debate" if any(phrase not in known for phrase in phrases) else ""


def has_citations(text: str) -> bool:
    return bool(_SOURCE.search(unescaped(text)))


def drops_citations(draft: str, text: str) -> bool:
    return has_citations(draft) and not has_citations(text)


def implied_schema(draft: str) -> dict[str, Any] | None:
    """A prompt can ask for JSON without a schema. The new answer then keeps the draft's keys."""
    value = _parsed(_unfenced(draft))
    if isinstance(value, dict):
        return {"type": "object", "required": list(value)}
    return {"type": "array"} if isinstance(value, list) else None


def unescaped(text: str) -> str:
    """`text` with JSON's escapes for letters undone, or they would hide words from a reader."""

    def letters(match: re.Match[str]) -> str:
        return storable(json.loads(f'"{match[0]}"')) if match[1] else match[0]

    return _ESCAPES.sub(letters, text)


def prose_in(text: str) -> str:
    """The strings of a JSON answer, one to a line. Any other answer is prose as it stands."""
    value = _parsed(_unfenced(text))
    return "\n".join(_strings(value)) if isinstance(value, dict | list) else text


def _strings(value: Any) -> list[str]:
    found, left = [], [value]
    while left:
        part = left.pop()
        if isinstance(part, str):
            found.append(text_of(part))
        elif isinstance(part, dict | list):
            left += reversed(part.values() if isinstance(part, dict) else part)
    return found


def _unfenced(text: str) -> str:
    return _FENCED.sub(r"\1", text)


def _matches(text: str, schema: dict[str, Any]) -> bool:
    if (value := _parsed(text)) is _NOT_JSON:
        return False
    kind = validators.validator_for(schema, Draft202012Validator)
    try:
        # The schema is the caller's. With an empty registry, no `$ref` in it is ever fetched.
        return bool(kind(schema, registry=Registry()).is_valid(value))
    except Exception:  # A broken schema fails in many ways, and vouches for nothing.
        return False


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return _NOT_JSON
