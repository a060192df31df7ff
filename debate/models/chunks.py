"""A chat completion as a stream of chunks: reading one, and making one."""

from collections.abc import Sequence
from typing import Any

from debate.models import chats
from debate.models.chats import Hear, Json

_HEAD = ("id", "created", "model", "system_fingerprint", "service_tier")
# Some servers repeat these in every delta. Any other text is a further piece.
_NAMES = ("role", "id", "type", "name", "format")


def chunk(like: Json, *choices: Json, **rest: object) -> Json:
    """A chunk of the same completion as `like`."""
    head = {key: like[key] for key in _HEAD if key in like}
    return head | {"object": "chat.completion.chunk", "choices": list(choices), **rest}


def delta(like: Json, index: int = 0, **fields: object) -> Json:
    return chunk(like, {"index": index, "finish_reason": None, "delta": fields})


def choices_of(event: Json) -> list[Json]:
    return [choice for choice in event.get("choices") or () if isinstance(choice, dict)]


def text_of(event: Json) -> str:
    return "".join(chats.text_in((c.get("delta") or {}).get("content")) for c in choices_of(event))


def numbered(calls: Sequence[Json]) -> list[Json]:
    return [call | {"index": index} for index, call in enumerate(calls)]


class CallNumbers:
    """Gives each call of a tool in a stream its own index. Some servers send 0 for all, or none."""

    def __init__(self) -> None:
        self._ids: dict[object, list[object]] = {}
        """By choice, the id of each call so far."""
        self._latest: dict[tuple[object, object], int] = {}
        """By choice and the server's index, the call that it last stood for."""

    def renumbered(self, event: Json) -> Json:
        for choice in choices_of(event):
            for call in (choice.get("delta") or {}).get("tool_calls") or ():
                call["index"] = self._number(choice.get("index") or 0, call)
        return event

    def _number(self, choice: object, call: Json) -> int:
        ids, own = self._ids.setdefault(choice, []), call.get("id")
        slot = choice, call.get("index")
        number = self._latest.get(slot)
        is_named = (call.get("function") or call.get("custom") or {}).get("name")
        if number is not None and own and own in ids and ids[number] != own:
            number = ids.index(own)
        elif number is None or (own and is_named and ids[number] not in (None, own)):
            number = len(ids)
            ids.append(own)
        self._latest[slot] = number
        return number


def assembled(events: Sequence[Json]) -> Json:
    """Return the completion that these chunks add up to."""
    # The SDK's `ChatCompletionStreamState` (3.76) fits OpenAI's own streams only. It joins a role,
    # id or name that a server repeats ("assistantassistant"), raises on a second chunk of
    # annotations or if choice 1 comes first, and drops late fields such as `native_finish_reason`,
    # which tells of a refusal. It also merges calls that share an index: see `CallNumbers`.
    whole: Json = {}
    choices: dict[int, Json] = {}
    for event in events:
        whole |= {key: value for key, value in event.items() if value}
        for part in choices_of(event):
            index = part.get("index") or 0
            begun = {"index": index, "finish_reason": None, "message": {"role": "assistant"}}
            choice = choices.setdefault(index, begun)
            fields = part.get("delta") or {}
            _extend(choice["message"], fields | {"content": text_of({"choices": [part]}) or None})
            if part.get("finish_reason"):
                choice |= {k: v for k, v in part.items() if k not in ("delta", "logprobs")}
    return whole | {"object": "chat.completion", "choices": [choices[i] for i in sorted(choices)]}


def _extend(whole: Json, part: Json) -> None:
    for key, value in part.items():
        known: Any = whole.get(key)
        if isinstance(value, dict):
            whole[key] = known if isinstance(known, dict) else {}
            _extend(whole[key], value)
        elif key == "tool_calls" and value:
            whole[key] = calls = known or []
            for call in value:
                if not (
                    old := [c for c in calls if "index" in c and c["index"] == call.get("index")]
                ):
                    calls += (old := [{}])
                _extend(old[0], call)
        elif known and value and isinstance(value, str | list) and key not in _NAMES:
            whole[key] = known + value
        else:
            whole[key] = known or value


class Teller:
    """Tells `hear`, in chunks, what a back end streams in a format of its own."""

    def __init__(self, hear: Hear) -> None:
        self._hear = hear
        self._head = chats.new_head()
        self._opening = {"role": "assistant"}

    def text(self, text: str) -> None:
        if text:
            self._tell(content=text)

    def end(self, completion: Json) -> Json:
        """Tell the calls of tools, and return the completion under the chunks' id."""
        if calls := completion["choices"][0]["message"].get("tool_calls"):
            self._tell(tool_calls=numbered(calls))
        return completion | self._head

    def _tell(self, **fields: Any) -> None:
        self._hear(delta(self._head, 0, **self._opening, **fields))
        self._opening = {}
