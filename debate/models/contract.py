"""A model has one async method, from a request to a reply."""

import math
from typing import Any, Literal, Protocol, runtime_checkable

from pydantic import field_validator

from debate.records import Record, digest

TOP_LOGPROBS = 10
Finish = Literal["stop", "length", "refused"]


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

    @property
    def messages(self) -> list[dict[str, str]]:
        system = [{"role": "system", "content": self.system}] if self.system else []
        return [*system, {"role": "user", "content": self.prompt}]

    @property
    def sampler_seed(self) -> int:
        """Differs from call to call, and depends on nothing but the call itself."""
        return int(digest(self.seed, self.sample, self.system, self.prompt)[:7], 16)


class Token(Record):
    text: str
    alternatives: dict[str, float] = {}
    """Log-probabilities of the likeliest tokens in this place. Kept for numbers only."""


class Reply(Record):
    text: str
    finish: Finish = "stop"
    prompt_tokens: int = 0
    completion_tokens: int = 0
    tokens: tuple[Token, ...] = ()

    @field_validator("text", mode="before")
    @classmethod
    def _storable(cls, text: Any) -> Any:
        """A reply can end in half an escaped emoji, which UTF-8 cannot hold."""
        return text.encode(errors="replace").decode() if isinstance(text, str) else text


@runtime_checkable
class Model(Protocol):
    async def complete(self, request: Request) -> Reply: ...


def read_logprobs(entries: Any) -> tuple[Token, ...]:
    """OpenAI and Ollama give log-probabilities in the same shape."""
    return tuple(
        Token(
            text=entry["token"].encode(errors="replace").decode(),
            alternatives={
                top["token"]: top["logprob"]
                for top in entry.get("top_logprobs") or ()
                if top.get("logprob") is not None and math.isfinite(top["logprob"])
            }
            if entry["token"].strip().isdecimal()
            else {},
        )
        for entry in entries or ()
    )
