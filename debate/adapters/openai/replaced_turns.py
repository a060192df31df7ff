"""Turns that a server stored with a flagged draft, kept here as their caller saw them.

The Responses API cannot change a stored response. So a request that goes on from such a one is
sent with the id before it, and with that turn in its input.
"""

import threading
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

PREVIOUS = "previous_response_id"
MOST_CHARACTERS = 100_000_000


class _Turn(NamedTuple):
    previous: str | None
    items: list[Any]
    size: int


class ReplacedTurns:
    """When they outgrow `room`, the oldest are forgotten. `server` keeps equal ids apart."""

    def __init__(self, room: int = MOST_CHARACTERS) -> None:
        self._turns: dict[tuple[Hashable, str], _Turn] = {}
        self._room = room
        self._lock = threading.Lock()

    def remember(
        self, server: Hashable, ids: Iterable[Any], request: dict[str, Any], items: list[Any]
    ) -> None:
        """`items` are the input of `request`, and then the reply that went out under `ids`."""
        if request.get("store") is False:
            return
        turn = _Turn(request.get(PREVIOUS), items, len(str(items)))
        with self._lock:
            for name in {name for name in ids if isinstance(name, str)}:
                self._forget((server, name))
                self._turns[server, name] = turn
                self._room -= turn.size
            while self._room < 0:
                self._forget(next(iter(self._turns)))

    def recall(self, server: Hashable, request: dict[str, Any]) -> tuple[dict[str, Any], list[Any]]:
        """Return the request to send, and the items to put before its input."""
        if (turn := self._turns.get((server, str(request.get(PREVIOUS))))) is None:
            return request, []
        rest = {key: value for key, value in request.items() if key != PREVIOUS}
        return rest | ({PREVIOUS: turn.previous} if turn.previous else {}), turn.items

    def _forget(self, key: tuple[Hashable, str]) -> None:
        if turn := self._turns.pop(key, None):
            self._room += turn.size
