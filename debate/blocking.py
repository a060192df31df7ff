"""The plain forms of async functions. One event loop on its own thread serves them all."""

import asyncio
import atexit
import concurrent.futures.thread  # noqa: F401  (its hook must be older than those of `before_exit`)
import os
import queue
import threading
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from functools import cache, partial
from typing import Any, TypeVar

from anyio import CapacityLimiter, to_thread
from anyio.from_thread import BlockingPortal, start_blocking_portal

T = TypeVar("T")
Producer = Callable[[Callable[[T], None]], Awaitable[object]]
"""Async work that hands each of its results, as it comes, to the function that it is given."""
_lock = threading.Lock()
_SECONDS_TO_UNWIND = 10
_SECONDS_TO_CLOSE = 1
_END: Any = object()


@cache
def _portal() -> BlockingPortal:
    stack, owner = ExitStack(), os.getpid()
    portal = stack.enter_context(start_blocking_portal())

    @atexit.register
    def close() -> None:
        if os.getpid() == owner:
            stack.close()

    return portal


def after_fork(reset: Callable[[], object]) -> None:
    """Call `reset` in a forked child, which has none of its parent's other threads."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=reset)


def before_exit(finish: Callable[[], object]) -> None:
    """Call `finish` when the program ends; the latest first.

    `atexit` is too late, as no thread may start by then, and `multiprocessing` skips it. But it
    comes after the threads that outlive the main one, so `finish` is called then too.
    """
    atexit.register(finish)
    # Python has no public hook that runs while threads may still start.
    threading._register_atexit(finish)  # type: ignore[attr-defined]  # noqa: SLF001


after_fork(_portal.cache_clear)


async def in_thread(work: Callable[[], T]) -> T:
    """For users' code, which may call `wait_for` in turn, and so deadlock a shared pool."""
    return await to_thread.run_sync(work, abandon_on_cancel=True, limiter=CapacityLimiter(1))


def _start(work: Callable[[], Awaitable[T]]) -> tuple[Future[T], threading.Event]:
    """The event is set when the work has stopped, which a cancelled future does not wait for."""
    with _lock:
        portal = _portal()
    ended = threading.Event()

    async def watched() -> T:
        try:
            return await work()
        finally:
            ended.set()

    return portal.start_task_soon(watched), ended


def wait_for(work: Callable[[], Awaitable[T]]) -> T:
    """On Ctrl-C the work is cancelled, and has stopped before the interrupt goes on."""
    future, ended = _start(work)
    try:
        return future.result()
    except KeyboardInterrupt:
        future.cancel()
        ended.wait(_SECONDS_TO_UNWIND)
        raise


async def each_in_thread(items: Iterator[T], take: Callable[[T], None]) -> None:
    """Give `take` each item of a blocking iterator, without blocking the event loop."""
    try:
        while (item := await in_thread(lambda: next(items, _END))) is not _END:
            take(item)
    finally:
        with suppress(ValueError):  # An abandoned thread is still reading it.
            getattr(items, "close", bool)()


def iterate(work: Producer[T]) -> Generator[T, None, None]:
    """Yield what `work` hands over. Closing the generator cancels the work."""
    results: queue.SimpleQueue[T] = queue.SimpleQueue()
    future, ended = _start(partial(work, results.put))
    future.add_done_callback(lambda _: results.put(_END))
    try:
        while (result := results.get()) is not _END:
            yield result
        future.result()
    finally:
        future.cancel()
        ended.wait(_SECONDS_TO_CLOSE)


async def aiterate(work: Producer[T]) -> AsyncGenerator[T, None]:
    """The same on the caller's own event loop."""
    results: asyncio.Queue[T] = asyncio.Queue()
    task = asyncio.ensure_future(work(results.put_nowait))
    task.add_done_callback(lambda _: results.put_nowait(_END))
    try:
        while (result := await results.get()) is not _END:
            yield result
        task.result()
    finally:
        task.cancel()
