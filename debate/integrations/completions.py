"""A chat completion in OpenAI's format, screened, and the same as a stream of events."""

import json
from collections.abc import Iterator
from functools import partial

from debate.core.context import together
from debate.core.exchange import Draft, Exchange
from debate.integrations.guard import KEY, Guard, Opener
from debate.integrations.structure import draft_of, forced_tool
from debate.integrations.upstream import Upstream, masking
from debate.models import chats
from debate.models.chats import Json
from debate.models.contract import Reply

_STREAMING = ("stream", "stream_options")
_HEAD = ("id", "created", "model", "system_fingerprint", "service_tier")


async def screened_completion(
    request: Json, send: Upstream, send_again: Upstream, guard: Guard, opener: Opener
) -> Json:
    """Each choice is screened on its own, and carries its review."""
    if guard.policy.masked:
        send, send_again = masking(send), masking(send_again)
    body = {key: value for key, value in request.items() if key not in _STREAMING}
    single = {key: value for key, value in body.items() if key != "n"}

    async def ask_again(note: str) -> Draft[Json]:
        again = await send_again(single | {"messages": chats.with_note(body["messages"], note)})
        return _drafts(body, again)[0]

    completion = await send(body)
    turns = chats.turns_of(body["messages"])
    checked = await together(
        partial(guard.check, Exchange(turns, draft, ask_again, _plain_choice), opener)
        for draft in _drafts(body, completion)
    )
    usages = [review.usage for _, review in checked]
    totals = chats.usage(
        sum(usage.prompt_tokens for usage in usages),
        sum(usage.completion_tokens for usage in usages),
    )
    return completion | {
        "choices": [
            final.original | {"index": index, KEY: review.model_dump(mode="json")}
            for index, (final, review) in enumerate(checked)
        ],
        "usage": (completion.get("usage") or {}) | totals,
    }


def events(completion: Json, *, with_usage: bool) -> Iterator[str]:
    head = {key: completion[key] for key in _HEAD if key in completion}

    def event(*choices: Json, **rest: object) -> str:
        chunk = head | {"object": "chat.completion.chunk", "choices": choices, **rest}
        return f"data: {json.dumps(chunk)}\n\n"

    for choice in completion["choices"]:
        going = {"index": choice["index"], "finish_reason": None}
        rest = {key: value for key, value in choice["message"].items() if value is not None}
        text = rest.pop("content") if isinstance(rest.get("content"), str) else None
        opening = {"role": rest.pop("role", "assistant"), "content": text and ""}
        yield event(going | {"delta": opening})
        for word in chats.words(text or ""):
            yield event(going | {"delta": {"content": word}})
        if calls := rest.pop("tool_calls", None):
            rest["tool_calls"] = [call | {"index": index} for index, call in enumerate(calls)]
        if rest:
            yield event(going | {"delta": rest})
        yield event({k: v for k, v in choice.items() if k != "message"} | {"delta": {}})
    if with_usage:
        yield event(usage=completion["usage"])
    yield "data: [DONE]\n\n"


def _plain_choice(text: str) -> Json:
    choice: Json = chats.completion(Reply(text=text))["choices"][0]
    return choice


def _drafts(body: Json, completion: Json) -> list[Draft[Json]]:
    tool = forced_tool(body.get("tools") or (), body.get("tool_choice"))
    schema = chats.schema_of(body.get("response_format"))
    drafts = []
    for index, choice in enumerate(completion["choices"]):
        message = choice["message"]
        called = [call.get("function") or {} for call in message.get("tool_calls") or ()]
        reply = chats.reply_of(completion, index)
        calls = [(call.get("name", ""), call.get("arguments") or "") for call in called]
        drafts.append(draft_of(choice, reply, calls, tool, schema))
    return drafts
