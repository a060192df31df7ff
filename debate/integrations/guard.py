"""What `wrap` and `serve` share: the course from a draft to a reply, and what a failure means."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager, AsyncExitStack, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from types import SimpleNamespace
from typing import Any, Generic, TypeVar

import anyio

from debate import defaults
from debate.core.context import Context
from debate.core.exchange import Draft, Exchange, in_context
from debate.core.referee import score_answer
from debate.core.setup import Setup, prepare, with_threshold
from debate.core.transcript import Review, Usage, Verdict
from debate.errors import DebateError, InputError, RunError
from debate.integrations.pieces import Opener, Pieces
from debate.integrations.shadow import Shadow
from debate.integrations.tracing import review_span
from debate.measure.review_log import ReviewLog, is_begun_with
from debate.methods.screening import Screening
from debate.models.contract import Reply
from debate.models.endpoint import Endpoint
from debate.options import GuardOptions, PolicyOptions, checked, take
from debate.resources import user_path

T = TypeVar("T")
E = TypeVar("E")
KEY = "fairdebate"
"""Under this key a reply's metadata holds its review."""
_IN_SHADOW = "In shadow mode a draft goes out as it is, and its review only into the log."
_log = logging.getLogger(__name__)


class DeadlineError(RunError):
    """The review took longer than the caller allows."""


class UnresolvedError(RunError):
    """No answer passed the referee, and the caller wants none that did not."""


@dataclass
class _Progress(Generic[T]):
    """How far the review of one draft has come. A failure keeps what was learnt."""

    screening: Screening[T]
    final: Draft[T]
    usage: Usage
    problem: str
    status: Any = "unchecked"
    answer_verdict: Verdict | None = None

    @classmethod
    def of(cls, exchange: Exchange[T]) -> "_Progress[T]":
        draft = exchange.draft
        spent = draft.reply.model_dump(include={"prompt_tokens", "completion_tokens", "cost"})
        why = draft.skipped or ("" if draft.body else "it has no text")
        problem = why and f"The reply was not screened: {why}."
        return cls(Screening(exchange), draft, Usage(calls=1, **spent), problem)

    def review(self, draft: Draft[T]) -> Review:
        transcript = self.screening.transcript
        debated = transcript and transcript.draft and transcript.draft.verdict
        return Review(
            status=self.status,
            problem=self.problem,
            draft=draft.reply.text,
            sent_before=self.screening.exchange.sent,
            draft_verdict=debated or self.screening.verdict,
            answer_verdict=self.answer_verdict,
            transcript=transcript,
            usage=self.usage,
        )


