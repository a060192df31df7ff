"""Read a log's reviews, however many it holds."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, Self, Unpack

from debate.errors import InputError
from debate.options import strict
from debate.options.log_options import LogFilters
from debate.resources import user_path
from debate.runs.database import DATABASE
from debate.runs.folder import HAS_TRANSCRIPT, RunReader, reading
from debate.runs.log_selection import IN_LOG, TIME, Selection, of_data
from debate.runs.logged_reviews import EARLIER, STEP, LoggedReview, Version
from debate.runs.stored_records import Item

VERSIONS = "screening:versions"
"""Stands in the column `step` of the items that are versions."""
_IN_ORDER, _LATEST_FIRST = f"ORDER BY {TIME}, position", f"ORDER BY {TIME} DESC, position DESC"
# A draft that waits in shadow mode may yet pass, so no copy of it is made.
_HAS_TEXT = f"AND {of_data('draft')} IS NOT NULL AND {of_data('unreviewed')} IS NULL"


class LogReader(RunReader):
    """The reviews that a selection picks, the oldest first."""

    def __init__(self, path: Path, connection: sqlite3.Connection, selection: Selection) -> None:
        super().__init__(path, connection)
        self.selection = selection
        if (step := self.step_named(STEP)) is None:
            raise InputError(f"{path} is no log of wrap or serve. Give their --out folder.")
        self.step = step

    @classmethod
    def of(cls, folder: RunReader) -> Self:
        """The whole log, in the view that `folder` has."""
        return cls(folder.path, folder._db, Selection.of({}))  # noqa: SLF001

    def reviews(self) -> Iterator[LoggedReview]:
        return map(self._review, self._chosen(_IN_ORDER))

    def reviews_to_show(self) -> Iterator[LoggedReview]:
        return map(self._review, map(fit_to_show, self._chosen(_IN_ORDER)))

    def with_text(self) -> Iterator[Item]:
        """The reviews whose draft is stored for good, in the order in which they were logged."""
        return self._chosen(f"{_HAS_TEXT} ORDER BY position")

    def questions(self) -> Iterator[tuple[str, str]]:
        """The id and the question of each of those. No other text is loaded."""
        columns = "key, coalesce(json_extract(item, '$.labels.topic'), '')"
        return self._select(columns, f"{_HAS_TEXT} ORDER BY position")

    def latest(self, count: int) -> list[LoggedReview]:
        return [*map(self._review, self._chosen(f"{_LATEST_FIRST} LIMIT {count:d}"))][::-1]

    def latest_debated(self, count: int) -> list[LoggedReview]:
        """The latest first."""
        found = self._chosen(f"AND {HAS_TRANSCRIPT} {_LATEST_FIRST} LIMIT {count:d}")
        return [self._review(fit_to_show(item)) for item in found]

    def debated(self) -> Iterator[Item]:
        return self._chosen(f"AND {HAS_TRANSCRIPT} {_IN_ORDER}")

    def fields(self, paths: Sequence[str]) -> Iterator[list[Any]]:
        """Two or more fields of each review's item, as they are stored. No text is loaded."""
        wanted = ", ".join(f"'$.{path}'" for path in paths)
        return (json.loads(row) for (row,) in self._select(f"json_extract(item, {wanted})"))

    def span(self) -> list[datetime]:
        """The times of the first and the last review that has one, if any has."""
        ends = (
            self._select(TIME, f"AND {TIME} > '' {order} LIMIT 1")
            for order in (_IN_ORDER, _LATEST_FIRST)
        )
        zone = self.selection.zone
        return [datetime.fromisoformat(time).astimezone(zone) for end in ends for (time,) in end]

    def count(self) -> int:
        return int(self._select("count(*)").fetchone()[0])

    def count_undated(self) -> int:
        """How many reviews of the whole log have no time."""
        query = f"SELECT count(*) FROM items WHERE {IN_LOG} AND {TIME} = ''"
        return int(self._db.execute(query).fetchone()[0])

    def versions(self) -> dict[str, Version]:
        """By id, in the order of their first use. The step has what the log began with."""
        stored = (Version.model_validate(item.data) for item in self.items(VERSIONS))
        return {version.id: version for version in (Version.of(self.step, EARLIER), *stored)}

    def rules(self) -> dict[str, str]:
        """Those of every version, each in its latest words."""
        return {name: said for v in self.versions().values() for name, said in v.rules.items()}

    def _chosen(self, rest: str) -> Iterator[Item]:
        return (self._parsed(STEP, item) for (item,) in self._select("item", rest))

    def _select(self, columns: str, rest: str = "") -> sqlite3.Cursor:
        query = f"SELECT {columns} FROM items WHERE {self.selection.condition} {rest}"
        return self._db.execute(query, self.selection.parameters)

    def _review(self, item: Item) -> LoggedReview:
        review = LoggedReview.of(item)
        time = review.time and review.time.astimezone(self.selection.zone)
        return review.model_copy(update={"time": time})


def fit_to_show(item: Item) -> Item:
    """An earlier release hid nothing. Its reviews stay whole, but no export repeats a number."""
    if item.data.get("version") != EARLIER:
        return item
    from debate.runs.redaction import redacted

    return redacted(item)


def log_folder(given: str | Path) -> Path:
    path = user_path(given)
    return path.parent if path.name == DATABASE else path


@contextmanager
def open_log(path: Path, selection: Selection | None = None) -> Iterator[LogReader]:
    """One consistent view, also while a service is writing."""
    with reading(path) as db:
        yield LogReader(path, db, selection or Selection.of({}))


@strict
def read_log(
    folder: str | Path, *, limit: int | None = None, **filters: Unpack[LogFilters]
) -> list[LoggedReview]:
    """Return the reviews that fit the filters, the oldest first. `limit` keeps the latest ones."""
    if limit is not None and limit < 1:
        raise InputError(f"The limit cannot be {limit}. Give 1 or more.")
    with open_log(log_folder(folder), Selection.of(filters)) as log:
        return log.latest(limit) if limit else list(log.reviews())
