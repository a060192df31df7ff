"""`pivot`: a sweep's levels, with some axes down the side and one across the top."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from debate.errors import InputError
from debate.measure.sweep import paper_table
from debate.measure.sweep.grid_axes import NUMBER_TYPES, in_table
from debate.measure.sweep.observations import Setting
from debate.measure.sweep.paper_table import Names, PaperTable
from debate.measure.sweep.pools import Shown, levels_of, varying
from debate.measure.sweep.quantities import Quantity
from debate.measure.sweep.selection import Selection, StoredSweep, typed_list
from debate.options import strict
from debate.options.table_options import PivotOptions
from debate.report.typeset import Cell, Layout
from debate.resources import user_path
from debate.runs.folder import read_run
from debate.runs.stored_records import Figure


@dataclass(frozen=True)
class _Entry:
    """One figure of the table."""

    quantity: Quantity
    levels: dict[str, Any]
    """On the table's axes. None where one makes no difference to the method."""
    shown: Shown
    record: dict[str, Any]


@strict
def pivot(folder: str | Path, /, **options: Unpack[PivotOptions]) -> pd.DataFrame:
    """Give a sweep's means by some of its axes, averaged over the others, with their intervals.

    The frame has a row for each figure. `to` gets them as a table or a chart for a paper.
    """
    return make_pivot(user_path(folder), options).frame


def make_pivot(path: Path, options: PivotOptions) -> PaperTable:
    chosen = paper_table.checked_options(PivotOptions, options)
    with read_run(path) as folder:
        sweep = StoredSweep(folder, chosen.rated_by, corrected=bool(chosen.corrected))
        names, across = Names(chosen.names, sweep), chosen.columns and sweep.axis(chosen.columns)
        down = list(dict.fromkeys(map(sweep.axis, typed_list(chosen.rows))))
        if across in down:
            raise InputError(f"{across} is in both the rows and the columns. Choose one.")
        selection = sweep.read(sweep.where(chosen.where), ["model"])
    quantities = selection.quantities(chosen, selection.settings)
    quantities = quantities[:1] if across and not chosen.metrics else quantities
    wanted = quantities if chosen.metrics else quantities[:1]
    settings = [s for s in selection.settings if any(len(s.values(q)) for q in wanted)]
    if across and not levels_of(settings, across):
        raise InputError(f"{across} makes no difference to these cells. Choose other --columns.")
    varied = [axis for axis in varying(settings) if axis != across]
    # Methods are never averaged with each other.
    down = ["method"] * ("method" in varied and "method" not in down) + down if down else varied
    down = down or ["model" if across == "method" else "method"]
    axes = [*down, *filter(None, [across])]
    entries = [entry for q in quantities for entry in _entries(selection, settings, q, axes)]
    records = [entry.record for entry in entries]
    hidden = [axis for axis in varied if axis not in axes]
    notes = [
        "Means with 95% intervals" + f", averaged over {names.axes(hidden)}" * bool(hidden) + ".",
        paper_table.on_sizes(records),
        *selection.caveats(quantities),
        *selection.on_correction((entry.quantity, entry.shown) for entry in entries),
    ]
    tops: list[Any] = levels_of(settings, across) if across else quantities
    headings = [names.level(across, top) if across else names.quantity(top) for top in tops]
    layout = Layout(
        headings=[*map(names.axis, down), *headings],
        rows=list(_rows(entries, down, across, tops, names)),
        figures=len(tops),
        spanner=names.axis(across) if across else "",
        caption=chosen.caption or "",
        label=chosen.label or "",
        note=" ".join(notes),
    )
    first = [entry for entry in entries if entry.quantity == quantities[0]]
    chart = _chart(first, axes[-1], levels_of(settings, axes[-1]), names)
    return PaperTable(records, layout, chart).written(chosen.to)


def _entries(
    selection: Selection, settings: Sequence[Setting], quantity: Quantity, axes: list[str]
) -> Iterator[_Entry]:
    """In the order of the table, in which a method that lacks an axis comes first."""
    parts = defaultdict(list)
    for setting in settings:
        if len(setting.values(quantity)):
            parts[*map(setting.axes.get, axes)].append(setting)
    orders = [[None, *levels_of(settings, axis)] for axis in axes]
    for key in sorted(parts, key=lambda key: list(map(list.index, orders, key))):
        shown, levels = selection.level(quantity, parts[key]), dict(zip(axes, key, strict=True))
        record = {axis: at if at is None else in_table(axis, at) for axis, at in levels.items()}
        record |= paper_table.record(quantity, shown) | {"cells": len(parts[key])}
        yield _Entry(quantity, levels, shown, record)


def _rows(
    entries: Sequence[_Entry], down: list[str], across: str | None, tops: list[Any], names: Names
) -> Iterator[list[Cell]]:
    """With an axis across the top, each metric has a block of rows under its name."""
    blocks: dict[str, dict[tuple[Any, ...], dict[Any, Cell]]] = defaultdict(dict)
    for entry in entries:
        block = blocks[names.quantity(entry.quantity) if across else ""]
        top = entry.levels[across] if across else entry.quantity
        row = block.setdefault(tuple(map(entry.levels.get, down)), {})
        row[top] = paper_table.number(entry.quantity, entry.shown.found)
    for title, block in blocks.items():
        if title:
            yield [title]
        above: tuple[Any, ...] = ()
        for key, row in block.items():
            # What the row above has said is not repeated.
            side = [
                "" if at is None or key[: n + 1] == above[: n + 1] else names.level(axis, at)
                for n, (axis, at) in enumerate(zip(down, key, strict=True))
            ]
            yield [*side, *([row[None]] if None in row else (row.get(top, "") for top in tops))]
            above = key


def _chart(entries: Sequence[_Entry], along: str, levels: list[Any], names: Names) -> Figure:
    """A method to which the axis makes no difference has its one value at every level."""
    quantity = entries[0].quantity
    what, is_line = names.quantity(quantity), along in NUMBER_TYPES

    def series(entry: _Entry) -> str:
        own = {axis: at for axis, at in entry.levels.items() if axis != along and at is not None}
        return names.cell(own) or what

    data = [
        {"label": names.level(along, level), "series": series(entry)}
        | {key: entry.record[key] for key in ("value", "low", "high")}
        for level in levels
        for entry in entries
        if entry.levels[along] in (level, None)
    ]
    return Figure(
        kind="line" if is_line else "intervals",
        title=what,
        data=data,
        x_title=names.axis(along) if is_line else what,
        y_title=what,
        domain=paper_table.domain_of(quantity),
    )
