"""Who referees, and what the reading needs of the work that asks for a verdict."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, Protocol

from debate.models.contract import Model, Reply
from debate.models.middleware.traffic import Allowance
from debate.referee.detector import Detector
from debate.referee.policy import Example, Policy
from debate.referee.verdict import Verdict

RefereeFunction = Callable[[str, str], Awaitable[Verdict]]
"""From a text, and the question or topic that it is about, to a verdict."""


@dataclass(frozen=True)
class Referee:
    """Who scores texts."""

    model: Model
    is_small: bool = False
    """Whether it must be given a text in short parts."""
    detector: Detector | None = None
    function: RefereeFunction | None = None
    """The user's own, which scores in place of the model."""
    examples: Sequence[Example] = ()
    """From a calibration. They follow the policy's own."""


def called_through(
    limit: Callable[[Callable[[], Awaitable[Verdict]]], Awaitable[Verdict]],
    referee: RefereeFunction,
) -> RefereeFunction:
    """Return `referee` with each of its calls made by `limit`."""
    return lambda text, question: limit(partial(referee, text, question))


class _Threshold(Protocol):
    def passes(self, verdict: Verdict | None) -> bool: ...


class _Prompts(Protocol):
    policy: Policy

    def reads(self, name: str, variable: str) -> bool: ...


class Asker(Protocol):
    """The part of `core.context.Context` that the referee uses."""

    referee: Referee
    verdicts: dict[object, Verdict]
    allowance: Allowance | None

    @property
    def settings(self) -> _Threshold: ...

    @property
    def templates(self) -> _Prompts: ...

    async def call(
        self,
        template: str,
        variables: dict[str, Any],
        *,
        max_tokens: int,
        schema: dict[str, Any],
        role: Literal["referee"],
        logprobs: bool,
        again: bool,
        is_readable: Callable[[Reply], bool],
    ) -> Reply: ...
