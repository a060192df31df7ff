"""Streams whose readers have text to go on with are read in turns, so that a new one need not wait.

Reading each token as it comes, and checking each sentence alone, lets 50 fast streams fill a core.
What a model writes between two turns waits in the socket, and is read and checked in one go.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import anyio
from anyio.lowlevel import RunVar, checkpoint

# Before each turn, the event loop is left to other work. So 100 streams have a turn a second each.
_SECONDS_BETWEEN = 0.01
# A busy loop makes few passes in that time, and a new stream needs dozens to get to its first text.
_PASSES_BETWEEN = 20
# Long enough to read all that has come since the last turn.
_SECONDS_OF_A_TURN = 0.05


@dataclass
class _Stream:
    can_wait: Callable[[], bool]
    turn_ends: float = 0.0


_queue = RunVar[anyio.Lock]("queue")
_stream = ContextVar[_Stream | None]("stream", default=None)


@contextmanager
def in_turns(can_wait: Callable[[], bool]) -> Iterator[None]:
    """Have the stream that is read in this block wait for its turns, whenever it `can_wait`."""
    token = _stream.set(_Stream(can_wait))
    try:
        yield
    finally:
        _stream.reset(token)


async def wait_for_turn() -> None:
    """Await this after each event of a stream. Outside `in_turns`, it returns at once."""
    stream = _stream.get()
    if stream and anyio.current_time() > stream.turn_ends and stream.can_wait():
        if not _queue.get(None):
            _queue.set(anyio.Lock())
        async with _queue.get():
            await anyio.sleep(_SECONDS_BETWEEN)
            for _ in range(_PASSES_BETWEEN):
                await checkpoint()
        stream.turn_ends = anyio.current_time() + _SECONDS_OF_A_TURN
