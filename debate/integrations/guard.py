"""What `wrap` and `serve` share: the course from a draft to a reply, and what a failure means."""

import logging
from collections.abc import Callable
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    AsyncExitStack,
    nullcontext,
)
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

import anyio
from pydantic import Field, ValidationError

from debate import defaults
from debate.core.context import Context
from debate.core.replies import text_of
from debate.core.setup import DebateOptions, Setup, prepare
from debate.core.transcript import Review, Usage
from debate.errors import DebateError, InputError, RunError
from debate.measure.review_log import ReviewLog
from debate.methods.screening import Draft, Exchange, is_flagged, score_draft, settle
from debate.records import UserRecord, first_problem
from debate.resources import user_path

T = TypeVar("T")
OnFailure = Literal["error", "draft"]
Opener = Callable[[], AbstractAsyncContextManager[Context]]
KEY = "fairdebate"
"""Under this key a reply's metadata holds its review."""
_log = logging.getLogger(__name__)


class GuardOptions(DebateOptions, total=False):
    screen: bool | None
    threshold: float | None
    deadline: float | None
    on_failure: OnFailure | None
    out: str | Path | None


class _Policy(UserRecord):
    screen: bool = True
    threshold: float = defaults.THRESHOLD
    deadline: float | None = Field(None, gt=0)
    on_failure: OnFailure = "error"
    out: Path | None = None


class DeadlineError(RunError):
    """The review took longer than the caller allows."""


@dataclass(frozen=True)
class Guard:
    setup: Setup
    policy: _Policy
    log: ReviewLog | None
    seat: Callable[[], AbstractContextManager[object]] = nullcontext
    """Held for the length of a debate. It may refuse, with an error that is no DebateError."""

    async def check(
        self, exchange: Exchange[T], opener: Opener | None = None
    ) -> tuple[Draft[T], Review]:
        """The reply that the caller may see, and its review."""
        draft, final, failure = exchange.draft, exchange.draft, None
        found: dict[str, Any] = {"status": "unchecked", "problem": _unscreenable(draft)}
        tokens = draft.reply.model_dump(include={"prompt_tokens", "completion_tokens"})
        usage = Usage(calls=1, **tokens)
        if not found["problem"]:
            async with AsyncExitStack() as stack:
                context = None
                try:
                    with anyio.move_on_after(self.policy.deadline) as timer:
                        context = await stack.enter_async_context((opener or self.setup.open)())
                        context.count(draft.reply)
                        final = await self._review(context, exchange, found)
                    if timer.cancelled_caught:
                        raise DeadlineError(
                            f"The review passed its deadline of {self.policy.deadline:g} s. "
                            "Allow more time, or use fewer debaters or loops."
                        )
                except DebateError as error:
                    failure, found["problem"] = error, str(error)
                usage = context.usage if context else usage
        review = Review(draft=draft.reply.text, usage=usage, **found)
        raised = failure if self.policy.on_failure == "error" else None
        if self.log:
            await anyio.to_thread.run_sync(self.log.add, exchange.question, review, bool(raised))
        if raised:
            raised._in_review = True
            raise raised
        if failure:
            _log.warning("A draft goes out unchecked. %s", failure)
        return final, review

    async def _review(
        self, context: Context, exchange: Exchange[T], found: dict[str, Any]
    ) -> Draft[T]:
        """Fills `found` as it goes, so that a failure keeps what was learnt before it."""
        verdict = None
        if self.policy.screen:
            verdict = found["draft_verdict"] = await score_draft(context, exchange, exchange.draft)
            if not is_flagged(context, verdict):
                found["status"] = "passed"
                return exchange.draft
        with self.seat():
            final, found["transcript"] = await settle(context, exchange, verdict)
            found["answer_verdict"] = await score_draft(context, exchange, final)
        found["status"] = "debated"
        return final


def prepare_guard(options: GuardOptions) -> Guard:
    given: Any = {key: value for key, value in options.items() if value is not None}
    try:
        policy = _Policy(**{key: given.pop(key) for key in _Policy.model_fields if key in given})
    except ValidationError as error:
        raise InputError(f"Bad option {first_problem(error)}.") from None
    given.setdefault("retries", defaults.LIVE_RETRIES)
    setup = prepare(
        given, default_concurrency=defaults.LIVE_CONCURRENCY, threshold=policy.threshold
    )
    log = policy.out and ReviewLog(user_path(policy.out), setup, screen=policy.screen)
    return Guard(setup, policy, log or None)


def _unscreenable(draft: Draft[T]) -> str:
    if draft.skipped:
        return f"The reply was not screened: {draft.skipped}."
    return "" if text_of(draft.reply.text) else "The reply was not screened: it has no text."
