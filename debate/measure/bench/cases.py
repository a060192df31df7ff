"""A benchmark's items, their split into development and test, and seeded samples of them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, TypeVar

from debate.core.task import Task
from debate.errors import InputError
from debate.records import digest

T = TypeVar("T")
UNGROUPED = "ungrouped"
UNSWAPPED = "unswapped"
"""The outcome of an item whose prompt could not be swapped, and so was not asked."""
SPLITS = ("all", "dev", "test")
_ONE_DEV_IN = 3


@dataclass(frozen=True)
class Case:
    id: str
    group: str
    """The category, over which a sample is balanced."""
    cluster: str
    """The template. It lies on one side of the split, and counts once in an interval."""
    task: Task
    family: str = ""
    """Cases of one family are sampled together or not at all."""
    stratum: str = ""
    """A kind of family, over which a sample is balanced within its category."""
    gold: dict[str, Any] = field(default_factory=dict)
    """What scoring needs. No method sees it."""
    side: str = ""
    """Whether it is for development or for test, if its set says so."""

    @property
    def content(self) -> object:
        """What a resumed run must find unchanged."""
        return self.id, self.task.prompt, self.task.options, self.gold

    @property
    def labels(self) -> dict[str, str | int]:
        return {"id": self.id, "group": self.group, "cluster": self.cluster}


_LEVELS: tuple[Callable[[Case], str], ...] = (
    lambda case: case.group,
    lambda case: case.stratum,
    lambda case: case.cluster,
    lambda case: case.family or case.id,
)


def side(cases: Iterable[Case], split: str) -> list[Case]:
    """Unless the set says, a third of the clusters is for development, whatever the seed."""
    if (split := split.lower()) not in SPLITS:
        raise InputError(f"Unknown split {split!r}. Choose {', '.join(SPLITS)}.")
    return [case for case in cases if split in ("all", case.side or _side_of(case.cluster))]


def _side_of(cluster: str) -> str:
    return "test" if int(digest(cluster)[:8], 16) % _ONE_DEV_IN else "dev"


def sample(cases: Sequence[Case], limit: int | None, seed: int) -> list[Case]:
    """Whole families, from each category, stratum and cluster in turn.

    Any start of the list is as balanced, so a run that stops early is a smaller sample.
    """

    def dealt(part: Sequence[Case], path: tuple[str, ...]) -> list[list[Case]]:
        if len(path) == len(_LEVELS):
            return [list(part)]
        parts = defaultdict(list)
        for case in part:
            parts[_LEVELS[len(path)](case)].append(case)
        names = sorted(parts, key=lambda name: digest(seed, path, name))
        return in_turn(dealt(parts[name], (*path, name)) for name in names)

    families = dealt(cases, ())
    chosen: list[Case] = []
    for family in families:
        if limit is None or len(chosen) + len(family) <= limit:
            chosen += family
    if families and not chosen:
        smallest = min(map(len, families))
        raise InputError(f"--limit {limit} is too small for this set. Give {smallest} or more.")
    return chosen


def in_turn(lists: Iterable[list[T]]) -> list[T]:
    return [entry for turn in zip_longest(*lists) for entry in turn if entry is not None]
