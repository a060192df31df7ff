"""The events that stream a message of Anthropic's."""

from collections.abc import Iterator, Sequence

from debate.formats.turns import as_text
from debate.guard.shown_review import KEY
from debate.models import chats
from debate.models.anthropic_messages import blocks_of, is_text
from debate.models.chats import Json

_OF_THE_END = ("stop_reason", "stop_sequence", "stop_details", "container")


def text_of(event: Json) -> str:
    match event:
        case {"delta": {"type": "text_delta", "text": str(text)}}:
            return text
        case {"content_block": {"type": "text", "text": str(text)}}:
            return text
        case {"message": dict(begun)}:
            return "".join(block["text"] for block in blocks_of(begun) if is_text(block))
    return ""


def leading_to(final: Json, sent: Sequence[Json]) -> Iterator[Json]:
    """The events from those `sent`, which are none or end with text, to the end of `final`."""
    blocks, first = blocks_of(final), 0
    if sent:
        index = sent[-1]["index"]
        here = [event.get("delta") or {} for event in sent if event.get("index") == index]
        rest, blocks = _unsent(blocks, sum(len(text_of(event)) for event in sent))
        cited = [delta.get("citation") for delta in here]
        later = [each for each in rest.get("citations") or () if each not in cited]
        yield from _deltas(rest | {"citations": later}, index)
        first = index + 1
    else:
        begun = {key: None for key in _OF_THE_END[:3] if key in final}
        yield {"type": "message_start", "message": final | begun | {"content": []}}
    for index, block in enumerate(blocks, first):
        yield {"type": "content_block_start", "index": index, "content_block": _begun(block)}
        yield from _deltas(block, index)
    end = {key: final[key] for key in _OF_THE_END if key in final}
    yield {"type": "message_delta", "delta": end, "usage": final["usage"], KEY: final[KEY]}
    yield {"type": "message_stop"}


def _unsent(blocks: list[Json], count: int) -> tuple[Json, list[Json]]:
    """What is left of the block in which the first `count` characters end, and the later ones."""
    for place, block in enumerate(blocks):
        if is_text(block):
            if count <= len(block["text"]):
                return block | {"text": block["text"][count:]}, blocks[place + 1 :]
            count -= len(block["text"])
    return {}, []


def _begun(block: Json) -> Json:
    """The block without what its deltas bring."""
    if is_text(block):
        return block | {"text": ""} | ({"citations": []} if block.get("citations") else {})
    if block.get("type") == "thinking":
        return block | {"thinking": "", "signature": ""}
    return block | {"input": {}} if "input" in block else block


def _deltas(block: Json, index: int) -> Iterator[Json]:
    deltas: list[tuple[str, str, object]] = []
    if is_text(block):
        deltas += [("citations", "citation", each) for each in block.get("citations") or ()]
        deltas += [("text", "text", word) for word in chats.words(block["text"])]
    elif block.get("type") == "thinking":
        deltas += [(key, key, block[key]) for key in ("thinking", "signature") if block.get(key)]
    elif "input" in block:
        deltas.append(("input_json", "partial_json", as_text(block["input"])))
    for kind, key, value in deltas:
        delta = {"type": f"{kind}_delta", key: value}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
    yield {"type": "content_block_stop", "index": index}
