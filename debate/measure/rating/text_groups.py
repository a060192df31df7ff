"""The groups of texts that get a figure: each stage and each paired change, pooled and by cell."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from debate.runs.run_texts import (
    ANSWER,
    CONCLUSION,
    EDIT,
    FLAGGED,
    LAST,
    OPENING,
    PLAIN,
    Cell,
    Text,
    cell_columns,
    cell_name,
)
from debate.stats.metrics import BASELINE

SET_AGAINST_ALL = ("debate", "screen")
"""In a benchmark, these methods are set against every other, and the rest against `direct`."""
BY_CELL = "cell"
"""The `level` of a row that is of one cell of a sweep."""
_BEFORE = {LAST: OPENING, CONCLUSION: PLAIN, EDIT: FLAGGED}
_ORDER = (PLAIN, CONCLUSION, OPENING, LAST, ANSWER, FLAGGED, EDIT)


class Unit(NamedTuple):
    """A text or, with `before`, its change from another."""

    text: Text
    before: Text | None = None

    @property
    def texts(self) -> tuple[Text, ...]:
        return (self.before, self.text) if self.before else (self.text,)


@dataclass(eq=False)
class Group:
    method: str
    model: str
    stage: str
    baseline: str | None
    """The stage or the method from which it is a change."""
    cell: Cell | None
    """None if it pools all the cells of its method and model."""
    units: list[Unit] = field(default_factory=list)
    note: str = ""
    """Tells it from the group of which it is a part."""

    def columns(self) -> dict[str, Any]:
        """Those that place its rows in the tidy table."""
        suffix = f", {note}" if (note := "by cell" if self.cell else self.note) else ""
        is_stage = self.cell and self.baseline in _BEFORE.values()
        columns = {"method": self.method, "group": self.stage + suffix, "model": self.model}
        baseline = f"{self.baseline}{suffix}" if is_stage else self.baseline
        own = {"level": BY_CELL, **cell_columns(self.cell)} if self.cell else {}
        return columns | own | {"baseline": baseline}


class Groups:
    def __init__(self, texts: Sequence[Text], *, is_grid: bool) -> None:
        self.is_grid = is_grid
        cells = {text.query.cell: dict(text.query.cell) for text in texts}
        self.names = {cell: cell_name(axes, cells.values()) for cell, axes in cells.items()}
        self._rivals = {cell: list(self._rivals_of(axes, cells)) for cell, axes in cells.items()}
        self._answers = {(t.query.cell, t.query.pairing): t for t in texts if t.stage == ANSWER}
        self._of_item: dict[tuple[str, str], list[Text]] = defaultdict(list)
        for text in texts:
            self._of_item[text.query.key, text.stage].append(text)
        found: dict[tuple[Any, ...], Group] = {}
        for text in texts:
            for key, unit in self._places(text):
                found.setdefault(key, Group(*key)).units.append(unit)
        order = (ANSWER, *_ORDER) if not any(s == LAST for _, s in self._of_item) else _ORDER
        self.all = sorted(found.values(), key=lambda g: (bool(g.cell), order.index(g.stage)))

    def earlier(self, text: Text, stage: str) -> Iterator[tuple[str, Text]]:
        """The texts that it is compared with in this stage, each by its stage or method."""
        query = text.query
        for method, cell in self._rivals[query.cell] if stage == ANSWER else ():
            if other := self._answers.get((cell, query.pairing)):
                yield method, other
        for other in self._of_item.get((query.key, _BEFORE.get(stage, "")), ()):
            if other is not text and (other.stage == PLAIN or other.part == text.part):
                yield other.stage, other

    def cells_of(self, units: Sequence[Unit]) -> list[str]:
        cells = {unit.text.query.cell for unit in units}
        return [name for cell, name in self.names.items() if cell in cells]

    def _places(self, text: Text) -> Iterator[tuple[tuple[Any, ...], Unit]]:
        query = text.query
        for stage in text.stages:
            # An unrevised opening is its cell's last word, but would water down those of others.
            is_pooled = stage != LAST or text.stage == LAST
            changes = [(name, Unit(text, other)) for name, other in self.earlier(text, stage)]
            for cell in [None] * is_pooled + [query.cell] * self.is_grid:
                for baseline, unit in [(None, Unit(text)), *changes]:
                    yield (query.method, query.model, stage, baseline, cell), unit

    def _rivals_of(
        self, axes: dict[str, Any], cells: dict[Cell, dict[str, Any]]
    ) -> Iterator[tuple[str, Cell]]:
        against_all = not self.is_grid and axes["method"] in SET_AGAINST_ALL
        plain = (axes | {"method": BASELINE}).items()
        for cell, other in cells.items():
            if other != axes and (against_all or other.items() <= plain):
                yield other["method"], cell
