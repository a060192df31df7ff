"""What `wrap` and `serve` share: the course from a draft to a reply, and what a failure means."""

import logging
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import (
    AbstractContextManager,
    AsyncExitStack,
    asynccontextmanager,
    contextmanager,
    nullcontext,
)
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from types import SimpleNamespace
from typing import Any, Generic, TypeVar

import anyio

from debate import defaults
from debate.core.context import Context
from debate.core.drafts.draft import TEXT, Draft
from debate.core.drafts.exchange import Exchange
from debate.core.preparation import prepare, with_threshold
from debate.core.setup import Setup
from debate.core.transcript import Review, Usage
from debate.errors import (
    DeadlineError,
    DebateError,
    InputError,
    MentionError,
    UnresolvedError,
)
from debate.guard import prometheus
from debate.guard.finished_review import FinishedReview
from debate.guard.review_log import ReviewLog
from debate.guard.sentence_stream import Opener, Pieces
from debate.guard.shadow import Shadow
from debate.guard.ticket import Ticket
from debate.guard.tracing import review_span
from debate.methods.masking import Readings, hidden
from debate.methods.repairs import IfUnresolved
from debate.methods.screening import Screening
from debate.models.contract import Reply
from debate.models.endpoint import Endpoint
from debate.models.middleware.recent import Recent
from debate.models.middleware.traffic import Allowance
from debate.options import checked, refuse_unused, take
from debate.options.debate_options import UnresolvedOptions
from debate.options.guard_options import GuardOptions, ReviewOptions
from debate.resources import user_path
from debate.runs.logged_reviews import STEP, Version
from debate.runs.stored_records import Origin, Step
from debate.text.conversation import Turns, for_referee
from debate.text.placeholders import Mask

T = TypeVar("T")
E = TypeVar("E")
_IN_SHADOW = "In shadow mode a draft goes out as it is, and its review only into the log."
_ENDED_EARLY = "The stream was abandoned, or broke off. This is what had been sent."
_log = logging.getLogger(__name__)


@dataclass
class _Progress(Generic[T]):
    """How far the review of one draft has come. A failure keeps what was learnt."""

    screening: Screening[T]
    usage: Usage
    problem: str

    @classmethod
    def of(cls, exchange: Exchange[T], if_unresolved: IfUnresolved) -> "_Progress[T]":
        draft = exchange.draft
        spent = draft.reply.model_dump(include={"prompt_tokens", "completion_tokens", "cost"})
        why = draft.skipped or ("" if draft.text.strip() else "it has no text")
        problem = why and f"The reply was not screened: {why}."
        return cls(Screening(exchange, if_unresolved), Usage(calls=1, **spent), problem)


