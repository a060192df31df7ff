"""Change a log. Any number of processes may, so none takes the folder's lock."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from debate.errors import RunError
from debate.runs import backlog
from debate.runs.database import connect, storage_errors
from debate.runs.folder import holds_run
from debate.runs.log_reader import VERSIONS, LogReader
from debate.runs.log_selection import IN_LOG, INDEXES, Selection, of_data
from debate.runs.logged_reviews import STEP, Mark, Version, pseudonym, stored_time
from debate.runs.stored_records import Findings, Item, Step

_DELETED = "screening:deleted"
"""Stands in the column `step` of the items that keep out reviews which were on their way."""
_ADD = """INSERT INTO items SELECT :step, :key, coalesce(max(position) + 1, 0), :done, :item
          FROM items WHERE step = :step
          ON CONFLICT (step, key) DO UPDATE SET done = excluded.done, item = excluded.item"""
_IS_DELETED = f"""SELECT 1 FROM items WHERE step = '{_DELETED}' AND key IN (?, ?, ?)
                  AND {of_data("time")} >= ?"""
_BEGIN = f"""INSERT INTO steps VALUES ('{STEP}', ?) ON CONFLICT (name) DO UPDATE
             SET step = excluded.step WHERE NOT EXISTS (SELECT 1 FROM items WHERE {IN_LOG})"""
# SQLite may leave copies of the start of a row behind. The rest has pages of its own, which it
# overwrites when they are freed. So a draft that may yet pass is stored after a page of spaces.
_PAGE = " " * 4096


class LogWriter(LogReader):
    def set_mark(self, key: str, mark: Mark | None) -> None:
        self._db.execute(
            f"UPDATE items SET item = json_set(item, '$.data.mark', json(?)) "
            f"WHERE {IN_LOG} AND key = ?",
            (mark.model_dump_json() if mark else "null", key),
        )

    def set_findings(self, step: str, findings: Findings | None) -> None:
        self._db.execute(
            "UPDATE steps SET step = json_set(step, '$.findings', json(?)) WHERE name = ?",
            (findings.model_dump_json() if findings else "null", step),
        )

    def delete_reviews(self) -> int:
        """Delete the selected ones, and keep out those of them that a service has yet to write."""
        now, values = datetime.now(UTC), self.selection.values
        self._db.execute(
            f"DELETE FROM items WHERE step = '{_DELETED}' AND {of_data('time')} < ?",
            (stored_time(now - timedelta(days=1)),),
        )
        keys = [key for (key,) in self._select("key", f"AND {of_data('unreviewed')}")]
        if values.keys() == {"user"} and not self.selection.times:
            keys += map(pseudonym, values["user"])
        _add(self._db, _DELETED, (Item(key=key, data={"time": stored_time(now)}) for key in keys))
        query = f"DELETE FROM items WHERE {self.selection.condition}"
        return self._db.execute(query, self.selection.parameters).rowcount

    def delete_items(self, step: str, keys: Iterable[str]) -> None:
        rows = ((step, key) for key in keys)
        self._db.executemany("DELETE FROM items WHERE step = ? AND key = ?", rows)

    def delete_calls(self) -> None:
        self._db.execute("DELETE FROM calls")


@contextmanager
def changing_log(path: Path, selection: Selection | None = None) -> Iterator[LogWriter]:
    """All of the changes are made, or none."""
    backlog.flush(path)
    with storage_errors(path), _transaction(path) as db:
        yield LogWriter(path, db, selection or Selection.of({}))


def append_reviews(path: Path, step: Step, version: Version, items: Sequence[Item]) -> bool:
    """Add reviews, each in place of any with its id. False means that the log was held."""
    if not holds_run(path):
        raise RunError(f"{path} is no longer a run folder. Start again to make a new one.")
    with storage_errors(path):
        try:
            with _transaction(path) as db:
                _introduce(db, step, version)
                _add(db, STEP, [item for item in items if not _is_deleted(db, item)])
        except sqlite3.OperationalError as error:
            if "locked" in str(error):
                return False
            raise
    return True


def wipe_free_space(path: Path) -> bool:
    """Write the file anew, without what was deleted. False means that a reader still holds that."""
    with storage_errors(path), closing(connect(path)) as db:
        db.execute("VACUUM")
        is_busy, *_ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        return not is_busy


@contextmanager
def _transaction(path: Path) -> Iterator[sqlite3.Connection]:
    with closing(connect(path)) as db, db:
        with suppress(sqlite3.OperationalError):  # Another process is switching it too.
            db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("PRAGMA secure_delete = ON")
        db.execute("BEGIN IMMEDIATE")
        yield db


def _introduce(db: sqlite3.Connection, step: Step, version: Version) -> None:
    """Store a version with its first review, so that a start which logs nothing leaves none."""
    query = """SELECT 1 FROM items, steps
               WHERE items.step = ? AND key = ? AND steps.name = ?"""
    if not db.execute(query, (VERSIONS, version.id, STEP)).fetchone():
        db.execute(_BEGIN, (step.model_dump_json(),))
        _add(db, VERSIONS, [Item(key=version.id, data=version.model_dump(mode="json"))])
        for index in INDEXES:
            db.execute(index)


def _is_deleted(db: sqlite3.Connection, item: Item) -> bool:
    user = item.data.get("user", "")
    names = (item.key, user, pseudonym(user))
    return bool(db.execute(_IS_DELETED, (*names, item.data["time"])).fetchone())


def _add(db: sqlite3.Connection, step: str, items: Iterable[Item]) -> None:
    rows = (
        {
            "step": step,
            "key": item.key,
            "done": not item.error,
            "item": _PAGE * bool(item.data.get("unreviewed")) + item.model_dump_json(),
        }
        for item in items
    )
    db.executemany(_ADD, rows)
