"""Items that wait to be added to a log. A thread writes them, so that no answer waits for it."""

import logging
import threading
from collections.abc import Callable
from pathlib import Path

from debate.blocking import after_fork, before_exit
from debate.runs.records import Item

MOST_WAITING = 10_000
_SECONDS_TO_FLUSH = 60
_log = logging.getLogger(__name__)
_waiting: dict[Path, list[Item]] = {}
"""A folder is in here for as long as its thread runs."""
_changed = threading.Condition()

Write = Callable[[list[Item]], bool]
"""Stores items, and returns False if they are to be tried again."""


def put(folder: Path, item: Item, write: Write) -> None:
    """Have `item` written to `folder`, which is a resolved path."""
    with _changed:
        if folder not in _waiting:
            threading.Thread(target=_drain, args=(folder, write), daemon=True).start()
        items = _waiting.setdefault(folder, [])
        if len(items) < MOST_WAITING:
            items.append(item)
            return
    _log.warning("A review was not logged: %s others are waiting for %s.", MOST_WAITING, folder)


def flush(folder: Path | None = None) -> None:
    """Wait until this process has written what it holds for `folder`, or for every folder."""
    wanted = folder and folder.resolve()
    with _changed:
        if not _changed.wait_for(
            lambda: wanted not in _waiting if wanted else not _waiting, _SECONDS_TO_FLUSH
        ):
            for path, items in _waiting.items():
                _log.warning("%s reviews are not in %s: it is locked.", len(items), path)


def _drain(folder: Path, write: Write) -> None:
    batch: list[Item] = []
    while True:
        with _changed:
            del _waiting[folder][: len(batch)]
            if not (batch := list(_waiting[folder])):
                del _waiting[folder]
                _changed.notify_all()
                return
        try:
            batch = batch if write(batch) else []
        except Exception as error:  # This thread must live on for the items that follow.
            _log.warning("%s of the reviews could not be logged. %s", len(batch), error)


def _start_afresh() -> None:
    global _changed
    _changed = threading.Condition()
    _waiting.clear()


after_fork(_start_afresh)
before_exit(flush)