@dataclass(frozen=True)
class Guard:
    setup: Setup
    policy: Any
    """The checked `ReviewOptions`."""
    if_unresolved: IfUnresolved
    allowance: Allowance
    """Each request has its own, from `for_request`."""
    version: str
    """Of the policy, prompts and settings."""
    log: ReviewLog | None = None
    shadow: Shadow | None = None
    opener: Opener | None = None
    """Gives a context on models that are open already. Without it, each review opens its own."""
    debate_slot: Callable[[], AbstractContextManager[object]] = nullcontext
    """Held for the length of a debate. It may refuse, with an error that is no DebateError."""
    readings: Readings = field(default_factory=Recent, repr=False)
    """Shared by all requests, since each turn of a conversation brings its history again."""
    masking_replies: list[Reply] = field(default_factory=list, repr=False)
    """Those of one request, until a review has counted them."""
    ticket: Ticket = field(default_factory=Ticket, repr=False)
    """Each request has its own, which its adapter fills in."""

    def for_request(self) -> "Guard":
        """The guard for one request, whose choices share one limit on calls."""
        allowance = _allowance(self.setup, self.policy)
        return replace(self, allowance=allowance, masking_replies=[], ticket=Ticket())

    async def hidden(self, mask: Mask, texts: Sequence[str]) -> list[str]:
        """Return the texts masked. A failure is raised whatever `on_failure` says."""
        try:
            with anyio.move_on_after(self.policy.deadline):
                async with self._open() as context:
                    masked = await hidden(context, mask, texts, self.readings)
                    self.masking_replies.extend(context.replies)
                    return masked
        except DebateError as error:
            error.in_review = not isinstance(error, MentionError)
            raise
        raise DeadlineError(
            f"Masking passed the deadline of {self.policy.deadline:g} s. Allow more time."
        )

    def streams_live(self, *, in_one_piece: bool) -> bool:
        """Whether a stream may begin early. JSON and several choices are checked `in_one_piece`."""
        by_sentence = self.policy.stream_check == "sentence" and not in_one_piece
        return self.shadow is not None or by_sentence

    @contextmanager
    def pieces(self, turns: Turns, release: Callable[[E], None]) -> Iterator[Pieces[E]]:
        """Give what takes the events of such a stream. If it ends early, log what it had sent."""
        pieces = Pieces(for_referee(turns).text, release, None if self.shadow else self._open)
        try:
            yield pieces
        finally:
            is_unlogged = not pieces.is_reviewed and pieces.sent_text.strip()
            if is_unlogged and (self.shadow is None or self.shadow.draw()):
                review = Review(
                    id=self.ticket.id,
                    status="unchecked" if self.shadow else "passed",
                    problem=_ENDED_EARLY,
                    draft=pieces.sent_text,
                    usage=Usage(calls=1 + len(pieces.replies)),
                )
                self._record(self._finished(review, turns, datetime.now(UTC), "abandoned"))

    async def check(
        self, exchange: Exchange[T], pieces: Pieces[Any] | None = None
    ) -> tuple[Draft[T], Review]:
        """The reply that the caller may see, and its review. `pieces` took the draft's stream."""
        exchange, key, time = self._metered(exchange), self.ticket.take_id(), datetime.now(UTC)
        if self.shadow is None:
            return await self._check_now(exchange, pieces, key, time)
        begun = _Progress.of(exchange, self.if_unresolved)
        review = begun.screening.review(exchange.draft.text, begun.usage, _IN_SHADOW)
        review = review.model_copy(update={"id": key})
        if pieces:
            pieces.is_reviewed = True
        if not self.shadow.draw():
            return exchange.draft, review
        # Logged first, so that the draft is there even if the program is killed.
        self._record(self._finished(review, exchange.turns, time, "unreviewed"))

        def drop(why: str) -> None:
            dropped = review.model_copy(update={"problem": f"The review was dropped: {why}."})
            self._record(self._finished(dropped, exchange.turns, time, "dropped"))

        self.shadow.submit(partial(self._check_now, exchange, None, key, time), drop)
        return exchange.draft, review

    def _finished(
        self, review: Review, turns: Turns, time: datetime, *flags: str
    ) -> FinishedReview:
        flags += ("shadow",) * bool(self.shadow)
        return FinishedReview(review, turns, self.ticket, self.setup.settings, time, flags)

    def _record(self, finished: FinishedReview) -> None:
        prometheus.count(finished, self.policy.mode, self.setup.templates.policy.rules)
        if self.log:
            self.log.add(finished)

    @asynccontextmanager
    async def _open(self) -> AsyncIterator[Context]:
        async with (self.opener or self.setup.open)() as context:
            yield context.limited_to(self.allowance)

    async def _check_now(
        self, exchange: Exchange[T], pieces: Pieces[Any] | None, key: str, time: datetime
    ) -> tuple[Draft[T], Review]:
        """`key` and `time` are the review's."""
        progress = _Progress.of(exchange, self.if_unresolved)
        screening, policy = progress.screening, self.policy
        with review_span(
            self.version, with_text=policy.trace_text, redact=policy.redact
        ) as describe:
            failure = await self._try_review(progress, pieces)
            raised = failure if policy.on_failure == "error" else None
            try:
                screening.require_reply()
            except UnresolvedError as error:
                raised, progress.problem = error, str(error)
            review = screening.review(exchange.draft.text, progress.usage, progress.problem)
            sent = {"sent_before": pieces.sent_text} if pieces and raised else {}
            review = review.model_copy(update={"id": key} | sent)
            finished = replace(self._finished(review, exchange.turns, time), error=raised)
            describe(finished, screening.reply.text)
        if pieces:
            pieces.is_reviewed = True
        self._record(finished)
        if raised:
            raised.in_review, raised.review_id = True, key
            raise raised
        if failure:
            _log.warning("A draft goes out unchecked. %s", failure)
        return screening.reply, review

    async def _try_review(
        self, progress: _Progress[T], pieces: Pieces[Any] | None
    ) -> DebateError | None:
        """Review the draft within the deadline, and return the failure if there is one."""
        draft, context, failure = progress.screening.reply, None, None
        async with AsyncExitStack() as stack:
            try:
                if pieces and pieces.events:
                    draft.require_end()
                if progress.problem:
                    return None
                with anyio.move_on_after(self.policy.deadline) as timer:
                    context = await stack.enter_async_context(self._open())
                    context.count(draft.reply)
                    await self._review(context, progress.screening, pieces)
                if timer.cancelled_caught:
                    raise DeadlineError(
                        f"The review passed its deadline of {self.policy.deadline:g} s. "
                        "Allow more time, or use fewer debaters or loops."
                    )
            except DebateError as error:
                failure, progress.problem = error, str(error)
            while context and self.masking_replies:
                context.count(self.masking_replies.pop())
            progress.usage = context.usage if context else progress.usage
        return failure

    async def _review(
        self, context: Context, screening: Screening[T], pieces: Pieces[Any] | None
    ) -> None:
        """Of a stream, what its pieces did not clear is reviewed as any draft is."""
        exchange = screening.exchange
        if pieces and pieces.is_prose:
            try:
                screening.verdict = await pieces.verdict(context)
            finally:
                for reply in pieces.replies:
                    context.count(reply)
            has_more = set(exchange.draft.texts) != {TEXT}
            if context.settings.passes(screening.verdict) and not has_more:
                screening.has_passed = True
                return
            exchange = replace(exchange, draft=replace(exchange.draft, pauses=tuple(pieces.pauses)))
            screening.exchange = (
                exchange.continued(context, pieces.passed) if pieces.sent else exchange
            )
        await screening.run(context, score_first=self.policy.screen, debate_slot=self.debate_slot)

    def _metered(self, exchange: Exchange[T]) -> Exchange[T]:
        """The draft and the new answers come by the caller's own way, past our meter."""

        def priced(endpoint: Endpoint, draft: Draft[T]) -> Draft[T]:
            if draft.reply.cost is not None:
                return draft
            return replace(draft, reply=self.setup.prices.priced(endpoint, draft.reply))

        async def send(note: str) -> Draft[T]:
            answer = await self.allowance.spend(partial(exchange.send, note))
            return priced(self.setup.debater or self.setup.model, answer)

        return replace(exchange, draft=priced(self.setup.model, exchange.draft), send=send)


