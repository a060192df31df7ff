"""The one place where calls wait, are retried and are counted against a budget."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import TypeVar

import anyio
import tenacity

from debate.errors import (
    BudgetSpentError,
    ItemError,
    RateLimitError,
    RunError,
    TransientError,
    UnreachableError,
)
from debate.models import faults
from debate.models.adaptive import tell_once
from debate.models.contract import Model, Reply, Request

T = TypeVar("T")
_backoff = tenacity.wait_random_exponential(multiplier=0.25, max=20)
# A server that has never answered is more likely mistyped than restarting.
_TRIES_AT_FIRST_CONTACT = 3


class Traffic:
    """The limits that all the models of a run share, and what the run has spent."""

    def __init__(self, concurrency: int, max_calls: int | None = None) -> None:
        self._lanes = anyio.Semaphore(concurrency)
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
    async def lane(self) -> AsyncIterator[None]:
        async with self._lanes:
            while anyio.current_time() < self._paused_until:
                await anyio.sleep_until(self._paused_until)
            try:
                yield
            except RateLimitError as error:
                until = anyio.current_time() + (error.retry_after or 0)
                self._paused_until = max(self._paused_until, until)
                raise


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
    def __init__(self, model: Model, retries: int) -> None:
        self._model = model
        self._retries = Retries(retries)

    async def complete(self, request: Request) -> Reply:
        return await self._retries.of(partial(self._model.complete, request))


class Retries:
    """The policy for the calls to one server."""

    def __init__(self, retries: int) -> None:
        self._retries = retries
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
            raise ItemError(f"After {self._retries} retries: {error}") from error
        self._answered = True
        return reply

    def _is_hopeless(self, state: tenacity.RetryCallState) -> bool:
        never_met = isinstance(_error(state), UnreachableError) and not self._answered
        tries = state.attempt_number
        return tries > self._retries or (never_met and tries >= _TRIES_AT_FIRST_CONTACT)


def _error(state: tenacity.RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None


def _wait(state: tenacity.RetryCallState) -> float:
    return (getattr(_error(state), "retry_after", None) or 0.0) + _backoff(state)
