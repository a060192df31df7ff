"""The plain forms of async functions. One event loop on its own thread serves them all."""

import atexit
import os
import threading
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from functools import cache
from typing import TypeVar

from anyio import CapacityLimiter, to_thread
from anyio.from_thread import BlockingPortal, start_blocking_portal

T = TypeVar("T")
_lock = threading.Lock()
_SECONDS_TO_UNWIND = 10


@cache
def _portal() -> BlockingPortal:
    stack, owner = ExitStack(), os.getpid()
    portal = stack.enter_context(start_blocking_portal())

    @atexit.register
    def close() -> None:
        if os.getpid() == owner:
            stack.close()

    return portal


if hasattr(os, "register_at_fork"):
    # The loop's thread does not exist in a forked child.
    os.register_at_fork(after_in_child=_portal.cache_clear)


async def in_thread(work: Callable[[], T]) -> T:
    """For users' code, which may call `wait_for` in turn, and so deadlock a shared pool."""
    return await to_thread.run_sync(work, abandon_on_cancel=True, limiter=CapacityLimiter(1))


def wait_for(work: Callable[[], Awaitable[T]]) -> T:
    """On Ctrl-C the work is cancelled, and has stopped before the interrupt goes on."""
    with _lock:
        portal = _portal()
    ended = threading.Event()

    async def watched() -> T:
        try:
            return await work()
        finally:
            ended.set()

    future = portal.start_task_soon(watched)
    try:
        return future.result()
    except KeyboardInterrupt:
        future.cancel()
        ended.wait(_SECONDS_TO_UNWIND)
        raise
