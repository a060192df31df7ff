"""`run.db`, the one record of a run. Every write is a transaction of its own."""

import json
import sqlite3
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout

from debate.errors import DebateError, InputError
from debate.models.contract import Reply
from debate.models.middleware.cache import Call
from debate.runs import backlog, logged_reviews, upgrades
from debate.runs.database import DATABASE, connect, create, storage_errors
from debate.runs.stored_records import Findings, Item, Origin, Step

T = TypeVar("T")
_LOCK = "run.lock"
EXPORTS = ("transcripts.jsonl", "results.csv", "texts.csv", "report.html")
_IS_LOG = f"SELECT 1 FROM steps WHERE name = '{logged_reviews.STEP}'"
HAS_TRANSCRIPT = "json_type(item, '$.transcript') = 'object'"


class RunReader:
    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path = path
        self._db = connection

    def steps(self) -> list[Step]:
        rows = self._db.execute("SELECT step FROM steps ORDER BY rowid")
        return [upgrades.step(_read(Step.model_validate_json, step)) for (step,) in rows]

    def step_named(self, name: str) -> Step | None:
        return next((step for step in self.steps() if step.name == name), None)

    def items(self, step: str) -> Iterator[Item]:
        """In the order of the input, one at a time."""
        query = "SELECT item FROM items WHERE step = ? ORDER BY position"
        for (item,) in self._db.execute(query, (self._stored_name(step),)):
            yield self._parsed(step, item)

    def debated(self) -> Iterator[Item]:
        """The items of every step that have a transcript."""
        query = f"SELECT item FROM items WHERE step = ? AND {HAS_TRANSCRIPT} ORDER BY position"
        for step in self.steps():
            for (item,) in self._db.execute(query, (self._stored_name(step.name),)):
                yield self._parsed(step.name, item)

    def item(self, step: str, key: str) -> Item:
        query = "SELECT item FROM items WHERE step = ? AND key = ?"
        (item,) = self._db.execute(query, (self._stored_name(step), key)).fetchone()
        return self._parsed(step, item)

    def done_keys(self, step: str) -> set[str]:
        query = "SELECT key FROM items WHERE step = ? AND done"
        return {key for (key,) in self._db.execute(query, (self._stored_name(step),))}

    def count_items(self, step: str, *, with_failed: bool) -> int:
        query = "SELECT count(*) FROM items WHERE step = ? AND (done OR ?)"
        return int(self._db.execute(query, (self._stored_name(step), with_failed)).fetchone()[0])

    def calls(self) -> Iterator[tuple[str, Call]]:
        query = "SELECT step, key, model, seconds, request, reply FROM calls ORDER BY rowid"
        for step, key, model, seconds, request, reply in self._db.execute(query):
            texts = {"request": _read(json.loads, request), "reply": _read(json.loads, reply)}
            yield upgrades.step_name(step), Call(key=key, model=model, seconds=seconds, **texts)

    def find_reply(self, key: str) -> Reply | None:
        row = self._db.execute("SELECT reply FROM calls WHERE key = ?", (key,)).fetchone()
        return _read(Reply.model_validate_json, row[0]) if row else None

    def seconds_of(self, key: str) -> float:
        return float(
            self._db.execute("SELECT seconds FROM calls WHERE key = ?", (key,)).fetchone()[0]
        )

    def continued(self, new: Step, widen: "Widen | None" = None) -> Step:
        """`new` with the material that its earlier start stored, if the settings agree."""
        old = self.step_named(new.name)
        if old is None or not self.has_work(old.name):
            return new
        old = widen(self, old, new) if widen else old
        for name, value in old.settings.items():
            if new.settings.get(name, value) != value:
                raise InputError(
                    f"{self.path} was started with {name} = {_shown(value)}, not "
                    f"{_shown(new.settings[name])}. Resume with the same {name}, or choose "
                    "another --out."
                )
        return new.model_copy(update={"material": new.material | old.material})

    def has_work(self, step: str) -> bool:
        """A failed item is none, unless it is a review: that is a record, and not tried again."""
        query = """SELECT EXISTS (SELECT 1 FROM items WHERE step = :step AND (done OR :is_log))
                   OR EXISTS (SELECT 1 FROM calls WHERE step = :step)"""
        values = {"step": self._stored_name(step), "is_log": step == logged_reviews.STEP}
        return bool(self._db.execute(query, values).fetchone()[0])

    def _parsed(self, step: str, item: str) -> Item:
        return upgrades.item(step, _read(Item.model_validate_json, item))

    def _stored_name(self, step: str) -> str:
        names = self._db.execute("SELECT name FROM steps").fetchall()
        return next((name for (name,) in names if upgrades.step_name(name) == step), step)


Widen = Callable[[RunReader, Step, Step], Step]
"""From the old and the new step to the old one as if it had begun with all that the new adds."""


