"""Where a client's format keeps a reply's texts: take them out, and put mended ones back."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from debate.models.chats import THOUGHT_PARTS, Json
from debate.text.differences import moved

Path = tuple[str | int, ...]
Places = dict[str, Path]
"""For each text of a reply, its name and the keys that lead to it.

An object or a list in such a place is read and mended as a text of JSON.
"""


def in_content(content: Any, *path: str | int) -> Iterator[tuple[str, Path]]:
    """The texts and refusals of a message's content, which is a text or a list of parts."""
    if isinstance(content, str):
        yield "text", path
    for index, part in enumerate(content if isinstance(content, list) else ()):
        if isinstance(part, str):
            yield "text", (*path, index)
        elif isinstance(part, dict) and part.get("type") not in THOUGHT_PARTS:
            yield from ((key, (*path, index, key)) for key in ("text", "refusal"))


def found(reply: Any, candidates: Iterable[tuple[str, Path]]) -> Places:
    """Return the places that hold some text. A second of one name is "text 2", and so on."""
    places: Places = {}
    counts: dict[str, int] = {}
    for name, path in candidates:
        if _text_at(reply, path).strip():
            while (unique := f"{name} {counts[name]}" if name in counts else name) in places:
                counts[name] = counts.get(name, 1) + 1
            places[unique] = path
    return places


def texts_in(reply: Any, places: Places) -> dict[str, str]:
    return {name: _text_at(reply, path) for name, path in places.items()}


def with_texts(reply: Json, places: Places, texts: Mapping[str, str]) -> Json:
    """Return a copy of `reply` with these texts in their places."""
    for name, path in places.items():
        if texts[name] != _text_at(reply, path):
            reply = _put(reply, path, texts[name])
    return reply


def _text_at(reply: Any, path: Path) -> str:
    if isinstance(value := _at(reply, path), dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    return value if isinstance(value, str) else ""


def _like(old: Any, text: str) -> Any:
    """`text` in the form of `old`. An edit that broke the JSON stays text, and fails its check."""
    with suppress(ValueError):
        return text if isinstance(old, str) else json.loads(text)
    return text


def _at(value: Any, path: Path) -> Any:
    for key in path:
        if isinstance(key, str) and not isinstance(value, dict):
            return None
        value = value.get(key) if isinstance(key, str) else value[key]
    return value


def _put(value: Any, path: Path, text: str) -> Any:
    key, *rest = path
    copy = value.copy()
    copy[key] = _put(value[key], tuple(rest), text) if rest else _like(value[key], text)
    if isinstance(copy, dict):
        # These would still say the words that went: as tokens, or aloud.
        if copy.get("logprobs"):
            copy["logprobs"] = [] if isinstance(copy["logprobs"], list) else None
        if key == "transcript":
            copy["data"] = ""
        is_prose = not rest and key != "refusal" and isinstance(value[key], str)
        if is_prose and isinstance(copy.get("annotations"), list):
            fitted = (_fitted(note, value[key], text) for note in copy["annotations"])
            copy["annotations"] = list(filter(None, fitted))
    return copy


def _fitted(note: Any, old: str, new: str) -> Any:
    """The annotation with offsets that fit the new text, or None if its words are gone."""
    if not isinstance(note, dict):
        return note
    if isinstance(inner := note.get("url_citation"), dict):
        return (fitted := _fitted(inner, old, new)) and note | {"url_citation": fitted}
    keys = [key for key in ("start_index", "end_index", "index") if isinstance(note.get(key), int)]
    offsets = {key: moved(note[key], old, new) for key in keys}
    had_words = note.get("start_index") != note.get("end_index")
    is_gone = had_words and offsets.get("start_index") == offsets.get("end_index")
    return None if is_gone else note | offsets
