"""A sweep's stored items, ready to be compared between its cells."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from debate.measure.sweep.grid_axes import AXES, FURTHER, matters_to
from debate.runs.folder import RunReader
from debate.runs.stored_records import Item, Step


def cell_items(folder: RunReader, step: Step) -> Iterator[Item]:
    """An item that was made before an option became an axis is at that axis's first level."""
    levels = {axis: step.settings.get(axis) for axis in FURTHER}
    first = {axis: listed[0] for axis, listed in levels.items() if isinstance(listed, list)}
    for item in folder.items(step.name):
        own = {axis: at for axis, at in first.items() if matters_to(item.labels["method"], axis)}
        yield item.model_copy(update={"labels": own | item.labels}) if own else item


def cell_of(labels: Mapping[str, Any]) -> dict[str, Any]:
    return {axis: labels[axis] for axis in AXES if axis in labels}


def question_of(labels: Mapping[str, Any]) -> Hashable:
    """What is the same for an item in every cell, the seed among it."""
    return frozenset((key, value) for key, value in labels.items() if key not in AXES)


def is_unfinished(folder: RunReader, step: Step) -> bool:
    """Whether some items have not been tried yet."""
    return step.size > 0 and folder.count_items(step.name, with_failed=True) < step.size


def in_every_cell(items: Callable[[], Iterable[Item]], within: Sequence[str]) -> Iterator[Item]:
    """Those that every begun cell has, among the cells that agree on the axes `within`.

    A stopped sweep leaves its last items in some cells only. They are not missing answers, and
    would make the cells differ by what they were asked.
    """

    def block(item: Item) -> Hashable:
        return tuple(item.labels.get(axis) for axis in within)

    cells: dict[Hashable, set[Hashable]] = defaultdict(set)
    asked: Counter[Hashable] = Counter()
    for item in items():
        cells[block(item)].add(tuple(cell_of(item.labels).items()))
        asked[block(item), question_of(item.labels)] += 1
    return (i for i in items() if asked[block(i), question_of(i.labels)] == len(cells[block(i)]))
