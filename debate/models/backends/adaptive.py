"""The one place that learns what a model accepts. It remembers that for the whole process."""

import logging
import re
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from debate.errors import (
    BlockedError,
    DebateError,
    MalformedReplyError,
    PromptTooLongError,
    RejectedError,
    TransientError,
)
from debate.models import faults, thoughts
from debate.models.backends.quirks import ROOM_TO_THINK, Body, Quirks, parts_of
from debate.models.contract import Reply, Request
from debate.records import digest

_FORBIDDEN = 403
_LEAST_ROOM = 1024
_HARMLESS = Request(purpose="check", prompt="Reply with the word OK.", max_tokens=16)
_PIECE = re.compile(r"[\u3040-\u9fff]{1,2}|[^\W\u3040-\u9fff]{1,12}|[^\w\s]+")
_log = logging.getLogger(__name__)


@dataclass
class _Known:
    quirks: Quirks = field(default_factory=Quirks)
    accepted: set[str] = field(default_factory=set)
    """The optional parts of every request that was answered."""


_known: dict[str, _Known] = defaultdict(_Known)
_told: set[str] = set()


def tell_once(changes: Iterable[str]) -> None:
    for change in changes:
        if change not in _told:
            _told.add(change)
            _log.warning("%s, so its requests were changed to fit.", change)


class AdaptiveModel(ABC):
    """A back end behind a server. It only translates a body, and raises what `faults` makes.

    `offered` are the keys of `quirks.OPTIONAL` that it can send. `params` are the user's own,
    which are never dropped. `identity` tells this model from any other with its label.
    """

    def __init__(
        self,
        label: str,
        *,
        identity: object,
        offered: Collection[str],
        params: Mapping[str, Any],
        presumed: Collection[str] = (),
    ) -> None:
        self._label = label
        self._cap: int | None = params.get("max_tokens")
        self._params = {key: value for key, value in params.items() if key != "max_tokens"}
        self._offered = set(offered) - set(self._params)
        if "max_completion_tokens" in self._params:
            self._offered.discard("max_tokens")
        self._known = _known[digest(label, identity, dict(params))]
        self._known.quirks |= Quirks().without(*presumed)

    @abstractmethod
    async def send(self, body: Body) -> Reply:
        """Make one call."""

    async def complete(self, request: Request) -> Reply:
        try:
            return await self._adapted(request)
        except BlockedError:
            return Reply(text="", finish="refused")
        except MalformedReplyError:
            return Reply(text="")

    async def _adapted(self, request: Request) -> Reply:
        """Send the request, and once more with room to think if thoughts used up the cap."""
        reply, quirks = await self._accepted(request)
        if not reply.thought or self._cap:
            return reply
        self._known.quirks |= Quirks(room=self._known.quirks.room or ROOM_TO_THINK)
        if reply.finish != "length" or quirks.room:
            return reply
        again, _ = await self._accepted(request)
        spent = {
            "prompt_tokens": reply.prompt_tokens + again.prompt_tokens,
            "completion_tokens": reply.completion_tokens + again.completion_tokens,
            "token_kinds": dict(Counter(reply.token_kinds) + Counter(again.token_kinds)),
        }
        return again.model_copy(update=spent | {"thought": True})

    async def _accepted(self, request: Request) -> tuple[Reply, Quirks]:
        """Change the request until the server takes it. A change that did not help is not kept."""
        quirks = self._known.quirks
        while True:
            try:
                reply = await self._try(request, quirks)
            except (TransientError, BlockedError, MalformedReplyError):
                self._known.quirks |= quirks
                raise
            except DebateError as error:
                if mended := self._mended(request, quirks, error):
                    quirks = mended
                    continue
                if error.status == _FORBIDDEN and await self._answers_others(quirks):
                    raise BlockedError(str(error)) from None
                if not (found := await self._by_elimination(request, quirks, error)):
                    raise
                reply, quirks = found
            self._known.quirks |= quirks
            return reply, quirks

    async def _try(self, request: Request, quirks: Quirks) -> Reply:
        body = quirks.shape(request, self._offered, self._cap)
        reply = await self.send(body)
        self._known.accepted.update(parts_of(body))
        _check_not_cut(self._label, request, reply)
        usual = Quirks(room=quirks.room).shape(request, self._offered, self._cap)
        # A reply that is cut off before its first character went on hidden thoughts.
        hidden = reply.finish == "length" and not reply.text
        return reply.model_copy(
            update={
                "thought": reply.thought or hidden or thoughts.has_thoughts(reply.text),
                "adapted": tuple(f"{self._label} takes {c}" for c in quirks.changes(usual, body)),
            }
        )

    def _ours(self, body: Body) -> list[str]:
        """The parts of `body` that may go. The user's own cap may only change its name."""
        last_cap = (
            "max_completion_tokens" if "max_completion_tokens" in self._offered else "max_tokens"
        )
        return [part for part in parts_of(body) if not (self._cap and part == last_cap)]

    def _mended(self, request: Request, quirks: Quirks, error: DebateError) -> Quirks | None:
        if isinstance(error, PromptTooLongError):
            # A server counts the cap against the context, and so the room that we added.
            smaller = error.status and quirks.room > _LEAST_ROOM and not self._cap
            return replace(quirks, room=quirks.room // 2) if smaller else None
        if not (isinstance(error, RejectedError) or error.status == _FORBIDDEN):
            return None
        body = quirks.shape(request, self._offered, self._cap)
        mended = quirks.mended(error.detail, body, self._ours(body), self._known.accepted)
        return None if mended == quirks else mended

    async def _by_elimination(
        self, request: Request, quirks: Quirks, error: DebateError
    ) -> tuple[Reply, Quirks] | None:
        """For a complaint that names nothing: send no untried part, then add each one back."""
        body = quirks.shape(request, self._offered, self._cap)
        suspects = [part for part in self._ours(body) if part not in self._known.accepted]
        if not (isinstance(error, RejectedError) and error.status and suspects):
            return None
        if "max_tokens" in suspects and not self._cap:  # Its other name would take its place.
            suspects.append("max_completion_tokens")
        try:
            reply = await self._try(request, quirks.without(*suspects))
        except RejectedError:
            return None
        for suspect in list(suspects):
            others = [part for part in suspects if part != suspect]
            try:
                reply = await self._try(request, quirks.without(*others))
            except RejectedError:
                continue
            suspects = others
        return reply, quirks.without(*suspects)

    async def _answers_others(self, quirks: Quirks) -> bool:
        """Whether a harmless prompt gets through, so that a 403 was not for the key."""
        try:
            await self.send(quirks.shape(_HARMLESS, self._offered, self._cap))
        except RejectedError:
            return True
        except TransientError:
            raise
        except DebateError:
            return False
        return True


def _check_not_cut(label: str, request: Request, reply: Reply) -> None:
    """Raise if the server read fewer tokens than the prompt must have, and just a context's worth.

    Ollama's /v1 route cuts a prompt in this way, and says nothing.
    """
    read = reply.prompt_tokens
    fills_a_context = any(abs(read - 2**power) <= 16 for power in range(9, 19))
    # No tokenizer makes much fewer tokens than words, runs of marks and pairs of ideographs.
    if fills_a_context and read < len(_PIECE.findall(f"{request.system} {request.prompt}")):
        raise faults.too_long(label, f"the server cut it to {read:,} tokens")
