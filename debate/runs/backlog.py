"""Items that wait to be added to a log. A thread writes them, so that no answer waits for it."""

import logging
import secrets
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from debate.blocking import after_fork, before_exit
from debate.runs.stored_records import Item

MOST_WAITING = 10_000
LOST = "lost-"
"""Starts the name of an empty file that ends in a count of lost items. It fits on a full disk."""
_SECONDS_TO_FLUSH = 60
_log = logging.getLogger(__name__)

Write = Callable[[list[Item]], bool]
"""Stores items, and returns False if they are to be tried again."""


class _Entry(NamedTuple):
    item: Item
    write: Write
    is_final: bool


_waiting: dict[Path, list[_Entry]] = {}
"""A folder is in here for as long as its thread runs."""
_lost = Counter[Path]()
_loss_files: dict[Path, Path] = {}
_changed = threading.Condition()


def put(folder: Path, item: Item, write: Write, *, is_final: bool = True) -> None:
    """Have `item` written to `folder`, which is a resolved path.

    One that is not final will be put again, so it is no loss if it cannot be written.
    """
    with _changed:
        if folder not in _waiting:
            threading.Thread(target=_drain, args=(folder,), daemon=True).start()
        entries = _waiting.setdefault(folder, [])
        if len(entries) < MOST_WAITING:
            entries.append(_Entry(item, write, is_final))
            return
        _lost[folder] += is_final
    _log.warning("A review was not logged: %s others are waiting for %s.", MOST_WAITING, folder)


def lost_here(folder: Path | None = None) -> int:
    """Return how many items this process could not write to `folder`, or to any folder."""
    with _changed:
        return _lost[folder] if folder else _lost.total()


def lost_in(folder: Path) -> int:
    """Return how many items could not be written to `folder`, by any process."""
    counts = (file.name.rpartition("-")[2] for file in folder.glob(f"{LOST}*-*"))
    return sum(int(count) for count in counts if count.isdecimal())


def flush(folder: Path | None = None) -> None:
    """Wait until this process has written what it holds for `folder`, or for every folder."""
    wanted = folder and folder.resolve()
    with _changed:
        if not _changed.wait_for(
            lambda: wanted not in _waiting if wanted else not _waiting, _SECONDS_TO_FLUSH
        ):
            for path, entries in _waiting.items():
                _log.warning("%s reviews are not in %s: it is locked.", len(entries), path)


def _drain(folder: Path) -> None:
    batch: list[_Entry] = []
    while True:
        with _changed:
            _record_losses(folder)
            del _waiting[folder][: len(batch)]
            if not (batch := _next_batch(_waiting[folder])):
                del _waiting[folder]
                _changed.notify_all()
                return
        try:
            batch = batch if batch[0].write([entry.item for entry in batch]) else []
        except Exception as error:  # This thread must live on for the items that follow.
            with _changed:
                _lost[folder] += sum(entry.is_final for entry in batch)
            _log.warning("%s of the reviews could not be logged. %s", len(batch), error)


def _next_batch(entries: list[_Entry]) -> list[_Entry]:
    """Guards with other settings may share a folder, and each stores its own items."""
    return list(takewhile(lambda entry: entry.write == entries[0].write, entries))


def _record_losses(folder: Path) -> None:
    """If even that fails, it is tried again after the next write, and at the end."""
    old = _loss_files.get(folder)
    start = old.name.rpartition("-")[0] if old else LOST + secrets.token_hex(4)
    new = folder / f"{start}-{_lost[folder]}"
    if _lost[folder] and new != old:
        with suppress(OSError):
            if old and old.exists():
                old.rename(new)
            else:
                new.touch()
            _loss_files[folder] = new


def _finish() -> None:
    flush()
    with _changed:
        for folder, entries in _waiting.items():
            _lost[folder] += sum(entry.is_final for entry in entries)
            entries.clear()
        for folder in _lost:
            _record_losses(folder)


def _start_afresh() -> None:
    global _changed
    _changed = threading.Condition()
    for state in (_waiting, _lost, _loss_files):
        state.clear()


after_fork(_start_afresh)
before_exit(_finish)
