"""What a model is known not to accept, and how a request is shaped to fit it."""

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from debate.models.contract import TOP_LOGPROBS, Request
from debate.records import digest

Body = dict[str, Any]
"""A request in the words of OpenAI's chat API, which each back end translates."""
ROOM_TO_THINK = 8192
# All that we add to a prompt, the easiest to do without first, and how servers name each.
OPTIONAL = {
    "top_p": r"top[_ -]?p\b",
    "seed": r"seed\b",
    "logprobs": r"log[_ -]?prob",
    "response_format": r"response[_ ]?format|schema|structured output|json mode|grammar",
    "max_tokens": r"max[_ ]?(?:completion|output|new)?[_ ]?tokens",
    "max_completion_tokens": r"max[_ ]?(?:completion|output|new)?[_ ]?tokens",
    "system": r"\b(?:system|developer)\W{0,3}(?:role|message|prompt|instruction)"
    r"|role\b.{0,60}\bsystem",
    "temperature": r"temperature",
}
_CAPS = ("max_tokens", "max_completion_tokens")
_STATES_A_LIMIT = re.compile(
    r"at most|less than|between|range|exceed|too (?:large|high|big)|maximum|up to|limit|<|>"
    r"|(?:greater|more|larger) than",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"(?<![\w-])(?<!\d\.)\d+(?:\.\d+)?(?![\w-])")
_TAKES_NO_SCHEMA = re.compile(
    r"(?:response_format|json_schema|structured outputs?|json mode)\W+(?:\w+\W+){0,5}?"
    r"(?:not supported|not enabled|unsupported|unavailable)"
    r"|(?:unknown|unsupported|unrecognized|not support)\W+(?:\w+\W+){0,3}?response_format",
    re.IGNORECASE,
)
_FAULTS_THE_SCHEMA = re.compile(
    r"invalid (?:json )?schema|keyword|pattern|enum|items", re.IGNORECASE
)
# After this many schemas are rejected, and none accepted, the model is taken to accept none.
_SCHEMAS_TRIED = 3


@dataclass(frozen=True)
class Quirks:
    dropped: frozenset[str] = frozenset()
    """Keys of `OPTIONAL`, and the marks of single schemas."""
    limits: Mapping[str, float] = field(default_factory=dict)
    """The highest value that a parameter may have."""
    room: int = 0
    """Tokens that are added to each cap, for the model to think in."""

    def __or__(self, other: "Quirks") -> "Quirks":
        limits = {**self.limits, **other.limits}
        return Quirks(self.dropped | other.dropped, limits, other.room or self.room)

    def without(self, *parts: str) -> "Quirks":
        # Most models that take no temperature think, so they get room before a call is wasted.
        room = self.room or ROOM_TO_THINK * ("temperature" in parts)
        return replace(self, dropped=self.dropped | set(parts), room=room)

    def shape(self, request: Request, offered: Collection[str], cap: int | None) -> Body:
        """Return the body for `request`, with those `offered` parameters that the model takes.

        `cap` is the user's own limit on the output, which is neither raised nor lowered.
        """
        body: Body = {"temperature": request.temperature, "top_p": 1, "seed": request.sampler_seed}
        names = [name for name in _CAPS if name in offered and name not in self.dropped]
        body |= dict.fromkeys(names[:1], request.max_tokens + self.room)
        if request.logprobs:
            body["logprobs"] = TOP_LOGPROBS
        body = {
            key: min(value, self.limits.get(key, value))
            for key, value in body.items()
            if key in offered and key not in self.dropped
        }
        if cap and names:
            body[names[0]] = cap
        system, prompt = request.system, request.prompt
        if request.json_schema and "response_format" in offered:
            if self.dropped.isdisjoint({"response_format", _mark(request.json_schema)}):
                shape = {"name": request.purpose, "strict": True, "schema": request.json_schema}
                body["response_format"] = {"type": "json_schema", "json_schema": shape}
            else:
                schema = json.dumps(request.json_schema, separators=(",", ":"), ensure_ascii=False)
                system = f"{system}\nReply in JSON that fits this schema: {schema}".strip()
        if system and "system" in self.dropped:
            system, prompt = "", f"{system}\n\n{prompt}"
        turns = request.model_copy(update={"system": system, "prompt": prompt})
        return {"messages": turns.messages, **body}

    def mended(
        self, said: str, body: Body, ours: Collection[str], accepted: Collection[str]
    ) -> "Quirks | None":
        """Return these quirks and the one that the server's complaint names, if it names any.

        `ours` are the parts that may be dropped, and `accepted` those that the model has taken.
        One is mended at a time, because a complaint may name two that merely clash.
        """
        named = (
            p for p in parts_of(body) if p in ours and re.search(OPTIONAL[_key(p)], said, re.I)
        )
        if (part := next(named, None)) is None:
            return None
        if part in ("logprobs", "temperature", *_CAPS) and _STATES_A_LIMIT.search(said):
            least = 0 if part == "temperature" else 1
            lower = [n for n in map(float, _NUMBER.findall(said)) if least < n < body[part]]
            if lower or (part == "logprobs" and body[part] > 1 and re.search(r"\b1\b", said)):
                limit = max(lower, default=1)
                limit = limit if part == "temperature" else int(limit)
                return replace(self, limits={**self.limits, part: limit})
        if _key(part) == "response_format" and not any(map(_is_schema, accepted)):
            general = _TAKES_NO_SCHEMA.search(said) and not _FAULTS_THE_SCHEMA.search(said)
            if general or sum(map(_is_schema, self.dropped)) + 1 >= _SCHEMAS_TRIED:
                return self.without("response_format")
        return self.without(part)

    def changes(self, usual: Body, sent: Body) -> list[str]:
        """Say in words how the body that was `sent` differs from the `usual` one."""
        said = []
        for part in parts_of(usual):
            key = _key(part)
            if key == "system" and part not in parts_of(sent):
                said.append("no system turn")
            elif key == "response_format" and key not in sent:
                which = "" if key in self.dropped else f" {usual[key]['json_schema']['name']}"
                said.append(f"no response_format{which and ' for' + which}")
            elif key in ("top_p", "seed", "logprobs", "temperature") and key not in sent:
                said.append(f"no {key}")
            elif key in self.limits and sent.get(key) == self.limits[key]:
                said.append(f"{'top_' * (key == 'logprobs')}{key} at most {sent[key]:g}")
        return said


def parts_of(body: Body) -> list[str]:
    """The optional parts that `body` has, in the order of `OPTIONAL`. A schema goes by its mark."""
    has = {key: key for key in body}
    if body["messages"][0]["role"] == "system":
        has["system"] = "system"
    if "response_format" in body:
        has["response_format"] = _mark(body["response_format"]["json_schema"]["schema"])
    return [has[key] for key in OPTIONAL if key in has]


def _mark(schema: dict[str, Any]) -> str:
    return f"response_format:{digest(schema)[:12]}"


def _key(part: str) -> str:
    return part.partition(":")[0]


def _is_schema(part: str) -> bool:
    return part.startswith("response_format:")
