"""Between LangChain's messages and screening."""

import contextvars
import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, HumanMessage
from langchain_core.messages.ai import UsageMetadata, subtract_usage
from langchain_core.messages.tool import tool_call_chunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, LLMResult
from langchain_core.runnables.config import var_child_runnable_config
from langchain_core.tools import StructuredTool
from langchain_core.utils.function_calling import convert_to_json_schema, convert_to_openai_tool
from langsmith import tracing_context
from pydantic import BaseModel

from debate.core.drafts.draft import TEXT, Draft
from debate.core.transcript import Review
from debate.formats import places, response_format
from debate.formats.message_texts import Change, in_data, in_texts, speaker
from debate.formats.reasoning import without_thought_fields, without_thought_parts
from debate.formats.structure import demands_of, draft_of
from debate.guard.shown_review import KEY, ShownReview
from debate.models import chats
from debate.models.backends.langchain_chat import joined, read_message
from debate.models.chats import THOUGHT_PARTS
from debate.models.contract import Reply
from debate.records import storable
from debate.text.endings import is_whole_json

_ROLES = {"human": "user", "ai": "assistant"}
_ARGUMENTS = ("arguments", "args", "input", "partial_json")
_SAMPLING = ("temperature", "top_p", "seed", "max_tokens", "max_completion_tokens")


def turns_of(messages: list[BaseMessage]) -> list[tuple[str, str]]:
    return [(getattr(m, "role", _ROLES.get(m.type, m.type)), str(m.text)) for m in messages]


def with_note(messages: list[BaseMessage], note: str) -> list[BaseMessage]:
    """The messages, with `note` at the end of the user's last turn."""
    if (place := chats.place_for_note([role for role, _ in turns_of(messages)])) is None:
        return [*messages, HumanMessage(note)]
    content = chats.extended(messages[place].content, note)
    noted = messages[place].model_copy(update={"content": content})
    return [*messages[:place], noted, *messages[place + 1 :]]


def sendable(messages: list[BaseMessage]) -> list[BaseMessage]:
    """The messages without any half of an emoji, at which a provider's client would raise.

    One that was debated loses its response's id, by which the model would go on from the draft.
    """

    def cleaned(message: BaseMessage) -> BaseMessage:
        about = message.response_metadata
        if (about.get(KEY) or {}).get("debated"):
            about = {key: value for key, value in about.items() if key not in ("id", KEY)}
        update = {"content": storable(message.content), "response_metadata": about}
        return message.model_copy(update=update)

    return [cleaned(message) for message in messages]


def response_id(message: BaseMessage) -> str | None:
    """The id under which a server of the Responses API keeps it."""
    name = str(message.response_metadata.get("id"))
    return name if name.startswith("resp_") else None


def in_messages(change: Change, messages: list[BaseMessage]) -> list[BaseMessage]:
    return [_rewritten(change, message) for message in messages]


def in_result(change: Change, result: LLMResult) -> LLMResult:
    generations = [
        ChatGeneration(message=_rewritten(change, g.message), generation_info=g.generation_info)
        for g in result.generations[0]
        if isinstance(g, ChatGeneration)
    ]
    return result.model_copy(update={"generations": [generations]})


def _rewritten(change: Change, message: BaseMessage) -> BaseMessage:
    """A copy with `change` applied to its texts, and to those of its tool calls and parsed JSON."""
    content, extra = in_texts(change, message.content), in_texts(change, message.additional_kwargs)
    if isinstance(parsed := extra.get("parsed"), BaseModel):
        fields = in_data(change, parsed.model_dump(mode="json", by_alias=True))
        extra["parsed"] = parsed.model_validate(fields)
    elif parsed:
        extra["parsed"] = in_data(change, parsed)
    update = {"content": content, "additional_kwargs": extra}
    if isinstance(message, AIMessage):
        update["tool_calls"] = in_texts(change, message.tool_calls)
        update["invalid_tool_calls"] = in_texts(change, message.invalid_tool_calls)
    elif isinstance(message, HumanMessage) and message.name:
        update["name"] = speaker(message.name)
    return message.model_copy(update=update)


def schemas_in(options: dict[str, Any], wanted: Any) -> list[Any]:
    """Those of a call's answer and of its tools."""
    return [_schema(wanted or options.get("response_format")), _in_openai_form(options)]


