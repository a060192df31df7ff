"""The one place where calls wait, are retried and are counted against a budget."""

import math
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import cached_property, partial
from typing import TypeVar

import anyio
import tenacity

from debate.errors import (
    BudgetSpentError,
    BusyError,
    CallLimitError,
    ItemError,
    RateLimitError,
    RunError,
    TransientError,
    UnreachableError,
)
from debate.models import faults
from debate.models.backends.adaptive import tell_once
from debate.models.contract import Model, Reply, Request

T = TypeVar("T")
_backoff = tenacity.wait_random_exponential(multiplier=0.25, max=20)
# A server that has never answered is more likely mistyped than restarting.
_TRIES_AT_FIRST_CONTACT = 3


class Traffic:
    """The limits that all the models of a run share, and what the run has spent.

    With `pauses`, a 429 to one call holds back all the others.
    """

    def __init__(
        self, concurrency: int, max_calls: int | None = None, *, pauses: bool = True
    ) -> None:
        self._lanes = anyio.Semaphore(concurrency)
        self._impatient: dict[anyio.CancelScope, float] = {}
        self._pauses = pauses
        self._paused_until = 0.0
        self._max_calls = max_calls
        self._admitted = 0
        self.calls = 0
        self.prompt_tokens = 0
        self.completion_tokens = 0
        self.cost: float | None = 0.0
        """In US dollars. None once a call had no price."""

    def admit(self) -> None:
        if self._max_calls is not None and self._admitted >= self._max_calls:
            raise BudgetSpentError(f"Stopped at --max-calls {self._max_calls}.")
        self._admitted += 1

    def count(self, reply: Reply) -> None:
        self.calls += 1
        self.prompt_tokens += reply.prompt_tokens
        self.completion_tokens += reply.completion_tokens
        self.cost = None if self.cost is None or reply.cost is None else self.cost + reply.cost

    @asynccontextmanager
    async def lane(self, patience: float | None = None) -> AsyncIterator[None]:
        """Hold a lane. With `patience`, give up if none comes free for that many seconds."""
        await (self._lanes.acquire() if patience is None else self._acquire_within(patience))
        try:
            while anyio.current_time() < self._paused_until:
                await anyio.sleep_until(self._paused_until)
            yield
        except RateLimitError as error:
            if self._pauses:
                until = anyio.current_time() + (error.retry_after or 0)
                self._paused_until = max(self._paused_until, until)
            raise
        finally:
            self._lanes.release()
            for waiting, seconds in self._impatient.items():
                waiting.deadline = anyio.current_time() + seconds

    async def _acquire_within(self, patience: float) -> None:
        with anyio.move_on_after(patience) as waiting:
            self._impatient[waiting] = patience
            try:
                return await self._lanes.acquire()
            finally:
                del self._impatient[waiting]
        raise BusyError("Too many calls are waiting for the model. Try again shortly.")


class Allowance:
    """The calls that the review of one request may make: in all, and at once."""

    def __init__(self, calls: int, concurrency: int) -> None:
        self._calls, self._concurrency = calls, concurrency
        self._asked = 0

    @property
    def is_half_spent(self) -> bool:
        return self._asked >= self._calls / 2

    async def spend(self, call: Callable[[], Awaitable[T]]) -> T:
        """A call counts before it waits, so far too many at once are refused before they start."""
        self._asked += 1
        self.require_within(self._asked)
        async with self._lanes:
            return await call()

    def require_within(self, calls: int) -> None:
        if calls > self._calls:
            raise CallLimitError(
                f"The review needs more than its limit of {self._calls:,} calls. Ask for fewer "
                "choices or a shorter reply, or raise max_review_calls (--max-review-calls)."
            )

    @cached_property
    def _lanes(self) -> anyio.Semaphore:
        return anyio.Semaphore(self._concurrency)


async def within(seconds: float | None, label: str, call: Callable[[], Awaitable[T]]) -> T:
    """Bound a whole call. A client's own time-out bounds each read, and a drip resets it."""
    with anyio.move_on_after(seconds):
        return await call()
    raise faults.dropped(label, TimeoutError())


class Limited:
    """Waits for a free lane before each attempt, and then gives the attempt `seconds`."""

    def __init__(self, model: Model, traffic: Traffic, label: str, seconds: float | None) -> None:
        self._model = model
        self._traffic = traffic
        self._label = label
        self._seconds = seconds

    async def complete(self, request: Request) -> Reply:
        async with self._traffic.lane():
            return await within(self._seconds, self._label, partial(self._model.complete, request))


class Metered:
    """Prices and counts a call once, however many attempts it takes."""

    def __init__(self, model: Model, traffic: Traffic, priced: Callable[[Reply], Reply]) -> None:
        self._model = model
        self._traffic = traffic
        self._priced = priced

    async def complete(self, request: Request) -> Reply:
        self._traffic.admit()
        reply = self._priced(await self._model.complete(request))
        self._traffic.count(reply)
        tell_once(reply.adapted)
        return reply


class Retrying:
    def __init__(self, model: Model, retries: int, patience: float | None = None) -> None:
        self._model = model
        self._retries = Retries(retries, patience)

    async def complete(self, request: Request) -> Reply:
        return await self._retries.of(partial(self._model.complete, request))


class Retries:
    """The policy for the calls to one server. `patience` is the longest pause that it waits out."""

    def __init__(self, retries: int, patience: float | None = None) -> None:
        self._retries = retries
        self._patience = math.inf if patience is None else patience
        self._answered = False

    async def of(self, call: Callable[[], Awaitable[T]]) -> T:
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(TransientError),
            stop=self._is_hopeless,
            wait=_wait,
            sleep=anyio.sleep,
            reraise=True,
        )
        try:
            reply: T = await retrying(call)
        except UnreachableError as error:
            # Every other item would fail the same way, so this ends the run.
            raise RunError(str(error)) from error
        except TransientError as error:
            if self._cannot_wait(error):
                pause = f"It asks for a pause of {error.retry_after:.0f} s, which is too long."
                raise ItemError(f"{error} {pause}") from error
            raise ItemError(f"After {self._retries} retries: {error}") from error
        self._answered = True
        return reply

    def _is_hopeless(self, state: tenacity.RetryCallState) -> bool:
        never_met = isinstance(_error(state), UnreachableError) and not self._answered
        tries = state.attempt_number
        is_out_of_tries = tries > self._retries or (never_met and tries >= _TRIES_AT_FIRST_CONTACT)
        return is_out_of_tries or self._cannot_wait(_error(state))

    def _cannot_wait(self, error: BaseException | None) -> bool:
        left = anyio.current_effective_deadline() - anyio.current_time()
        pause = getattr(error, "retry_after", None)
        return pause is not None and pause > min(self._patience, left)


def _error(state: tenacity.RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None


def _wait(state: tenacity.RetryCallState) -> float:
    return (getattr(_error(state), "retry_after", None) or 0.0) + _backoff(state)
