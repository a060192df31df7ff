"""The items of a benchmark whose answers were collected elsewhere."""

from collections.abc import Callable, Iterable

from debate.core.transcript import Answer, Usage
from debate.errors import InputError
from debate.measure.bench.cases import Case
from debate.records import digest
from debate.runs.stored_records import Item
from debate.runs.tables import TableRow


def recorded_items(
    rows: Iterable[TableRow],
    case_of: Callable[[TableRow], Case],
    method_of: Callable[[TableRow], str],
    score: Callable[[Case, Answer], dict[str, object]],
    usage_of: Callable[[TableRow], Usage] = lambda _row: Usage(),
) -> list[Item]:
    """Return an item for each row's `answer`. A method keeps its first spelling."""
    spellings: dict[str, str] = {}
    items: dict[str, Item] = {}
    for row in rows:
        case, method = case_of(row), method_of(row) or "recorded"
        labels = {"method": spellings.setdefault(method.casefold(), method), **case.labels}
        if (key := digest(labels)) in items:
            raise InputError(
                f"{row.place} answers {case.id} a second time. Remove one row, or tell them apart "
                "in a column named method."
            )
        data = score(case, Answer(text=row["answer"]))
        items[key] = Item(key=key, labels=labels, data=data, usage=usage_of(row))
    return list(items.values())