def answer_tools(tools: Sequence[Any]) -> list[chats.Json]:
    """An agent asks for its structured answer through a tool that has nothing to run."""
    idle = (t for t in tools if type(t) is StructuredTool and not (t.func or t.coroutine))
    return [convert_to_openai_tool(tool)["function"] for tool in idle]


def read_generation(
    generation: ChatGeneration, options: dict[str, Any], wanted: Any, answers: Sequence[chats.Json]
) -> Draft[ChatGeneration]:
    """`options` are the call's, and `wanted` is the schema given to `with_structured_output`."""
    message = generation.message
    assert isinstance(message, AIMessage)
    calls, extra = _calls(message), message.additional_kwargs
    schema = _schema(wanted or options.get("response_format"))
    demands = demands_of(schema, _in_openai_form(options), options.get("tool_choice"))
    if calls and wanted:
        answers = [{"name": calls[0][0], "parameters": schema}]
    demands = demands._replace(
        tools=[*demands.tools, *answers],
        answer_tools=[*demands.answer_tools, *(tool["name"] for tool in answers)],
    )
    fields = {"content": message.content, "extra": extra, "calls": [call[1] for call in calls]}
    texts = [
        *places.in_content(message.content, "content"),
        ("refusal", ("extra", "refusal")),
        ("transcript", ("extra", "audio", "transcript")),
    ]
    own = ((call[0], ("calls", index)) for index, call in enumerate(calls))
    called = [*own, *actions_in(message)]
    rebuild = partial(_mended, generation)
    draft = draft_of(generation, read_message(message), fields, texts, called, demands, rebuild)
    about = message.response_metadata  # Many of LangChain's models never give such a reason.
    has_end = about.get("model_provider") != "openai" or about.keys() & {"finish_reason", "status"}
    return replace(draft, has_no_end=not has_end)


def actions_in(message: AIMessage) -> list[tuple[str, places.Path]]:
    """The calls of built-in tools, such as the computer, which are not among its `tool_calls`."""
    lists: dict[places.Path, Any] = {
        ("content",): message.content,
        ("extra", "tool_outputs"): message.additional_kwargs.get("tool_outputs"),
    }
    found: list[tuple[str, places.Path]] = []
    for start, blocks in lists.items():
        for index, block in enumerate(blocks if isinstance(blocks, list) else ()):
            match block:
                case {"type": "non_standard", "value": dict(call)}:
                    place = (*start, index, "value")
                case dict(call):
                    place = (*start, index)
                case _:
                    continue
            if response_format.is_call(call):
                paths = response_format.paths_of_actions(call)
                found += [(call["type"], (*place, *path)) for path in paths]
    return found


def has_cut_call(chunks: Sequence[AIMessageChunk]) -> bool:
    """LangChain closes the open JSON of a call, so that only its chunks show the cut."""
    parts: dict[object, list[str]] = {}
    for call in (call for chunk in chunks for call in chunk.tool_call_chunks):
        name = call["id"] if call["index"] is None else call["index"]
        parts.setdefault(name, []).append(call["args"] or "")
    return not all(is_whole_json("".join(arguments)) for arguments in parts.values())


def _in_openai_form(options: dict[str, Any]) -> list[chats.Json]:
    """A provider's built-in tool may have no such form, and is no structured answer."""
    with suppress(ValueError):
        return [convert_to_openai_tool(tool) for tool in options.get("tools", ())]
    return []


def _mended(generation: ChatGeneration, fields: chats.Json) -> ChatGeneration:
    """A message holds a call's arguments in up to three places, and all get the new ones."""
    message = generation.message
    assert isinstance(message, AIMessage)
    pairs = list(zip(_calls(message), fields["calls"], strict=True))
    by_id = {call[2]: new for call, new in pairs if new != call[1]}
    only = next(iter(by_id.values())) if len(pairs) == 1 and by_id else None

    def with_arguments(value: Any, new: str | None = None) -> Any:
        if isinstance(value, list):
            return [with_arguments(part) for part in value]
        if not isinstance(value, dict):
            return value
        ids = (value[key] for key in ("call_id", "id") if isinstance(value.get(key), str))
        new = next((by_id[name] for name in ids if name in by_id), new)
        inner = {"function": new, "function_call": only}
        return {
            key: (new if isinstance(part, str) else json.loads(new))
            if new is not None and key in _ARGUMENTS
            else with_arguments(part, inner.get(key))
            for key, part in value.items()
        }

    valid, arguments = message.tool_calls, iter(fields["calls"])
    update = {
        "content": with_arguments(fields["content"]),
        "additional_kwargs": with_arguments(fields["extra"]),
        "tool_calls": [call | {"args": json.loads(next(arguments))} for call in valid],
        "invalid_tool_calls": [c | {"args": next(arguments)} for c in message.invalid_tool_calls],
        "response_metadata": _without_logprobs(message.response_metadata),
    }
    info = generation.generation_info and _without_logprobs(generation.generation_info)
    new = ChatGeneration(message=message.model_copy(update=update), generation_info=info)
    return parsed_like(generation, new)


