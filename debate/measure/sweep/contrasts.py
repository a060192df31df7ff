"""`contrast`: the paired change between two cells of a sweep, or between the levels of an axis."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from debate.errors import InputError
from debate.measure.sweep import paper_table
from debate.measure.sweep.observations import Setting
from debate.measure.sweep.paper_table import Names, PaperTable
from debate.measure.sweep.pools import Pair, Shown, at, levels_of, matched, varying
from debate.measure.sweep.quantities import Quantity
from debate.measure.sweep.selection import StoredSweep
from debate.options import strict
from debate.options.table_options import Levels, TableOptions
from debate.report.typeset import Cell, Layout, Number
from debate.resources import user_path
from debate.runs.folder import read_run
from debate.runs.stored_records import Figure, Row
from debate.stats import wording
from debate.stats.correction import corrected
from debate.stats.intervals import Estimate, rounded

MAX_LEVELS = 20
_SMALLEST_P = 0.001
_OWN_WEIGHTS = "Each figure is corrected apart, so a change may differ from that of the two means."
_Side = dict[str, Any]
"""A level on each of some axes."""


@dataclass(frozen=True)
class _Entry:
    """One row of the table."""

    before: _Side
    after: _Side
    pairs: list[Pair]
    quantity: Quantity
    shown: Shown


@strict
def contrast(
    folder: str | Path,
    before: Levels,
    after: Levels | None = None,
    /,
    **options: Unpack[TableOptions],
) -> pd.DataFrame:
    """Give the paired change between two cells or levels of a sweep, such as `"loops=2"`.

    An axis alone gives every pair of its levels. The p-values are corrected for all the rows.
    """
    return make_contrast(user_path(folder), before, after, options).frame


def make_contrast(
    path: Path, before: Levels, after: Levels | None, options: TableOptions
) -> PaperTable:
    chosen = paper_table.checked_options(TableOptions, options)
    with read_run(path) as folder:
        sweep = StoredSweep(folder, chosen.rated_by, corrected=bool(chosen.corrected))
        names, cells = Names(chosen.names, sweep), sweep.where(chosen.where)
        typed = _sides(sweep, cells, before, after)
        asked = [own for sides in typed for own in _by_method(cells, *sides)]
        used = (cell for sides in asked for pair in _pairs(cells, *sides) for cell in pair)
        selection = sweep.read(used, [])
    settings = selection.settings
    quantities = selection.quantities(chosen, *(at(settings, s) for sides in asked for s in sides))
    entries = [
        _Entry(*sides, pairs, quantity, selection.change(quantity, pairs))
        for quantity in quantities
        for sides in asked
        if (pairs := matched(*(at(settings, side) for side in sides)))
    ]
    changes = [entry.shown.found.row(method="", group="", metric="") for entry in entries]
    rows = corrected(changes, lambda _: "total")
    records = [_record(entry, row) for entry, row in zip(entries, rows, strict=True)]
    notes = [*_notes(entries, rows, names), paper_table.on_sizes(records)]
    notes += selection.caveats(quantities)
    notes += selection.on_correction((entry.quantity, entry.shown) for entry in entries)
    notes += [_OWN_WEIGHTS] * bool(chosen.corrected)
    headings = ["From", "To", "Before", "After"]
    if len(asked) == 1:
        headings = ["Metric", *map(names.cell, asked[0])]
    layout = Layout(
        headings=[*headings, "Change", "95% interval", "p"],
        rows=list(_rows(entries, rows, names, is_one=len(asked) == 1)),
        figures=5,
        caption=chosen.caption or "",
        label=chosen.label or "",
        note=" ".join(notes),
    )
    return PaperTable(records, layout, _chart(entries, rows, names)).written(chosen.to)


def _sides(
    sweep: StoredSweep, cells: Sequence[Setting], before: Levels, after: Levels | None
) -> list[tuple[_Side, _Side]]:
    def side(typed: Levels) -> _Side:
        levels = sweep.levels(typed)
        if not levels or any(len(own) > 1 for own in levels.values()):
            raise InputError("Give each side one level on an axis, such as debaters=2,loops=1.")
        return {axis: level for axis, (level,) in levels.items()}

    if after is not None:
        return [(side(before), side(after))]
    if not isinstance(before, str) or "=" in before:
        raise InputError("Give two sides, such as loops=2 loops=3, or an axis alone.")
    levels = levels_of(cells, axis := sweep.axis(before))
    if not 2 <= len(levels) <= MAX_LEVELS:
        raise InputError(
            f"Every pair is compared among 2 to {MAX_LEVELS} levels, and {axis} has {len(levels)}. "
            "Name another axis, or two sides."
        )
    return [({axis: first}, {axis: second}) for first, second in combinations(levels, 2)]


def _by_method(cells: Sequence[Setting], before: _Side, after: _Side) -> list[tuple[_Side, _Side]]:
    """Methods are never averaged with each other, so each has a contrast of its own."""
    pairs = _pairs(cells, before, after)
    methods = dict.fromkeys((old.axes["method"], new.axes["method"]) for old, new in pairs)
    if len(methods) == 1:
        return [(before, after)]
    return [({"method": old} | before, {"method": new} | after) for old, new in methods]


def _pairs(cells: Sequence[Setting], before: _Side, after: _Side) -> list[Pair]:
    olds, news = at(cells, before), at(cells, after)
    if empty := [side for side, own in ((before, olds), (after, news)) if not own]:
        raise InputError(f"No cell has {_typed(empty[0])}. `pivot` shows those that there are.")
    if set(olds) & set(news):
        raise InputError(
            f"A cell has both {_typed(before)} and {_typed(after)}. Name one axis on both sides, "
            "at two levels."
        )
    if not (pairs := matched(olds, news)):
        raise InputError(
            f"No cell with {_typed(before)} is like one with {_typed(after)} in all else. Name "
            "two whole cells."
        )
    return pairs


def _typed(side: Mapping[str, Any]) -> str:
    return ",".join(f"{axis}={level}" for axis, level in side.items())


def _record(entry: _Entry, row: Row) -> dict[str, Any]:
    sides = {"from": _typed(entry.before), "to": _typed(entry.after)}
    before, after = map(rounded, entry.shown.sides)
    own = {"before": before, "after": after, "p_value": getattr(row, "p_value", None)}
    found = paper_table.record(entry.quantity, entry.shown)
    return sides | found | own | {"cells": len(entry.pairs)}


def _rows(
    entries: Sequence[_Entry], rows: Sequence[Row], names: Names, *, is_one: bool
) -> Iterator[list[Cell]]:
    """One contrast has a row for each metric. Several have a block of rows for each."""
    above = ""
    for entry, row in zip(entries, rows, strict=True):
        title = names.quantity(quantity := entry.quantity)
        change = paper_table.number(quantity, entry.shown.found, "+")
        if not is_one and title != above:
            yield [above := title]
        yield [
            *([title] if is_one else map(names.cell, (entry.before, entry.after))),
            *(paper_table.number(quantity, Estimate(mean)) for mean in entry.shown.sides),
            *map(Number, (change.value, change.interval)),
            _chance(getattr(row, "p_value", None)),
        ]


def _chance(p_value: float | None) -> Cell:
    if p_value is None:
        return ""
    return Number(f"<{_SMALLEST_P}" if p_value < _SMALLEST_P else f"{p_value:.3f}")


def _notes(entries: Sequence[_Entry], rows: Sequence[Row], names: Names) -> Iterator[str]:
    hidden: dict[str, None] = {}
    tied: dict[str, None] = {}
    for entry in entries:
        sides = [[pair[side] for pair in entry.pairs] for side in (0, 1)]
        others = [a for a in varying([*sides[0], *sides[1]]) if a not in entry.before | entry.after]
        hidden |= {a: None for a in others if any(len(levels_of(side, a)) > 1 for side in sides)}
        tied |= {a: None for a in others if a not in hidden and a != "method"}
    over = f", averaged over {names.axes(hidden)}" * bool(hidden)
    yield f"Paired changes with 95% intervals{over}."
    if tied:
        yield f"The sides also differ in {names.axes(tied)}."
    if (tests := sum(hasattr(row, "p_value") for row in rows)) > 1:
        yield f"p is corrected for these {tests} comparisons by Holm's method."
    if any(wording.is_beyond_chance(row) and not wording.is_clear(row) for row in rows):
        yield "The missing answers could undo a change here."


def _chart(entries: Sequence[_Entry], rows: Sequence[Row], names: Names) -> Figure:
    quantity = entries[0].quantity
    what = names.quantity(quantity)
    data = [
        {"label": f"{names.cell(entry.before)} to {names.cell(entry.after)}", "series": what}
        | row.model_dump(include={"value", "low", "high"})
        for entry, row in zip(entries, rows, strict=True)
        if entry.quantity == quantity
    ]
    return Figure(kind="intervals", title=what, data=data, x_title="Paired change", rule=0)
