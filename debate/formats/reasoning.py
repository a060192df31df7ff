"""Take the model's reasoning out of a reply. No referee reads it, and it may quote a brief."""

from typing import Any

from debate.models.chats import THOUGHT_PARTS, Json

_FIELDS = ("reasoning", "reasoning_content", "reasoning_details", "thinking", "thinking_blocks")
_COPIES = "provider_specific_fields"  # LiteLLM's.
# Nobody can read these, and a server may need them back with a tool's result.
_SEALED = ("reasoning.encrypted", "redacted_thinking")
_WITHOUT_WORDS = ("type", "id", "index", "status", "encrypted_content")


def without_thought_parts(parts: Any) -> Any:
    """Return a message's content, or a response's output, without the words of its reasoning.

    An item of the Responses API stays, emptied, since a call that is sent back must follow it.
    """
    if not isinstance(parts, list):
        return parts
    kept = []
    for part in parts:
        if not (isinstance(part, dict) and part.get("type") in THOUGHT_PARTS):
            kept.append(part)
        elif "id" in part:
            kept.append(_emptied(part))
    return kept


def without_thought_fields(message: Json) -> Json:
    """The fields stay, emptied, as some servers want them back."""
    new = message | {key: _emptied(message[key]) for key in _FIELDS if message.get(key)}
    if isinstance(copies := message.get(_COPIES), dict):
        new[_COPIES] = without_thought_fields(copies)
    return new


def _emptied(thought: Any) -> Any:
    if isinstance(thought, list):
        parts = [part for part in thought if isinstance(part, dict)]
        return [
            part | {"thinking": ""} if _is_signed(part) else part
            for part in parts
            if _is_signed(part) or part.get("type") in _SEALED
        ]
    if not isinstance(thought, dict):
        return type(thought)()
    kept = {key: thought[key] for key in _WITHOUT_WORDS if key in thought}
    return kept | ({"summary": []} if "summary" in thought else {})


def _is_signed(part: Json) -> bool:
    """Claude wants the signature of its thinking back with a tool's result."""
    return part.get("type") == "thinking" and bool(part.get("signature"))
