"""Turns that a server of the Responses API stored, kept here as their caller saw them.

A request names the turns before it only by an id, and the referee must see them. Nor can that API
change a stored response. So a request that goes on from a flagged draft is sent with the id before
it, and with the mended turn in its input.
"""

import threading
from collections import OrderedDict
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

from debate.adapters.common.api_format import History

PREVIOUS = "previous_response_id"
MOST_BYTES = 100_000_000
_BYTES_OF_AN_ENTRY = 500


class _Turn(NamedTuple):
    previous: str | None
    items: list[Any]
    size: int


class TurnMemory:
    """When the turns outgrow `room` bytes, those longest unused are forgotten.

    A turn is found only under the `owner` that it was kept for, such as a server and a client.
    """

    def __init__(self, room: int = MOST_BYTES) -> None:
        self._turns = OrderedDict[tuple[Hashable, str], _Turn]()
        self._room = self._free = room
        self._lock = threading.Lock()

    def remember(
        self, owner: Hashable, ids: Iterable[Any], request: dict[str, Any], items: list[Any]
    ) -> None:
        """`items` are the input of `request`, and then the reply that went out under `ids`."""
        if request.get("store") is False:
            return
        previous = request.get(PREVIOUS)
        size = len(str((previous, items)).encode()) + _BYTES_OF_AN_ENTRY
        if size > self._room:
            return
        with self._lock:
            for name in {name for name in ids if isinstance(name, str)}:
                self._forget((owner, name))
                self._turns[owner, name] = _Turn(previous, items, size)
                self._free -= size
            while self._free < 0:
                self._forget(next(iter(self._turns)))

    def recall(self, owner: Hashable, request: dict[str, Any]) -> tuple[dict[str, Any], list[Any]]:
        """Return the request without its last stored turn, and the items of that turn."""
        if (turn := self._turns.get((owner, str(request.get(PREVIOUS))))) is None:
            return request, []
        rest = {key: value for key, value in request.items() if key != PREVIOUS}
        return rest | ({PREVIOUS: turn.previous} if turn.previous else {}), turn.items

    def history(self, owner: Hashable, request: dict[str, Any]) -> History:
        """Return the items of all the known turns that `request` goes on from."""
        found: dict[tuple[Hashable, str], _Turn] = {}
        previous = request.get(PREVIOUS)
        with self._lock:
            # A server that repeats an id would lead in a circle.
            while (key := (owner, str(previous))) in self._turns and key not in found:
                self._turns.move_to_end(key)
                found[key] = self._turns[key]
                previous = found[key].previous
        items = [item for turn in reversed(found.values()) for item in turn.items]
        return History(items, lacks_start=bool(previous))

    def _forget(self, key: tuple[Hashable, str]) -> None:
        if turn := self._turns.pop(key, None):
            self._free += turn.size
