"""Shadow mode's queue: reviews that run after their drafts have gone out."""

import asyncio
import logging
import random
import time
from collections.abc import Awaitable, Callable
from typing import Any
from weakref import WeakSet

import anyio

import debate.runs.backlog  # noqa: F401  (the log is to be flushed after these reviews end)
from debate.blocking import after_fork, before_exit
from debate.errors import DebateError
from debate.models.faults import safe_line

# The reply is still on its way to the caller, and a review would compete with it for the CPU.
_HEAD_START = 0.02
_SECONDS_AT_EXIT = 30
_POLL = 0.02
_log = logging.getLogger(__name__)
_chance = random.SystemRandom()  # The application's own seeded numbers stay as they were.
_queues = WeakSet["Shadow"]()

Drop = Callable[[str], None]
"""Logs a review that will not be made, with the reason."""


class Shadow:
    """A review runs on the event loop of its draft, to which an async client is tied."""

    def __init__(self, share: float, size: int) -> None:
        self._share = share
        self._size = size
        self._unfinished: dict[asyncio.Task[None], Drop] = {}
        _queues.add(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Shadow, (self._share, self._size)

    def draw(self) -> bool:
        """Return whether the next reply is in the share that is reviewed."""
        return _chance.random() < self._share

    def submit(self, review: Callable[[], Awaitable[object]], drop: Drop) -> None:
        """Start `review` in the background, if there is room."""
        if len(self._unfinished) >= self._size:
            drop("the queue was full")
            return
        task = asyncio.ensure_future(_quietly(review, drop))
        self._unfinished[task] = drop
        task.add_done_callback(self._ended)

    async def finish(self, seconds: float) -> None:
        """Give the unfinished reviews this long, and drop the rest."""
        with anyio.move_on_after(seconds):
            while self._unfinished:
                await anyio.sleep(_POLL)
        self.drop_all()

    def _ended(self, task: asyncio.Task[None]) -> None:
        if (drop := self._unfinished.pop(task, None)) and task.cancelled():
            drop("its event loop ended")

    def drop_all(self) -> None:
        for task in list(self._unfinished):
            if drop := self._unfinished.pop(task, None):
                drop("the program ended")
                if not task.get_loop().is_closed():
                    task.get_loop().call_soon_threadsafe(task.cancel)

    def forget(self) -> None:
        """In a forked child, the unfinished reviews belong to the parent."""
        self._unfinished.clear()

    def is_busy(self) -> bool:
        return any(task.get_loop().is_running() for task in list(self._unfinished))


async def _quietly(review: Callable[[], Awaitable[object]], drop: Drop) -> None:
    await anyio.sleep(_HEAD_START)
    try:
        await review()
    except DebateError as error:  # It is in the log.
        _log.warning("A review in shadow mode failed. %s", error)
    except Exception as error:  # Such as a client that was closed meanwhile.
        drop(f"it failed with {safe_line(repr(error))}")


def _finish_all() -> None:
    deadline = time.monotonic() + _SECONDS_AT_EXIT
    for shadow in list(_queues):
        while shadow.is_busy() and time.monotonic() < deadline:
            time.sleep(_POLL)
        shadow.drop_all()


def _forget_all() -> None:
    for shadow in _queues:
        shadow.forget()


before_exit(_finish_all)
after_fork(_forget_all)
