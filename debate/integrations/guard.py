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
from functools import partial
from typing import Any, TypeVar

import anyio

from debate import defaults
from debate.core.context import Context
from debate.core.exchange import Draft, Exchange
from debate.core.referee import score_answer
from debate.core.setup import Setup, prepare
from debate.core.transcript import Review, Usage
from debate.errors import DebateError, RunError
from debate.measure.review_log import ReviewLog, is_begun_with
from debate.methods.screening import debate_draft, is_flagged
from debate.models.contract import Reply
from debate.options import GuardOptions, PolicyOptions, checked, given, take
from debate.resources import user_path

T = TypeVar("T")
Opener = Callable[[], AbstractAsyncContextManager[Context]]
KEY = "fairdebate"
"""Under this key a reply's metadata holds its review."""
_log = logging.getLogger(__name__)


class DeadlineError(RunError):
    """The review took longer than the caller allows."""


class UnresolvedError(RunError):
    """No answer passed the referee, and the caller wants none that did not."""


@dataclass(frozen=True)
class Guard:
    setup: Setup
    policy: Any
    """The checked `PolicyOptions`."""
    log: ReviewLog | None
    debate_slot: Callable[[], AbstractContextManager[object]] = nullcontext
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
        if review.debated and not review.resolved:
            try:
                final = self._unresolved_reply(exchange, final)
            except UnresolvedError as error:
                raised, review = error, review.model_copy(update={"problem": str(error)})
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
        """Return the reply. `found` is filled on the way, so a failure keeps what was learnt."""
        verdict = None
        if self.policy.screen:
            verdict = await score_answer(context, exchange.draft.text, exchange.question)
            found["draft_verdict"] = verdict
            if not is_flagged(context, verdict):
                found["status"] = "passed"
                return exchange.draft
        with self.debate_slot():
            final, transcript = await debate_draft(context, exchange, verdict)
            found["transcript"], chosen = transcript, transcript.chosen
            found["draft_verdict"] = transcript.draft and transcript.draft.verdict
            found["answer_verdict"] = (chosen and chosen.verdict) or await score_answer(
                context, final.text, exchange.question
            )
        found["status"] = "debated"
        return final

    def _unresolved_reply(self, exchange: Exchange[T], best: Draft[T]) -> Draft[T]:
        """Return what `on_unresolved` asks for when no answer passed."""
        if self.policy.on_unresolved == "best":
            return best
        if self.policy.on_unresolved == "fallback" and not exchange.structured:
            message = self.policy.fallback or defaults.FALLBACK
            return Draft(exchange.plain_reply(message), Reply(text=message))
        no_room = ", and a schema leaves no room for the fallback message"
        raise UnresolvedError(
            f"No answer passed the referee{no_room * (self.policy.on_unresolved == 'fallback')}. "
            "Allow more loops, or give a stronger debater model."
        )


def prepare_guard(options: GuardOptions) -> Guard:
    debating = {"threshold": defaults.THRESHOLD, "retries": defaults.LIVE_RETRIES} | given(options)
    if "fallback" in debating:
        debating.setdefault("on_unresolved", "fallback")
    policy = checked(PolicyOptions, take(PolicyOptions, debating))
    prepared = partial(prepare, debating, default_concurrency=defaults.LIVE_CONCURRENCY)
    if not policy.out:
        return Guard(prepared(free_text=True), policy, None)
    # A log that was begun under the protocol for topics goes on under it.
    path, old = user_path(policy.out), prepared(free_text=False)
    setup = old if is_begun_with(path, old) else prepared(free_text=True)
    return Guard(setup, policy, ReviewLog(path, setup, screen=policy.screen))


def _unscreenable(draft: Draft[T]) -> str:
    if draft.skipped:
        return f"The reply was not screened: {draft.skipped}."
    return "" if draft.body else "The reply was not screened: it has no text."