def _without_logprobs(about: chats.Json) -> chats.Json:
    return about | {"logprobs": None} if about.get("logprobs") else about


def portable_options(
    inner: BaseChatModel, options: dict[str, Any], draft: Draft[ChatGeneration]
) -> chats.Json:
    """The caller's tools, format and sampling in OpenAI's form, which any back end takes."""
    given = {key: options.get(key, getattr(inner, key, None)) for key in _SAMPLING}
    body = {key: value for key, value in given.items() if isinstance(value, int | float)}
    if draft.must_call:
        name = draft.calls[0]
        parameters = draft.schemas.get(f"{name}()", {"type": "object"})
        tool = {"type": "function", "function": {"name": name, "parameters": parameters}}
        forced = {"type": "function", "function": {"name": name}}
        return body | {"tools": [tool], "tool_choice": forced}
    extra: chats.Json = {}
    if tools := options.get("tools"):
        extra["tools"] = [convert_to_openai_tool(tool) for tool in tools]
    if TEXT in draft.schemas:
        schema = {"name": "answer", "schema": draft.schemas[TEXT]}
        extra["response_format"] = {"type": "json_schema", "json_schema": schema}
    return body | extra


def plain_generation(draft: ChatGeneration, reply: Reply) -> ChatGeneration:
    """Just the text of `reply`. The draft's reasoning and calls of tools stay behind."""
    known = {k: v for k, v in draft.message.response_metadata.items() if k in ("model_name", "id")}
    known["finish_reason"] = reply.finish
    message = AIMessage(reply.text, id=draft.message.id, response_metadata=known)
    return parsed_like(draft, ChatGeneration(message=message))


def parsed_like(draft: ChatGeneration, new: ChatGeneration) -> ChatGeneration:
    """Return `new` with its JSON in the field `parsed`, if the draft's provider reads it there."""
    if "parsed" in draft.message.additional_kwargs:
        new.message.additional_kwargs["parsed"] = None
        with suppress(ValueError):
            new.message.additional_kwargs["parsed"] = json.loads(new.text)
    return new


def chunks_of(message: AIMessage, sent: str = "") -> Iterator[ChatGenerationChunk]:
    """A finished message as a stream: word by word after `sent`, and all else in the last chunk."""
    text = message.content.removeprefix(sent) if isinstance(message.content, str) else ""
    *first, last = chats.words(text) or [""]
    for word in first:
        yield ChatGenerationChunk(message=AIMessageChunk(content=word, id=message.id))
    calls = [
        tool_call_chunk(name=name, args=arguments, id=identifier, index=index)
        for index, (name, arguments, identifier) in enumerate(_calls(message))
    ]
    yield ChatGenerationChunk(
        message=AIMessageChunk(
            content=last if isinstance(message.content, str) else message.content,
            id=message.id,
            name=message.name,
            additional_kwargs=message.additional_kwargs,
            response_metadata=message.response_metadata,
            usage_metadata=message.usage_metadata,
            tool_call_chunks=calls,
            chunk_position="last",
        )
    )


