"""Read a request and a response of Google's `generate_content`, as its client dumps them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from debate.core.drafts.draft import Draft
from debate.formats import text_runs
from debate.formats.structure import Demands, draft_of
from debate.formats.turns import Turn, as_text, turns_of
from debate.models.chats import Json
from debate.models.gemini_contents import is_text, parts_of, reply_of, with_parts

# These tell of the old words: as tokens, or as the place from which the server would go on.
_OF_THE_OLD_WORDS = ("logprobs_result", "avg_logprobs", "continuation_token")


def turns(request: Json) -> list[Turn]:
    """A chat keeps each chunk of a stream as a content of its own. Here they are one turn."""
    system = [request["system"] | {"role": "system"}] if request.get("system") else []
    merged: list[Json] = []
    for content in (*system, *request["contents"]):
        role = content.get("role") or "user"
        for part in content.get("parts") or ():
            if result := part.get("function_response"):
                merged.append({"role": "tool", "parts": [{"text": _as_result(result)}]})
            elif merged and merged[-1]["role"] == role:
                merged[-1]["parts"].append(part)
            else:
                merged.append({"role": role, "parts": [part]})
    return turns_of(turn | {"parts": list(_readable(turn))} for turn in merged)


def _as_result(result: Json) -> str:
    try:
        return as_text(result.get("response"))
    except TypeError:  # A function may return what JSON cannot hold, such as a date.
        return str(result["response"])


def _readable(turn: Json) -> Iterator[Json]:
    parts = text_runs.joined(turn["parts"], is_text) if turn["role"] == "model" else turn["parts"]
    return (part for part in parts if is_text(part) or "function_call" in part)


def drafts(demands: Demands, response: Json) -> list[Draft[Json]]:
    """Return a draft for each candidate. A prompt that was blocked has none, and an empty draft."""
    candidates = response.get("candidates") or [{}]
    return [_draft(demands, response, index, each) for index, each in enumerate(candidates)]


def _draft(demands: Demands, response: Json, index: int, candidate: Json) -> Draft[Json]:
    old = parts_of(candidate)
    parts = text_runs.joined(old, is_text)
    texts: list[tuple[str, Any]] = []
    for place, part in enumerate(parts):
        texts += [("text", ("parts", place, "text"))] if is_text(part) else []
        texts.append(("transcript", ("parts", place, "audio_transcription", "text")))
    calls = [
        (part["function_call"].get("name", ""), ("parts", place, "function_call", "args"))
        for place, part in enumerate(parts)
        if "function_call" in part
    ]

    def rebuild(fields: Json) -> Json:
        edited = text_runs.split_like(old, fields["parts"], is_text)
        return _after_edits(candidate, [part for part in edited if part != {"text": ""}])

    read = reply_of(response, index)
    found = draft_of(candidate, read, {"parts": parts}, texts, calls, demands, rebuild)
    return replace(found, has_no_end=not (candidate.get("finish_reason") or read.finish != "stop"))


def _after_edits(candidate: Json, parts: list[Json]) -> Json:
    """The candidate with these parts. A source keeps its words, or goes if they are gone."""
    new = {k: v for k, v in with_parts(candidate, parts).items() if k not in _OF_THE_OLD_WORDS}
    if grounding := candidate.get("grounding_metadata"):
        supports = (_support(each, parts) for each in grounding.get("grounding_supports") or ())
        new["grounding_metadata"] = grounding | {"grounding_supports": list(filter(None, supports))}
    if cited := (candidate.get("citation_metadata") or {}).get("citations"):
        before, after = (_bytes(each) for each in (parts_of(candidate), parts))
        places = (
            _place(c, before[c.get("start_index", 0) : c.get("end_index")], after) for c in cited
        )
        new["citation_metadata"] = {"citations": list(filter(None, places))}
    return new


def _support(support: Json, parts: list[Json]) -> Json | None:
    segment = support.get("segment") or {}
    for index, part in enumerate(parts):
        if placed := _place(segment, _bytes([segment]), _bytes([part])):
            return support | {"segment": placed | {"part_index": index}}
    return None


def _place(offsets: Json, words: bytes, text: bytes) -> Json | None:
    """`offsets` at the nearest place where `text` has these words. Google counts in bytes."""
    starts = [found.start() for found in re.finditer(re.escape(words), text)] if words else []
    if not starts:
        return None
    start = min(starts, key=lambda start: abs(start - offsets.get("start_index", 0)))
    return offsets | {"start_index": start, "end_index": start + len(words)}


def _bytes(parts: list[Json]) -> bytes:
    return "".join(part["text"] for part in parts if is_text(part)).encode(errors="replace")
