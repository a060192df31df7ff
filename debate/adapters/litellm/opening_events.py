"""In a stream of the Responses API, the gateway mends all events but those that open a part."""

from collections.abc import Sequence
from typing import Any

_OPENED = {"response.output_item": "item", "response.content_part": "part"}
_WORDS = ("arguments", "input", "content", "text", "refusal")


def mend_openings(events: Sequence[Any]) -> None:
    """An opening that holds words gets those of its closing event, or none if deltas bring them."""
    placed = {(_get(event, "type"), *_place(event)): event for event in events}
    in_deltas = {item for kind, item, _ in placed if (kind or "").endswith(".delta")}
    for event in events:
        stem, _, step = (_get(event, "type") or "").rpartition(".")
        if step != "added" or stem not in _OPENED:
            continue
        closing = placed.get((f"{stem}.done", *_place(event)))
        begun, done = (_get(each, _OPENED[stem]) for each in (event, closing))
        done = None if _place(event)[0] in in_deltas else done
        for key in (key for key in _WORDS if _get(begun, key)):
            words = _get(done, key) or type(_get(begun, key))()
            if isinstance(begun, dict):
                begun[key] = words
            else:
                setattr(begun, key, words)


def _place(event: Any) -> tuple[object, object]:
    return _get(event, "output_index"), _get(event, "content_index")


def _get(value: Any, key: str) -> Any:
    """An event and its parts may each be a dict or an object."""
    return value.get(key) if isinstance(value, dict) else getattr(value, key, None)