@dataclass(frozen=True)
class Guard:
    setup: Setup
    policy: Any
    """The checked `PolicyOptions`."""
    log: ReviewLog | None = None
    shadow: Shadow | None = None
    opener: Opener | None = None
    """Gives a context on models that are open already. Without it, each review opens its own."""
    debate_slot: Callable[[], AbstractContextManager[object]] = nullcontext
    """Held for the length of a debate. It may refuse, with an error that is no DebateError."""

    def streams_live(self, *, in_one_piece: bool) -> bool:
        """Whether a stream may begin early. JSON and several choices are checked `in_one_piece`."""
        by_sentence = self.policy.stream_check == "sentence" and not in_one_piece
        return self.shadow is not None or by_sentence

    def pieces(self, question: str, release: Callable[[E], None]) -> Pieces[E]:
        """Return what takes the events of such a stream."""
        return Pieces(question, release, None if self.shadow else self.opener or self.setup.open)

    async def check(
        self, exchange: Exchange[T], pieces: Pieces[Any] | None = None
    ) -> tuple[Draft[T], Review]:
        """The reply that the caller may see, and its review. `pieces` took the draft's stream."""
        exchange = self._priced(exchange)
        if self.shadow is None:
            return await self._check_now(exchange, pieces)
        review = replace(_Progress.of(exchange), problem=_IN_SHADOW).review(exchange.draft)

        def drop(why: str) -> None:
            dropped = review.model_copy(update={"problem": f"The review was dropped: {why}."})
            if self.log:
                self.log.add(exchange.question, dropped, shadow=True, dropped=True)

        self.shadow.submit(partial(self._check_now, exchange, None, shadow=True), drop)
        return exchange.draft, review

    async def _check_now(
        self, exchange: Exchange[T], pieces: Pieces[Any] | None, **marks: bool
    ) -> tuple[Draft[T], Review]:
        progress = _Progress.of(exchange)
        with review_span() as describe:
            failure = await self._try_review(progress, pieces)
            raised = failure if self.policy.on_failure == "error" else None
            review = progress.review(exchange.draft)
            if review.debated and not review.resolved:
                try:
                    progress.final = self._unresolved_reply(progress.screening)
                except UnresolvedError as error:
                    raised, review = error, review.model_copy(update={"problem": str(error)})
            texts = {}
            if self.policy.trace_text:
                texts = {"question": exchange.question, "draft": review.draft}
                texts |= {} if raised else {"answer": progress.final.text}
            describe(review, raised, marks | texts)
        if self.log:
            self.log.add(exchange.question, review, failed=bool(raised), **marks)
        if raised:
            raised._in_review = True
            raise raised
        if failure:
            _log.warning("A draft goes out unchecked. %s", failure)
        return progress.final, review

    async def _try_review(
        self, progress: _Progress[T], pieces: Pieces[Any] | None
    ) -> DebateError | None:
        """Review the draft within the deadline, and return the failure if there is one."""
        draft, context, failure = progress.final, None, None
        if pieces and (draft.schema or not pieces.is_prose):
            pieces = None
        if progress.problem and not pieces:
            return None
        async with AsyncExitStack() as stack:
            try:
                with anyio.move_on_after(self.policy.deadline) as timer:
                    context = await stack.enter_async_context((self.opener or self.setup.open)())
                    context.count(draft.reply)
                    await self._review(context, progress, pieces)
                if timer.cancelled_caught:
                    raise DeadlineError(
                        f"The review passed its deadline of {self.policy.deadline:g} s. "
                        "Allow more time, or use fewer debaters or loops."
                    )
            except DebateError as error:
                failure, progress.problem = error, str(error)
            progress.usage = context.usage if context else progress.usage
        return failure

    async def _review(
        self, context: Context, progress: _Progress[T], pieces: Pieces[Any] | None
    ) -> None:
        screening, exchange = progress.screening, progress.screening.exchange
        if pieces:
            try:
                screening.verdict = await pieces.verdict()
            finally:
                for reply in pieces.replies:
                    context.count(reply)
            is_flagged = not context.settings.passes(screening.verdict)
            if exchange.draft.skipped:  # A call of a tool is not debated, and goes on.
                if is_flagged:
                    progress.final = exchange.plain_draft(pieces.passed)
                    progress.problem += " The text beside the call was cut at a flag."
                return
            screening.is_partly_sent = bool(pieces.sent)
            if is_flagged and pieces.sent:
                screening.exchange = exchange.continued(context, pieces.passed, pieces.rest)
        await screening.run(context, score_first=self.policy.screen, debate_slot=self.debate_slot)
        if (transcript := screening.transcript) is None:
            progress.status = "passed"
            return
        final, scored = screening.reply, transcript.chosen and transcript.chosen.verdict
        progress.answer_verdict = scored or await score_answer(
            context, in_context(screening.exchange.sent, final.text), exchange.question
        )
        progress.final, progress.status = final, "debated"

    def _unresolved_reply(self, screening: Screening[T]) -> Draft[T]:
        """Return what `on_unresolved` asks for when no answer passed."""
        if self.policy.on_unresolved == "best":
            return screening.reply
        if self.policy.on_unresolved == "fallback" and not screening.exchange.structured:
            return screening.exchange.plain_draft(self.policy.fallback or defaults.FALLBACK)
        no_room = ", and a schema leaves no room for the fallback message"
        raise UnresolvedError(
            f"No answer passed the referee{no_room * (self.policy.on_unresolved == 'fallback')}. "
            "Allow more loops, or give a stronger debater model."
        )

    def _priced(self, exchange: Exchange[T]) -> Exchange[T]:
        """The draft and the new answers come by the caller's own way, past our meter."""

        def priced(endpoint: Endpoint, draft: Draft[T]) -> Draft[T]:
            if draft.reply.cost is not None:
                return draft
            return replace(draft, reply=self.setup.prices.priced(endpoint, draft.reply))

        async def send(note: str) -> Draft[T]:
            return priced(self.setup.debater or self.setup.model, await exchange.send(note))

        return replace(exchange, draft=priced(self.setup.model, exchange.draft), send=send)


def prepare_guard(options: GuardOptions) -> Guard:
    debating = {"retries": defaults.LIVE_RETRIES} | with_threshold(options)
    policy = _checked_policy(take(PolicyOptions, debating))
    prepared = partial(prepare, debating, default_concurrency=defaults.LIVE_CONCURRENCY)
    setup = prepared(free_text=True)
    for endpoint in setup.endpoints:  # The list of prices is slow to load, so not in a request.
        setup.prices.priced(endpoint, Reply(text="", prompt_tokens=1))
    if not policy.out:
        return Guard(setup, policy)
    # A log that was begun under the protocol for topics goes on under it.
    path, old = user_path(policy.out), prepared(free_text=False)
    setup = old if is_begun_with(path, old) else setup
    shadow = Shadow(policy.shadow_share, policy.shadow_queue) if policy.mode == "shadow" else None
    return Guard(setup, policy, ReviewLog(path, setup, screen=policy.screen), shadow)


def _checked_policy(options: dict[str, Any]) -> SimpleNamespace:
    if "fallback" in options:
        options.setdefault("on_unresolved", "fallback")
    policy = SimpleNamespace(**dict(checked(PolicyOptions, options)))
    in_shadow, by_sentence = policy.mode == "shadow", policy.stream_check == "sentence"
    if in_shadow and not policy.out:
        raise InputError("Shadow mode reviews into a log. Give a folder as out (--out).")
    if in_shadow and policy.masked:
        raise InputError("Masking changes answers, and shadow mode must not. Choose one of them.")
    if by_sentence and (policy.masked or not policy.screen):
        raise InputError(
            "A masked draft, or one that is always debated, cannot go out by sentence. Leave out "
            "stream_check (--stream-check)."
        )
    return policy