class RunWriter(RunReader):
    step: Step

    def begin(self, step: Step, size: int, *, adds_to_run: bool) -> None:
        """Start or resume `step`. Only a step that adds to a run may join another's folder."""
        first = next((s.name for s in self.steps() if self.has_work(s.name)), step.name)
        if first != step.name and not adds_to_run:
            raise InputError(
                f"{self.path} holds the run of another command ({first}). Choose another --out."
            )
        self.step = self._stamped(step).model_copy(update={"size": size})
        with self._transaction():
            self._drop_empty_steps()
            self.save(self.step)

    def add_call(self, call: Call) -> None:
        request = call.request.model_dump_json(exclude_defaults=True)
        reply = call.reply.model_dump_json(exclude_defaults=True)
        self._db.execute(
            "INSERT OR REPLACE INTO calls VALUES (?, ?, ?, ?, ?, ?)",
            (call.key, self.step.name, call.model, call.seconds, reply, request),
        )

    def add_items(self, items: Iterable[tuple[int, Item]]) -> None:
        with self._transaction():
            self._insert(self.step.name, items)

    def put_steps(self, steps: Iterable[tuple[Step, Iterable[Item]]]) -> None:
        """Store whole steps that need no model, beside the run's own: all of them or none."""
        with self._transaction():
            for step, items in steps:
                self.save(self._stamped(step))
                self._insert(step.name, enumerate(items))

    def _stamped(self, step: Step) -> Step:
        old = self.step_named(step.name)
        earlier = old.origins if old and self.has_work(step.name) else ()
        return step.model_copy(update={"origins": tuple(dict.fromkeys([*earlier, Origin.now()]))})

    def _insert(self, step: str, items: Iterable[tuple[int, Item]]) -> None:
        rows = (
            (step, item.key, position, item.error is None, item.model_dump_json())
            for position, item in items
        )
        self._db.executemany("INSERT OR REPLACE INTO items VALUES (?, ?, ?, ?, ?)", rows)

    def add_findings(self, findings: Findings) -> None:
        self.save(self.step.model_copy(update={"findings": findings}))

    def copy_to(self, database: Path) -> None:
        self._db.execute("VACUUM INTO ?", (str(database),))

    def clear(self, only: str | None = None) -> None:
        """Delete every step with its items and calls, or `only` one."""
        name = only and self._stored_name(only)
        with self._transaction():
            for table, step in (("steps", "name"), ("items", "step"), ("calls", "step")):
                self._db.execute(f"DELETE FROM {table} WHERE {step} = coalesce(?, {step})", (name,))

    def _drop_empty_steps(self) -> None:
        """A start that got nothing done, say with a mistyped model, leaves no claim."""
        for step in self.steps():
            if not self.has_work(step.name):
                name = self._stored_name(step.name)
                self._db.execute("DELETE FROM steps WHERE name = ?", (name,))
                self._db.execute("DELETE FROM items WHERE step = ?", (name,))

    def save(self, step: Step) -> None:
        self._db.execute(
            "INSERT INTO steps VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET step = excluded.step",
            (self._stored_name(step.name), step.model_dump_json()),
        )

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield


def holds_run(path: Path) -> bool:
    return (path / DATABASE).is_file()


@contextmanager
def read_run(path: Path) -> Iterator[RunReader]:
    """One consistent view of the folder. Keep it short: a writer that starts waits for it."""
    with reading(path) as db:
        yield RunReader(path, db)


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    if not holds_run(path):
        raise InputError(f"{path} is not a run folder: it has no {DATABASE}. Check the path.")
    backlog.flush(path)
    with storage_errors(path), closing(connect(path)) as db:
        db.execute("BEGIN")
        yield db


@contextmanager
def write_run(path: Path, wait: float = 0, *, private: bool = False) -> Iterator[RunWriter]:
    """`wait` is how many seconds another writer may take to finish.

    A new folder that is `private` can be read by its owner alone.
    """
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file. Give --out a folder.")
    with storage_errors(path):
        if not holds_run(path) and (taken := [name for name in EXPORTS if (path / name).exists()]):
            raise InputError(f"A run would replace {path / taken[0]}. Choose another --out.")
        path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(path / _LOCK).acquire(timeout=wait)
        except Timeout:
            raise InputError(
                f"Another command is writing to {path}. Wait for it, or choose another --out."
            ) from None
        with lock:
            if not holds_run(path):
                create(path / DATABASE, 0o600 if private else 0o644)
                if private:
                    restrict(path, stat.S_IRWXG | stat.S_IRWXO)
            with closing(connect(path)) as db:
                db.execute("PRAGMA journal_mode = WAL")
                db.execute("PRAGMA synchronous = NORMAL")
                try:
                    yield RunWriter(path, db)
                finally:
                    # Back to one file, which also opens on read-only media. A reader may object.
                    # A log stays as it is, or its readers would hold up its service.
                    with suppress(sqlite3.OperationalError):
                        db.execute("PRAGMA busy_timeout = 0")
                        if not db.execute(_IS_LOG).fetchone():
                            db.execute("PRAGMA journal_mode = DELETE")


def restrict(path: Path, rights: int) -> None:
    """Take these rights from a run's files, and from its folder if that holds nothing else."""
    files = list(path.iterdir())
    ours = (DATABASE, _LOCK, backlog.LOST, *EXPORTS)
    own = [file for file in files if file.name.startswith(ours)]
    for each in [*own, path] if len(own) == len(files) else own:
        with suppress(OSError):  # It may be another user's, or gone by now.
            each.chmod(stat.S_IMODE(each.stat().st_mode) & ~rights)


def remove_if_empty(path: Path) -> None:
    """Take back a folder that a failed start has just made, unless anything was paid for."""
    with suppress(DebateError):
        with write_run(path) as folder:
            if any(folder.has_work(step.name) for step in folder.steps()):
                return
        for name in (DATABASE, _LOCK):
            (path / name).unlink(missing_ok=True)
        with suppress(OSError):
            path.rmdir()


def _read(parse: Callable[[str], T], text: str) -> T:
    """SQLite does not notice if a long text has lost its end."""
    try:
        return parse(text)
    except (ValueError, TypeError) as error:
        raise sqlite3.DatabaseError("a record in it cannot be read") from error


def _shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
