"""A model has one async method, from a request to a reply."""

import math
from collections.abc import Awaitable, Callable
from typing import Any, Literal, Protocol, runtime_checkable

from pydantic import Field, field_validator
from pydantic.json_schema import SkipJsonSchema

from debate.records import Record, digest, storable

ChatFunction = Callable[[list[dict[str, str]]], str | Awaitable[str]]

TOP_LOGPROBS = 10
Finish = Literal["stop", "length", "refused"]

_SHORT_REPLY = 20  # In tokens.


class Token(Record):
    text: str
    alternatives: dict[str, float] = {}
    """Log-probabilities of the likeliest tokens in this place. Kept for numbers only."""


class Reply(Record):
    text: str
    finish: Finish = "stop"
    prompt_tokens: int = 0
    completion_tokens: int = 0
    token_kinds: dict[str, int] = {}
    """How many of those have a price of their own, by the names of `genai-prices`."""
    service_tier: str = ""
    """Such as "flex", if it is not the standard one."""
    tokens: tuple[Token, ...] = ()
    thought: bool = False
    """Whether the model thought first, in sight or not."""
    adapted: tuple[str, ...] = ()
    """What the model did not accept of the request, such as "openai:o3 takes no temperature"."""
    cost: float | None = None
    """In US dollars, if the price is known. It is filled in after the call."""

    @field_validator("text", mode="before")
    @classmethod
    def _storable(cls, text: Any) -> Any:
        """A reply can end in half an escaped emoji, which UTF-8 cannot hold."""
        return storable(text)


class Request(Record):
    """One system turn and one user turn, which every provider accepts."""

    purpose: str
    """The name of the template that wrote it, such as `opening` or `referee`."""
    system: str = ""
    prompt: str
    temperature: float = 0.0
    max_tokens: int = 256
    json_schema: dict[str, Any] | None = None
    logprobs: bool = False
    seed: int = 0
    sample: tuple[int, ...] = ()
    """Keeps repeats and second askings apart, in the cache and in the sampler."""

    # These two are notes between the caller and the cache, and no part of what is asked.
    is_readable: SkipJsonSchema[Callable[[Reply], bool] | None] = Field(
        default=None, exclude=True, repr=False
    )
    """If set, a stored reply that it does not accept is asked for again."""
    seconds_saved: SkipJsonSchema[float] = Field(default=0, exclude=True, repr=False)
    """Set by the cache: how much longer the call would have taken without it."""

    def __setattr__(self, name: str, value: Any) -> None:
        """Only the notes can be changed."""
        if name in ("is_readable", "seconds_saved"):
            object.__setattr__(self, name, value)
        else:
            super().__setattr__(name, value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Request) and self.model_dump() == other.model_dump()

    def __hash__(self) -> int:
        return hash((self.purpose, self.system, self.prompt, self.sample))

    @property
    def messages(self) -> list[dict[str, str]]:
        system = [{"role": "system", "content": self.system}] if self.system else []
        return [*system, {"role": "user", "content": self.prompt}]

    @property
    def sampler_seed(self) -> int:
        """Differs from call to call, and depends on nothing but the call itself."""
        return int(digest(self.seed, self.sample, self.system, self.prompt)[:7], 16)


@runtime_checkable
class Model(Protocol):
    async def complete(self, request: Request) -> Reply: ...


def read_logprobs(entries: Any) -> tuple[Token, ...]:
    """OpenAI and Ollama give log-probabilities in the same shape.

    Alternatives are kept only where they are used: for digits, and in a reply of one short field.
    """
    is_short = isinstance(entries, list) and len(entries) <= _SHORT_REPLY
    return tuple(
        Token(
            text=storable(entry["token"]),
            alternatives=_alternatives(entry)
            if is_short or entry["token"].strip().isdecimal()
            else {},
        )
        for entry in entries or ()
        if isinstance(entry, dict) and isinstance(entry.get("token"), str)
    )


def _alternatives(entry: dict[str, Any]) -> dict[str, float]:
    """A token that is listed twice, as padding is, counts with its higher value."""
    found: dict[str, float] = {}
    for top in entry.get("top_logprobs") or ():
        match top:
            case {"token": str(token), "logprob": int(value) | float(value)} if math.isfinite(
                value
            ):
                text = storable(token)
                found[text] = max(value, found.get(text, value))
    return found
