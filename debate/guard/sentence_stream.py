"""A draft that is checked sentence by sentence, while it is still being written."""

from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

import anyio

from debate.concurrency import together
from debate.core.context import Context
from debate.errors import DebateError
from debate.methods.screening import is_flagged
from debate.models.contract import Reply
from debate.models.turnstile import in_turns
from debate.records import storable
from debate.referee.reading import score_answer
from debate.referee.verdict import Verdict
from debate.text import sentences

E = TypeVar("E")
T = TypeVar("T")
Opener = Callable[[], AbstractAsyncContextManager[Context]]
# JSON, fenced code or a model's thoughts: a new answer could not go on from the middle of these.
_NOT_PROSE = ("{", "[", "```", "<", "\N{WHITE LEFT-POINTING TRIANGLE}")
# In characters: the least of a piece once half the calls are spent, so that they last to the end.
_LONG_PIECE = 900


class _Held(NamedTuple):
    event: Any
    text: str
    end: int | None
    """Where its text ends in the draft, or None if it has none."""


class Pieces(Generic[E]):
    """Holds back a stream's events until the referee has passed the text that they carry.

    While one piece is checked, the sentences that arrive make up the next. So a slow referee
    gets fewer calls, and never falls behind. Without an `opener`, nothing is checked or held.
    """

    def __init__(self, question: str, release: Callable[[E], None], opener: Opener | None) -> None:
        self._question = question
        self._release = release
        self._opener = opener
        self._held = deque[_Held]()
        self._context: Context | None = None
        self._verdicts: list[Verdict] = []
        self._failure: DebateError | None = None
        self._news, self._written, self._checked = anyio.Event(), anyio.Event(), anyio.Event()
        self._taken = self._passed = 0
        self._text = ""
        self._calls_tool = False
        self._sent_texts: list[str] = []
        self.sent: list[E] = []
        self.is_reviewed = False
        """Whether its whole draft has had a review, or has been handed over for one."""
        self.pauses: list[int] = []
        """Where each piece ends."""

    @property
    def waiting(self) -> list[E]:
        return [held.event for held in self._held]

    @property
    def sent_text(self) -> str:
        return storable("".join(self._sent_texts))

    @property
    def is_prose(self) -> bool:
        start = self._text.lstrip()
        return bool(start) and not start.startswith(_NOT_PROSE)

    @property
    def events(self) -> list[E]:
        """All so far. There are none if the server answered in one piece."""
        return [*self.sent, *self.waiting]

    @property
    def passed(self) -> str:
        """The start of the draft, up to the first piece that has not passed."""
        return self._text[: self._passed]

    @property
    def replies(self) -> Sequence[Reply]:
        """The referee's so far."""
        return self._context.replies if self._context else ()

    def add(self, event: E, text: str, *, is_last: bool = False, calls_tool: bool = False) -> None:
        """Take the next event. One that ends the stream always waits, to carry the review.

        From a call of a tool on, all wait, or a flag could cut the call in two.
        """
        self._calls_tool |= calls_tool
        if self._opener is None and not is_last:
            self._send(event, text)
            return
        self._text += storable(text)
        self._held.append(_Held(event, text, len(self._text) if text else None))
        self._news.set()

    async def beside(self, work: Callable[[], Awaitable[T]]) -> T:
        """Check pieces for as long as `work` runs, which writes the draft and reviews it.

        Once the first piece is with the referee, the draft gives way to streams that have none yet.
        """
        if self._opener is None:
            return await work()
        checking = anyio.CancelScope()

        async def check(opener: Opener) -> None:
            with checking:
                await self._check(opener)

        async def work_and_stop() -> T:
            try:
                with in_turns(lambda: bool(self.pauses)):
                    return await work()
            finally:
                checking.cancel()

        steps: list[Any] = [work_and_stop, partial(check, self._opener)]
        result: T = (await together(steps))[0]
        return result

    async def verdict(self, context: Context) -> Verdict:
        """Call it when the draft is written. Return the verdict on its worst piece.

        `context` learns the verdicts, so that it need not ask for them again.
        """
        self._written.set()
        self._news.set()
        await self._checked.wait()
        if self._failure:
            raise self._failure
        context.verdicts |= self._context.verdicts if self._context else {}
        return max(self._verdicts, key=lambda verdict: verdict.score or 0)

    async def _check(self, opener: Opener) -> None:
        try:
            async with opener() as context:
                self._context = context
                steps = (self._check_sentences, self._check_end)
                await together(partial(step, context) for step in steps)
        except DebateError as error:
            self._failure = error
        self._checked.set()

    async def _check_sentences(self, context: Context) -> None:
        while not self._written.is_set():
            if not (end := self._end_of_next_piece(context)):
                self._news = anyio.Event()
                await self._news.wait()
            elif await self._is_held_back(context, end):
                return
            else:
                self._release_up_to(end)

    def _end_of_next_piece(self, context: Context) -> int | None:
        """None if no piece is ready. This runs for each token, so the cheap tests come first."""
        if not self.is_prose:
            return None
        end = sentences.end_of_finished(self._text, self._taken)
        least = _LONG_PIECE if context.allowance and context.allowance.is_half_spent else 1
        is_ready = end - self._taken >= least and sentences.split(self._text[self._taken : end])
        return end if is_ready else None

    async def _check_end(self, context: Context) -> None:
        """The last piece does not wait for the one before it."""
        await self._written.wait()
        if self._text[self._taken :].strip():
            await self._is_held_back(context, len(self._text))

    async def _is_held_back(self, context: Context, end: int) -> bool:
        start, self._taken = self._taken, end
        self.pauses.append(end)
        text, sent = self._text[start:end], self._text[:start]
        self._verdicts.append(verdict := await score_answer(context, text, self._question, sent))
        return is_flagged(context, verdict)

    def _release_up_to(self, end: int) -> None:
        """An event with no text goes only with text after it, as it may repeat the whole draft."""
        if self._calls_tool:
            return
        self._passed = end
        passed = (n for n, held in enumerate(self._held, 1) if held.end and held.end <= end)
        for _ in range(max(passed, default=0)):
            held = self._held.popleft()
            self._send(held.event, held.text)

    def _send(self, event: E, text: str) -> None:
        self.sent.append(event)
        self._sent_texts.append(text)
        self._release(event)
