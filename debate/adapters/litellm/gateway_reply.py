"""The texts and calls that LiteLLM's gateway hands to a guardrail, as a chat completion.

The gateway takes back as many texts and calls as it gave, whatever the route's own format is.
"""

import re
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

from debate.adapters.common.api_format import History
from debate.adapters.common.chat_translation import through_chat
from debate.adapters.common.upstream import Send, Upstream
from debate.adapters.openai.completions import Completions
from debate.core.drafts.draft import Draft
from debate.errors import UnresolvedError
from debate.formats import anthropic_format, chat_format, response_format, text_runs
from debate.formats.structure import Demands
from debate.formats.turns import turns_of
from debate.models import chats
from debate.models.chats import Json

_SENTENCE_GOES_ON = re.compile(r"[\s.,;:!?)]")


class GatewayReply(Completions):
    """The request is the gateway's own, of any route."""

    def __init__(self, inputs: Any, request: Json) -> None:
        texts = list(inputs.get("texts") or ())
        self._inputs = inputs
        self._calls = [_as_json(call) for call in inputs.get("tool_calls") or ()]
        self._has_choices = (request.get("n") or 1) > 1
        self._runs = [[text] for text in texts] if self._has_choices else _runs(texts)

    def completion(self) -> Json:
        """Of several choices, the gateway does not say which made a call. So the calls are one."""
        parts = [{"type": "text", "text": "".join(run)} for run in self._runs]
        messages: list[Json] = [{"content": parts, "tool_calls": self._calls}]
        if self._has_choices:
            messages = [{"content": [part]} for part in parts]
            messages += [{"content": [], "tool_calls": self._calls}] if self._calls else []
        return {"choices": [{"message": said, "finish_reason": "stop"} for said in messages]}

    def outputs(self, final: Json) -> Any:
        """Return the inputs, saying what `final` says."""
        messages = [choice["message"] for choice in final["choices"]]
        calls = [call for message in messages for call in message.get("tool_calls") or ()]
        if _names(calls) != _names(self._calls):
            raise UnresolvedError("No call of a tool passed the referee.")
        if self._has_choices:
            texts = [chats.text_in(message["content"]) for message in messages[: len(self._runs)]]
        else:
            texts = self._texts(messages[0].get("content"))
        mended = [
            old | {"function": new["function"]} if "function" in old else new
            for old, new in zip(self._calls, calls, strict=True)
        ]
        return {**self._inputs, "texts": texts} | ({"tool_calls": mended} if mended else {})

    def _texts(self, content: Any) -> list[str]:
        if isinstance(content, list):  # The draft's own parts, edited.
            edited = zip(self._runs, content, strict=True)
            return [text for run, part in edited for text in text_runs.spread(run, part["text"])]
        count = sum(map(len, self._runs))
        return [""] * (count - 1) + [content or ""] * bool(count)

    def route(self, upstream: Upstream) -> Send:
        return through_chat(self, upstream, dict)

    def history(self, owner: Hashable, body: Json) -> History:
        return History(turns_of(body["messages"]))

    def demands(self, body: Json) -> Demands:
        demands: Demands = body["demands"]
        return demands

    def drafts(self, body: Json, reply: Json) -> list[Draft[Json]]:
        """A new answer is of use only if it makes the draft's calls, or makes none as it did."""
        drafts = chat_format.drafts({}, reply, self.demands(body))
        if self._has_choices or list(drafts[0].calls) == _names(self._calls):
            return drafts
        return [replace(drafts[0], skipped="the gateway cannot change which tools are called")]


def chat_request(request: Json) -> Json:
    """The conversation and demands of a request to any route, and none of its keys or headers."""
    if "messages" in request:
        turns = anthropic_format.turns(request)
    else:
        system = [{"role": "system", "content": request.get("instructions")}]
        said = {"input": request.get("input") or request.get("prompt") or request.get("contents")}
        turns = turns_of([*system, *response_format.input_items(said)])
    formats = (chat_format, anthropic_format, response_format)
    demands = next(filter(any, (each.demands(request) for each in formats)), Demands(None, [], []))
    return {
        "model": request.get("model"),
        "messages": [{"role": role, "content": text} for role, text in turns if text],
        "demands": demands,
    }


def is_reasoning(inputs: Any, response: Any) -> bool:
    """Whether the inputs are a response's reasoning, which the gateway hands over by itself."""
    output = [_as_json(item) for item in dict(response or {}).get("output") or ()]
    said: dict[object, set[object]] = {"reasoning": set(), "message": set()}
    for item in (item for item in output if item.get("type") in said):
        parts = [*(item.get("summary") or ()), *(item.get("content") or ())]
        said[item["type"]] |= {_as_json(part).get("text") for part in parts}
    thoughts = said["reasoning"] - said["message"]
    return not inputs.get("tool_calls") and thoughts.issuperset(inputs["texts"])


def _runs(texts: list[str]) -> list[list[str]]:
    """A cited claim comes as a text of its own, which may be a part of a sentence."""
    runs: list[list[str]] = []
    for text in texts:
        if runs and (runs[-1][-1][-1:].isspace() or _SENTENCE_GOES_ON.match(text)):
            runs[-1].append(text)
        else:
            runs.append([text])
    return runs


def _as_json(value: Any) -> Json:
    return dict(value if isinstance(value, dict) else value.model_dump(exclude_none=True))


def _names(calls: list[Json]) -> list[str]:
    return [(call.get("function") or call.get("custom") or {}).get("name", "") for call in calls]
