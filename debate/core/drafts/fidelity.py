"""What code can check of a new answer: its format, its sources and its discretion."""

import json
import re
from typing import Any, TypeVar

from jsonschema import Draft202012Validator, validators
from referencing import Registry

from debate.core.drafts.draft import TEXT, Draft
from debate.models.thoughts import visible
from debate.text.conversation import Turns
from debate.text.escapes import with_letters

T = TypeVar("T")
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
_NOT_JSON = object()


def fenced_like(new: Draft[T], draft: Draft[T]) -> Draft[T]:
    """Return `new` without a code fence around its JSON, if the draft's came bare."""
    is_bare_json = not _FENCED.match(draft.body) and implied_schema(draft.body)
    if not (is_bare_json and _FENCED.match(text := new.texts.get(TEXT, ""))):
        return new
    return new.saying({**new.texts, TEXT: _unfenced(text).strip()})


def broken_format(new: Draft[Any], draft: Draft[Any]) -> str:
    """Why a program that reads `draft` could not read `new`, if it could not."""
    schemas = {**draft.schemas, **new.schemas}
    for name, text in new.texts.items():
        old = visible(draft.texts.get(name, ""))
        content = _unfenced(visible(text))
        is_beside_call = new.calls and name == TEXT
        schema = None if is_beside_call else schemas.get(name) or implied_schema(old)
        if schema and not _matches(content, schema):
            return "it does not match the schema"
    return ""


def flaw(text: str, draft: str, turns: Turns) -> str:
    """Why `text` cannot answer these turns in place of `draft`, if it cannot.

    With an empty draft, `text` is the model's first answer, and may cite what it likes.
    """
    known = "\n".join([*(said for _, said in turns), with_letters(draft)]).casefold()
    text = with_letters(text)
    if draft and any(source.casefold() not in known for source in _SOURCE.findall(text)):
        return "it cites a source that was not given"
    # A chat about football may well speak of a referee.
    phrases = (
        re.sub(r"^(the|this|our|these) ", "", p.casefold()) for p in _BACKSTAGE.findall(text)
    )
    return "it speaks of the debate" if any(phrase not in known for phrase in phrases) else ""


def implied_schema(draft: str) -> dict[str, Any] | None:
    """A prompt can ask for JSON without a schema. The new answer then keeps the draft's keys."""
    value = _parsed(_unfenced(draft))
    if isinstance(value, dict):
        return {"type": "object", "required": list(value)}
    return {"type": "array"} if isinstance(value, list) else None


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
