"""A response of Google's, as its client dumps it: what it cost, how it ended, and its stream."""

from collections.abc import Sequence
from typing import Any

from debate.models import chats, faults
from debate.models.chats import Json
from debate.models.contract import Reply

_STANDARD = (None, "on_demand", "unspecified", "traffic_type_unspecified")


def parts_of(candidate: Json) -> list[Json]:
    return list((candidate.get("content") or {}).get("parts") or ())


def with_parts(candidate: Json, parts: Sequence[Json]) -> Json:
    return candidate | {"content": {"role": "model", "parts": list(parts)}}


def is_text(part: Json) -> bool:
    return isinstance(part.get("text"), str) and not part.get("thought")


def text_of(candidate: Json) -> str:
    return "".join(part["text"] for part in parts_of(candidate) if is_text(part))


def reply_of(response: Json, index: int = 0) -> Reply:
    """One candidate of a response. The server counts all their tokens together, with the first."""
    candidate = (response.get("candidates") or [{}])[index]
    is_blocked = (response.get("prompt_feedback") or {}).get("block_reason")
    finish = "refused" if is_blocked else faults.finish_of(candidate.get("finish_reason"))
    spent: Json = {"cost": 0.0} if index else _spent(response.get("usage_metadata") or {})
    return Reply(text=text_of(candidate), finish=finish, **spent)


def _spent(usage: Json) -> Json:
    def count(*kinds: str) -> int:
        return sum(usage.get(f"{kind}_token_count") or 0 for kind in kinds)

    def sound(side: str) -> int:
        listed = usage.get(f"{side}_tokens_details") or ()
        return sum(d.get("token_count") or 0 for d in listed if d.get("modality") == "AUDIO")

    tier: Any = usage.get("service_tier") or usage.get("traffic_type")
    tier = tier and tier.lower().removeprefix("on_demand_")
    return {
        "prompt_tokens": count("prompt", "tool_use_prompt"),
        "completion_tokens": count("candidates", "thoughts"),
        "thought": bool(count("thoughts")),
        **chats.billing(
            None if tier in _STANDARD else tier,
            cache_read_tokens=count("cached_content"),
            input_audio_tokens=sound("prompt"),
            output_audio_tokens=sound("candidates"),
        ),
    }


def assembled(chunks: Sequence[Json]) -> Json:
    """Return the response that these chunks add up to."""
    whole: Json = {}
    candidates: dict[int, Json] = {}
    parts: dict[int, list[Json]] = {}
    for chunk in chunks:
        whole |= chunk
        for candidate in chunk.get("candidates") or ():
            index = candidate.get("index") or 0
            candidates[index] = candidates.get(index, {}) | candidate
            for part in parts_of(candidate):
                _extend(parts.setdefault(index, []), part)
    ordered = [with_parts(candidates[i], parts.get(i, [])) for i in sorted(candidates)]
    return whole | {"candidates": ordered}


def _extend(parts: list[Json], part: Json) -> None:
    """A signature ends the text that it signs."""
    last = parts[-1] if parts else {}
    goes_on = "text" in last and "text" in part and last.get("thought") == part.get("thought")
    if goes_on and "thought_signature" not in last:
        parts[-1] = last | part | {"text": last["text"] + part["text"]}
    else:
        parts.append(part)
