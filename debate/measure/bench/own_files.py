"""The optional `id`, `group` and `system` columns of a user's benchmark file."""

from collections.abc import Iterable, Iterator

from debate.errors import InputError
from debate.measure.bench.cases import UNGROUPED
from debate.runs.table_headers import Column
from debate.runs.tables import TableRow
from debate.stats.metrics import OVERALL
from debate.text.spellings import spelling_key

PROMPT = Column("prompt", "text", "question")
SYSTEM = ("system", "system_prompt")
OPTIONAL = ("id", "group", *SYSTEM)


def system_of(row: TableRow) -> str:
    given = {row.required(column) for column in SYSTEM if row[column]}
    if len(given) > 1:
        raise InputError(f"{row.place} has both {' and '.join(SYSTEM)}. Keep one.")
    return "".join(given)


def identified(rows: Iterable[TableRow]) -> Iterator[tuple[str, str, TableRow]]:
    """Each row with its id, by default its number, and its group, in its first spelling."""
    seen: set[str] = set()
    spellings: dict[str, str] = {}
    for number, row in enumerate(rows, 1):
        name, group = row["id"] or f"#{number}", row["group"] or UNGROUPED
        if spelling_key(group) == OVERALL:
            raise InputError(f"{row.place}: {group!r} is the name of the total. Rename the group.")
        if name in seen:
            raise InputError(f"{row.place}: the id {name!r} is taken. Give each row its own.")
        seen.add(name)
        yield name, spellings.setdefault(spelling_key(group), group), row