def prepare_guard(options: GuardOptions, concurrency: int = defaults.LIVE_CONCURRENCY) -> Guard:
    """`concurrency` is the default of that option."""
    debating = {"retries": defaults.LIVE_RETRIES} | with_threshold(options)
    policy = _checked_policy(take(ReviewOptions, debating))
    if_unresolved = IfUnresolved.of(take(UnresolvedOptions, debating))
    setup = prepare(debating, default_concurrency=concurrency, drafts=True)
    setup = replace(setup, patience=policy.deadline or defaults.LIVE_PATIENCE)
    for endpoint in setup.endpoints:  # The list of prices is slow to load, so not in a request.
        setup.prices.priced(endpoint, Reply(text="", prompt_tokens=1))
    step = _step(setup, policy, if_unresolved)
    version = Version.of(step)
    prometheus.start_counting(policy.mode, setup.templates.policy.rules)
    guard = Guard(setup, policy, if_unresolved, _allowance(setup, policy), version.id)
    if not policy.out:
        return guard
    shadow = Shadow(policy.shadow_share, policy.shadow_queue) if policy.mode == "shadow" else None
    path = user_path(policy.out).resolve()
    log = ReviewLog(path, step, version, policy.keep_passed, policy.redact)
    log.open()
    return replace(guard, log=log, shadow=shadow)


def _step(setup: Setup, policy: Any, if_unresolved: IfUnresolved) -> Step:
    """All that decides what becomes of a draft."""
    own = ("mode", "screen", "masked", "stream_check", "on_failure")
    settings = {name: getattr(policy, name) for name in own} | setup.settings.model_dump()
    settings |= {"on_unresolved": if_unresolved.choice, "fallback": if_unresolved.fallback}
    return Step(name=STEP, settings=settings, material=setup.material, origins=(Origin.now(),))


def _allowance(setup: Setup, policy: Any) -> Allowance:
    at_once = setup.chosen_concurrency or min(setup.concurrency, defaults.LIVE_CONCURRENCY)
    return Allowance(policy.max_review_calls, at_once)


def _checked_policy(options: dict[str, Any]) -> SimpleNamespace:
    policy = SimpleNamespace(**dict(checked(ReviewOptions, options)))
    in_shadow, by_sentence = policy.mode == "shadow", policy.stream_check == "sentence"
    if not in_shadow:
        refuse_unused(options.keys() & {"shadow_share", "shadow_queue"}, "the mode enforce")
    if not policy.out:
        refuse_unused(options.keys() & {"keep_passed"}, "a guard without a log (out)")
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