def rest_of_stream(
    final: AIMessage, sent: Sequence[AIMessageChunk], waiting: Sequence[AIMessageChunk] | None
) -> Iterator[ChatGenerationChunk]:
    """The chunks from those `sent` to `final`. With `waiting`, the model's own lead there."""
    if waiting is not None:
        yield from (ChatGenerationChunk(message=chunk) for chunk in waiting)
        sent, review = [*sent, *waiting], {KEY: final.response_metadata[KEY]}
        final = AIMessage(
            "", id=final.id, response_metadata=review, usage_metadata=final.usage_metadata
        )
    usage = final.usage_metadata
    for counted in filter(None, (usage and chunk.usage_metadata for chunk in sent)):
        usage = subtract_usage(usage, counted)  # A reader adds the chunks' tokens up.
    # A reader joins the texts of the chunks' metadata too.
    told = {key for chunk in sent for key in chunk.response_metadata}
    untold = {key: value for key, value in final.response_metadata.items() if key not in told}
    told = {key for chunk in sent for key in chunk.additional_kwargs}
    unsent = {
        "content": _unsent_content(final, sent),
        "additional_kwargs": {k: v for k, v in final.additional_kwargs.items() if k not in told},
        "usage_metadata": usage,
        "response_metadata": untold,
    }
    yield from chunks_of(final.model_copy(update=unsent))


def _unsent_content(final: AIMessage, sent: Sequence[AIMessageChunk]) -> Any:
    """What follows the chunks that were `sent`: as more of the same blocks, if they had blocks."""
    rest = str(final.text).removeprefix("".join(chunk.text for chunk in sent))
    streamed = joined(sent).content if sent else ""
    begun = {b["index"]: b for b in streamed if isinstance(b, dict) and "index" in b}
    if not (texts := [index for index, block in begun.items() if block.get("type") == "text"]):
        return rest if isinstance(final.content, str) else final.content
    blocks = [block for block in final.content if isinstance(block, dict)]
    if same := [block for block in blocks if block.get("index") == texts[-1]]:
        later = [block for block in blocks if block.get("index") not in begun]
        return [_rest_of_block(same[0], begun[texts[-1]]), *later]
    # A new answer's text goes on in the open block.
    others = [block for block in blocks if block.get("type") not in ("text", *THOUGHT_PARTS)]
    return [{"type": "text", "text": rest, "index": texts[-1]}, *others]


def _rest_of_block(block: chats.Json, begun: chats.Json) -> chats.Json:
    """What a reader must add to the block that has `begun`, to get the whole one."""
    rest = {key: value for key, value in block.items() if key not in begun}
    for key in ("annotations", "citations"):
        if block.get(key) and key in begun:
            rest[key] = [note for note in block[key] if note not in (begun[key] or ())]
    text = block["text"].removeprefix(begun["text"])
    return rest | {"type": "text", "text": text, "index": block["index"]}


def marked(generation: ChatGeneration, review: Review) -> ChatGeneration:
    """A copy with the review, because the inner model's cache may hold the original."""
    message = generation.message
    assert isinstance(message, AIMessage)
    update: dict[str, Any] = {
        "response_metadata": message.response_metadata | {KEY: ShownReview(review)}
    }
    if review.debated:
        update["content"] = without_thought_parts(message.content)
        update["additional_kwargs"] = without_thought_fields(message.additional_kwargs)
    read, written = review.usage.prompt_tokens, review.usage.completion_tokens
    if message.usage_metadata or read or written:
        totals = UsageMetadata(
            input_tokens=read, output_tokens=written, total_tokens=read + written
        )
        update["usage_metadata"] = {**(message.usage_metadata or {}), **totals}
    return generation.model_copy(update={"message": message.model_copy(update=update)})


@contextmanager
def unheard() -> Iterator[None]:
    """LangChain hands callbacks down in context variables. Ours must not hear of a draft."""
    with ExitStack() as stack:
        stack.enter_context(tracing_context(enabled=False))  # The environment may switch it on.
        for variable, value in contextvars.copy_context().items():
            if variable is var_child_runnable_config or isinstance(value, BaseCallbackHandler):
                stack.callback(variable.reset, variable.set(None))
        yield


def _calls(message: AIMessage) -> list[tuple[str, str, str | None]]:
    valid = [
        (call["name"], json.dumps(call["args"], ensure_ascii=False), call["id"])
        for call in message.tool_calls
    ]
    return valid + [(c["name"] or "", c["args"] or "", c["id"]) for c in message.invalid_tool_calls]


def _schema(wanted: Any) -> chats.Json | None:
    match wanted:
        case None | {"type": "text"}:
            return None
        case {"type": "json_schema" | "json_object"} | {"schema": dict()}:
            return chats.schema_of(wanted)
        case {"properties": dict()}:
            return dict(wanted)
        case type() if hasattr(wanted, "model_json_schema"):
            return dict(wanted.model_json_schema())
    with suppress(ValueError):
        return convert_to_json_schema(wanted)
    return None
