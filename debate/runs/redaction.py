"""A logged review without people's addresses and numbers."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from debate.runs.logged_reviews import pseudonym
from debate.runs.stored_records import Item
from debate.text.personal_data import dotted, hidden, labelled_numbers

# The keys whose values no user or model wrote.
_OURS = {"key", "time", "version", "request_id", "response_id", "model", "settings"}
# These may be cut from the draft in the middle of a number.
_EXCERPTS = {"quote", "before", "replaces", "sent_before", "text", "before_edits"}


def redacted(item: Item) -> Item:
    """Each text keeps its length, so the offsets of edits and the quotes still fit the draft."""
    fields = item.model_dump(mode="json")
    user, metadata = fields["data"].pop("user", ""), fields["data"].pop("metadata", {})
    labelled = {number for text in {*strings_in(fields)} for number in labelled_numbers(text)}
    draft = item.data["draft"] or ""

    @cache
    def hide(text: str) -> str:
        text = hidden(text)
        for number in labelled:
            text = text.replace(number, dotted(number))
        return text

    def walk(value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {k: part if k in _OURS else walk(part, k) for k, part in value.items()}
        if isinstance(value, list):
            return [walk(part, key) for part in value]
        if not isinstance(value, str):
            return value
        start = draft.find(value) if key in _EXCERPTS else -1
        return hide(value) if start < 0 else hide(draft)[start : start + len(value)]

    fields = walk(fields)
    of_caller = {"user": shown_user(user), "metadata": _hidden_metadata(metadata)}
    fields["data"] |= {name: value for name, value in of_caller.items() if value}
    return Item.model_validate(fields)


def shown_user(user: str) -> str:
    """Return the user's name or, if that must be hidden, what can still be searched for."""
    return user if hidden(user) == user else pseudonym(user)


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from strings_in(part)


def _hidden_metadata(value: Any, key: str = "") -> Any:
    """A value is read after its key, which may say that it is a passport's number."""
    if isinstance(value, dict):
        return {hidden(name): _hidden_metadata(part, name) for name, part in value.items()}
    if isinstance(value, list):
        return [_hidden_metadata(part, key) for part in value]
    label = f"{key}: "
    shown = hidden(f"{label}{value}")[len(label) :]
    return value if shown == str(value) else shown
