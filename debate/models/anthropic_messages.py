"""A message of Anthropic's: what it cost and how it ended, and putting its stream together."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from debate.models import chats, faults
from debate.models.chats import Json
from debate.models.contract import Reply

THOUGHTS = ("thinking", "redacted_thinking")
CACHE_COUNTS = ("cache_read_input_tokens", "cache_creation_input_tokens")
BETAS = "fairdebate_betas"
"""In a request, what is to be sent as the header `anthropic-beta`."""


def blocks_of(message: Json) -> list[Json]:
    return [block for block in message.get("content") or () if isinstance(block, dict)]


def is_text(block: Json) -> bool:
    return block.get("type") == "text" and isinstance(block.get("text"), str)


def reply_of(message: Json) -> Reply:
    usage, blocks = message.get("usage") or {}, blocks_of(message)
    read, written = (usage.get(key) or 0 for key in CACHE_COUNTS)
    # These change the price in the way of a tier.
    premiums = {"speed": "fast", "inference_geo": "us"}
    premium = next((value for key, value in premiums.items() if usage.get(key) == value), None)
    return Reply(
        text="".join(block["text"] for block in blocks if is_text(block)),
        finish=faults.finish_of(message.get("stop_reason")),
        prompt_tokens=(usage.get("input_tokens") or 0) + read + written,
        completion_tokens=usage.get("output_tokens") or 0,
        thought=any(block.get("type") in THOUGHTS for block in blocks),
        **chats.billing(
            premium or usage.get("service_tier"),
            cache_read_tokens=read,
            cache_write_tokens=written,
            cache_write_1h_tokens=(usage.get("cache_creation") or {}).get(
                "ephemeral_1h_input_tokens"
            ),
            web_searches=(usage.get("server_tool_use") or {}).get("web_search_requests"),
        ),
    )


def assembled(events: Sequence[Json]) -> Json:
    """Return the message that these events add up to."""
    # The SDK's `accumulate_event` drops the unfinished end of a tool's input, which must be read
    # too, and parses that input again for each of its pieces.
    message: Json = {}
    blocks: dict[int, Json] = {}
    pieces: dict[tuple[int, str], list[str]] = defaultdict(list)
    for event in events:
        match event:
            case {"type": "message_start", "message": dict(begun)}:
                message |= begun
            case {"type": "content_block_start", "index": index, "content_block": dict(block)}:
                blocks[index] = dict(block)
            case {"index": index, "delta": {"citation": citation}} if index in blocks:
                blocks[index]["citations"] = [*(blocks[index].get("citations") or ()), citation]
            case {"index": index, "delta": dict(delta)} if index in blocks:
                for key in delta.keys() - {"type"}:
                    pieces[index, key] += [delta[key]] if isinstance(delta[key], str) else []
            case {"type": "message_delta", "delta": dict(delta), **rest}:
                counts = {k: v for k, v in (rest.get("usage") or {}).items() if v is not None}
                message |= rest | delta | {"usage": (message.get("usage") or {}) | counts}
    for (index, key), parts in pieces.items():
        if key != "partial_json":
            blocks[index][key] = (blocks[index].get(key) or "") + "".join(parts)
        elif any(parts):
            blocks[index]["input"] = _parsed("".join(parts))
    return message | {"content": [*blocks_of(message), *blocks.values()]}


def _parsed(text: str) -> Any:
    """An input that was cut off stays the text that it is."""
    try:
        return json.loads(text)
    except ValueError:
        return text
