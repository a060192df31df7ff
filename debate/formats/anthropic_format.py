"""Read a request and a message of Anthropic's Messages API."""

from collections.abc import Iterator
from dataclasses import replace

from debate.core.drafts.draft import Draft
from debate.formats import text_runs
from debate.formats.structure import Demands, demands_of, draft_of
from debate.formats.turns import ASSISTANT, Turn, turns_of
from debate.models import chats
from debate.models.anthropic_messages import THOUGHTS, blocks_of, is_text, reply_of
from debate.models.chats import Json


def turns(request: Json) -> list[Turn]:
    """The results of tools come in the user's turn, and get turns of their own."""
    system = [{"role": "system", "content": request["system"]}] if request.get("system") else []
    return turns_of(each for m in (*system, *request.get("messages", ())) for each in _split(m))


def _split(message: Json) -> Iterator[Json]:
    if not isinstance(message.get("content"), list):
        yield message
        return
    said = []
    for block in blocks_of(message):
        match block:
            case {"type": "tool_result"}:
                yield {"role": "tool", "content": block.get("content")}
            case {"type": "document", "source": {"type": "text", "data": text}}:
                said.append({"type": "text", "text": text})
            case {"type": "text" | "tool_use" | "compaction"}:
                said.append(block)
            case _ if message.get("role") != ASSISTANT:
                said.append(block)
    if message.get("role") == ASSISTANT:
        said = text_runs.joined(said, is_text)
    if said or message.get("tool_calls"):
        yield message | {"content": said}


def demands(request: Json) -> Demands:
    tools = [
        {"type": "function", "function": _as_function(tool)} if "input_schema" in tool else tool
        for tool in request.get("tools") or ()
    ]
    shape = (request.get("output_config") or {}).get("format") or request.get("output_format")
    return demands_of(chats.schema_of(shape), tools, request.get("tool_choice"))


def _as_function(tool: Json) -> Json:
    described = {key: tool[key] for key in ("name", "description") if key in tool}
    return described | {"parameters": tool["input_schema"]}


def draft(request: Json, message: Json) -> Draft[Json]:
    blocks = blocks_of(message)
    content = text_runs.joined(blocks, is_text)
    texts = [("text", ("content", i, "text")) for i, block in enumerate(content) if is_text(block)]
    texts += [
        ("unfinished", ("incomplete_content", index, key))
        for index in range(len(message.get("incomplete_content") or ()))
        for key in ("text", "partial_json")
    ]
    calls = [
        (block.get("name", ""), ("content", index, "input"))
        for index, block in enumerate(content)
        if block.get("type") == "tool_use"
    ]

    def rebuild(fields: Json) -> Json:
        edited = text_runs.split_like(blocks, fields["content"], is_text)
        return fields | {"content": _after_edits(blocks, edited)}

    fields = message | {"content": content}
    found = draft_of(message, reply_of(message), fields, texts, calls, demands(request), rebuild)
    kinds = {block.get("type") for block in blocks}
    # Code may have changed the files of a container that the caller keeps.
    has_acted = "mcp_tool_use" in kinds or ("server_tool_use" in kinds and request.get("container"))
    return replace(found, has_no_end=not message.get("stop_reason"), has_acted=bool(has_acted))


def _after_edits(old: list[Json], new: list[Json]) -> list[Json]:
    """The blocks in a state in which the server takes them back in the next request.

    It rejects a blank text, and thinking whose signature is for other words before it. A citation
    vouches for the old words, and may quote them.
    """
    kept: list[Json] = []
    is_changed = False
    for before, block in zip(old, new, strict=True):
        is_changed |= block != before
        if not is_text(block) or block == before:
            kept += [] if is_changed and block.get("type") in THOUGHTS else [block]
        elif block["text"].strip():
            is_same = block["text"].strip() == before["text"].strip()
            kept.append(block if is_same else {k: v for k, v in block.items() if k != "citations"})
        elif kept and is_text(kept[-1]):
            kept[-1] = kept[-1] | {"text": kept[-1]["text"] + block["text"]}
    return kept
