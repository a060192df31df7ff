"""The SQLite file of a run folder: its tables, its version, and what its errors mean."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from debate.errors import InputError, RunError

DATABASE = "run.db"
FORMAT_VERSION = 1
_APPLICATION_ID = 0x46444254  # "FDBT"
_NO_JSON = "malformed JSON"
_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE steps (name TEXT PRIMARY KEY, step TEXT NOT NULL);
CREATE TABLE calls (
    key TEXT PRIMARY KEY, step TEXT NOT NULL, model TEXT NOT NULL, seconds REAL NOT NULL,
    reply TEXT NOT NULL, request TEXT NOT NULL
);
CREATE TABLE items (
    step TEXT NOT NULL, key TEXT NOT NULL, position INTEGER NOT NULL, done INTEGER NOT NULL,
    item TEXT NOT NULL, PRIMARY KEY (step, key)
);
CREATE INDEX items_in_order ON items (step, position);
"""


def create(database: Path, mode: int) -> None:
    """Built aside and renamed, so that no crash leaves a database without its tables."""
    draft = database.with_suffix(".new")
    draft.unlink(missing_ok=True)
    draft.touch(mode)
    with closing(sqlite3.connect(draft)) as db:
        db.executescript(f"PRAGMA journal_mode = MEMORY; BEGIN; {_SCHEMA} COMMIT;")
    draft.replace(database)


def connect(path: Path) -> sqlite3.Connection:
    # A log is in WAL mode, which SQLite opens in a read-only folder only as an immutable file.
    at_rest = not (os.access(path, os.W_OK) or (path / f"{DATABASE}-wal").exists())
    address = (path / DATABASE).absolute().as_uri() + "?immutable=1" * at_rest
    # The caller's thread and the event loop's take turns with it, never both at once.
    db = sqlite3.connect(
        address, timeout=60, isolation_level=None, check_same_thread=False, uri=True
    )
    (application,) = db.execute("PRAGMA application_id").fetchone()
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if application == _APPLICATION_ID and version <= FORMAT_VERSION:
        return db
    db.close()
    if application != _APPLICATION_ID:
        raise InputError(f"{path / DATABASE} was not written by fairdebate. Check the path.")
    raise InputError(
        f"{path} has format version {version}, newer than the version {FORMAT_VERSION} that this "
        "release reads. Upgrade fairdebate."
    )


@contextmanager
def storage_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except (sqlite3.DatabaseError, OSError) as error:
        if not isinstance(error, sqlite3.OperationalError | OSError) or str(error) == _NO_JSON:
            raise InputError(f"{path / DATABASE} is damaged ({error}). Restore a copy.") from error
        remedy = "Free some disk space or check the permissions"
        if "locked" in str(error):
            remedy = f"Close the program that holds {DATABASE} open"
        raise RunError(
            f"Cannot use {path} ({getattr(error, 'strerror', None) or error}). {remedy}, then run "
            "the same command to resume."
        ) from error
