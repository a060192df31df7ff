"""Several cells as one figure: a level over the axes that are not shown, or a paired contrast."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import pandas as pd

from debate.measure.sweep.grid_axes import ALWAYS_NAMED, AXES, in_order, in_table
from debate.measure.sweep.observations import Setting
from debate.measure.sweep.quantities import Quantity
from debate.runs.stored_records import Row
from debate.stats.intervals import Estimate
from debate.stats.metrics import Values

Pair = tuple[Setting, Setting]
"""Before and after."""


@dataclass(frozen=True)
class Shown:
    """One figure of a table for a paper."""

    found: Estimate
    items: int
    """How many it rests on. Each counts once, however many cells have it."""
    sides: tuple[float | None, ...] = ()
    """Of a change, the means before and after."""


def stacked(parts: Iterable[Values]) -> Values:
    """The values of several cells. An item keeps its cluster, so it counts once in an interval.

    A debate's speakers are averaged first, so that panels of any size can be paired.
    """
    by_item = dict(enumerate(part.groupby(level=[0, 1]).mean() for part in parts))
    return pd.concat(by_item).reorder_levels([1, 2, 0])


def pooled(quantity: Quantity, settings: Iterable[Setting]) -> Estimate:
    return quantity.metric.estimate(stacked(setting.values(quantity) for setting in settings))


def shown_level(quantity: Quantity, settings: Iterable[Setting]) -> Shown:
    values = stacked(setting.values(quantity) for setting in settings)
    return Shown(quantity.metric.estimate(values), _items_in(values))


def _items_in(values: Values) -> int:
    return int(values.dropna().index.droplevel(2).nunique())


def levels_of(settings: Iterable[Setting], axis: str) -> list[Any]:
    return in_order(axis, (setting.axes[axis] for setting in settings if axis in setting.axes))


def varying(settings: Sequence[Setting]) -> list[str]:
    """The axes that have several levels. A model that referees itself varies only once."""
    is_own = all(s.axes.get("referee_model") in (None, s.axes["model"]) for s in settings)
    axes = (axis for axis in AXES if not (is_own and axis == "referee_model"))
    return [axis for axis in axes if len(levels_of(settings, axis)) > 1]


def at(settings: Iterable[Setting], levels: Mapping[str, Any]) -> list[Setting]:
    return [setting for setting in settings if levels.items() <= setting.axes.items()]


def by_level(settings: Sequence[Setting], axis: str) -> dict[Any, list[Setting]]:
    return {level: at(settings, {axis: level}) for level in levels_of(settings, axis)}


def columns_of(*settings: Setting) -> dict[str, Any]:
    """The axes that the settings share, as the columns of a row of the tidy table."""
    first, *rest = (setting.axes for setting in settings)
    shared = {
        axis: level for axis, level in first.items() if all(r.get(axis) == level for r in rest)
    }
    return dict.fromkeys(ALWAYS_NAMED) | {axis: in_table(axis, shared[axis]) for axis in shared}


def summary_row(
    kind: str, quantity: Quantity, settings: Sequence[Setting], found: Estimate, **columns: Any
) -> Row:
    """Its `metric` is its kind, so that it is never taken for a cell's own row."""
    where = {"metric": kind, "by": quantity.metric.name, "group": quantity.group}
    return found.row(**columns_of(*settings) | where | columns, cells=len(settings))


def matched(before: Sequence[Setting], after: Sequence[Setting]) -> list[Pair]:
    """Each cell with those on the other side that are the same in all else.

    An axis on which the sides have no level in common is what sets them apart.
    """
    free = [axis for axis in AXES if {*levels_of(before, axis)} & {*levels_of(after, axis)}]
    pairs: list[Pair] = []
    # A method lacks the axes that make no difference to it.
    for olds, news in product(
        by_level(before, "method").values(), by_level(after, "method").values()
    ):
        shared = [axis for axis in free if axis in olds[0].axes and axis in news[0].axes]
        partners = defaultdict(list)
        for old in olds:
            partners[*map(old.axes.get, shared)].append(old)
        pairs += ((old, new) for new in news for old in partners[*map(new.axes.get, shared)])
    return pairs


@dataclass(frozen=True)
class Contrast:
    """The values of a quantity on two sides, paired by item and cell."""

    quantity: Quantity
    before: Values
    after: Values

    @classmethod
    def of(
        cls, quantity: Quantity, pairs: Sequence[Pair], *, is_sample: bool = False
    ) -> "Contrast":
        """In a sample, an item that one side lacks was not drawn, and so is not lost."""
        before, after = (stacked(pair[side].values(quantity) for pair in pairs) for side in (0, 1))
        return cls(quantity, *before.align(after, join="inner" if is_sample else "outer"))

    @cached_property
    def change(self) -> Estimate:
        return self.quantity.metric.estimate(self.after, self.before)

    @property
    def complete(self) -> tuple[Values, Values]:
        """Each side's values in the pairs that have both."""
        both = pd.concat([self.before, self.after], axis="columns", ignore_index=True).dropna()
        return both[0], both[1]

    @property
    def shown(self) -> Shown:
        sides = self.complete
        means = tuple(self.quantity.metric.estimate(values).value for values in sides)
        return Shown(self.change, _items_in(sides[1]), means)
