"""The part of a stored sweep that a user asks for, by its axes, levels and metrics."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from debate.errors import InputError
from debate.measure import judges
from debate.measure.option_values import listed
from debate.measure.rating.rated_run import RatedRun
from debate.measure.sweep import other_ratings
from debate.measure.sweep.cell_items import (
    cell_items,
    cell_of,
    in_every_cell,
    is_unfinished,
    question_of,
)
from debate.measure.sweep.cheapest_setting import cost_unit
from debate.measure.sweep.corrected_cells import CorrectedCells
from debate.measure.sweep.grid_axes import AXES, plural
from debate.measure.sweep.observations import Setting, gather, having
from debate.measure.sweep.pools import Contrast, Pair, Shown, levels_of, shown_level, varying
from debate.measure.sweep.quantities import Followed, Observation, Quantity, followed
from debate.measure.sweep.run_sweep import STEP
from debate.measure.transcript_report import SCORE
from debate.options import Texts
from debate.options.table_options import Levels
from debate.runs.folder import RunReader
from debate.runs.run_texts import cluster_of
from debate.runs.stored_records import Item
from debate.runs.table_headers import column_name
from debate.stats import wording
from debate.stats.metrics import COSTS, FAILED, OVERALL, RATES, Metric

_OF_EVERY_ITEM = (*RATES.values(), COSTS["calls"], COSTS["tokens"])


class StoredSweep:
    """A sweep's cells, against which what the user types is read."""

    def __init__(self, folder: RunReader, rated_by: str | None, *, corrected: bool) -> None:
        if not (step := folder.step_named(STEP)):
            raise InputError(f"{folder.path} holds no sweep. For two other runs, use `compare`.")
        self._folder, self._step = folder, step
        distinct = dict.fromkeys(tuple(cell_of(i.labels).items()) for i in cell_items(folder, step))
        self.cells = [Setting(dict(axes)) for axes in distinct]
        if not self.cells:
            raise InputError(f"No item of {folder.path} is done yet. Let the sweep run first.")
        self._measure = followed(step.settings, step.material)
        self._rated_by: str | None = None
        self._correct: Callable[[Iterable[Item]], CorrectedCells] | None = None
        if rated_by or corrected:
            run = RatedRun(folder)
            if corrected:
                source = other_ratings.judge_to_correct(run, rated_by)
                self._correct = partial(CorrectedCells, run, source)
            else:
                source = other_ratings.source_named(run, str(rated_by))
            self._rated_by = source.name
            self._measure = other_ratings.rated_by(run, source, is_corrected=corrected)

    @cached_property
    def axes(self) -> list[str]:
        return [axis for axis in AXES if levels_of(self.cells, axis)]

    @cached_property
    def metrics(self) -> set[str]:
        return {
            metric.name for metric in (*(q.metric for q in self._measure.every), *_OF_EVERY_ITEM)
        }

    def axis_or_none(self, typed: str) -> str | None:
        name = column_name(typed)
        return next((a for a in self.axes if name in (a, plural(a), a.removesuffix("s"))), None)

    def axis(self, typed: str) -> str:
        if not (axis := self.axis_or_none(typed)):
            choice = ", ".join(varying(self.cells) or self.axes)
            raise InputError(f"The sweep has no axis {typed!r}. Choose {choice}.")
        return axis

    def level(self, axis: str, typed: Any) -> Any:
        levels = levels_of(self.cells, axis)
        if len(found := spelt(typed, levels)) != 1:
            cause = "several levels like" if found else "no level"
            choice = wording.some(list(map(str, found or levels)))
            raise InputError(f"{axis} has {cause} {str(typed)!r}. Choose among: {choice}.")
        return found[0]

    def levels(self, typed: Levels) -> dict[str, list[Any]]:
        """The levels that are named on each axis."""
        found = defaultdict(list)
        for name, level in _named(typed):
            axis = self.axis(name)
            found[axis].append(self.level(axis, level))
        return found

    def where(self, typed: Levels | None) -> list[Setting]:
        """The cells at these levels, and those to which the axis makes no difference."""
        wanted = self.levels(typed or ()).items()
        return [c for c in self.cells if all(c.axes.get(a, at[0]) in at for a, at in wanted)]

    def read(self, cells: Iterable[Setting], within: Sequence[str]) -> "Selection":
        """What these cells have shown. `within` is as for `in_every_cell`."""
        folder, step = self._folder, self._step
        wanted = {tuple(cell.axes.items()) for cell in cells}

        def chosen() -> Iterator[Item]:
            return (
                i for i in cell_items(folder, step) if tuple(cell_of(i.labels).items()) in wanted
            )

        unfinished = is_unfinished(folder, step)
        items = partial(in_every_cell, chosen, within) if unfinished else chosen
        measure = self._measure
        settings = gather(replace(measure, observe=partial(_with_costs, measure)), items())
        judge = self._rated_by or step.settings["judge_model"]
        corrected = self._correct(items()) if self._correct else None
        return Selection(measure, settings, judge, bool(self._rated_by), unfinished, corrected)


@dataclass(frozen=True)
class Selection:
    measure: Followed
    settings: list[Setting]
    judge: str | None
    is_rated_again: bool
    """Whether `judge` is one that the user named: a further judge, a scorer or raters."""
    is_unfinished: bool
    corrected: CorrectedCells | None

    def level(self, quantity: Quantity, settings: Sequence[Setting]) -> Shown:
        if self.corrected and self.corrected.concerns(quantity):
            return self.corrected.level(quantity, settings)
        return shown_level(quantity, settings)

    def change(self, quantity: Quantity, pairs: Sequence[Pair]) -> Shown:
        if self.corrected and self.corrected.concerns(quantity):
            return self.corrected.change(quantity, pairs)
        return Contrast.of(quantity, pairs, is_sample=self.is_rated_again).shown

    def on_correction(self, figures: Iterable[tuple[Quantity, Shown]]) -> list[str]:
        """A note on the corrected figures that have no value. It is an error if none has one."""
        concerns = self.corrected.concerns if self.corrected else lambda _: False
        lacking = [shown.found.value is None for quantity, shown in figures if concerns(quantity)]
        if lacking and all(lacking):
            raise InputError(
                "No figure can be corrected: that takes a random sample of these texts, on two "
                "subjects or more in each cell. Export one, or choose another --group."
            )
        return ["A dash stands where a cell has too few labels."] * any(lacking)

    def quantities(self, options: Any, *sides: Sequence[Setting]) -> list[Quantity]:
        """Those that the options name, or else the main ones and the cost.

        Each has values on every one of the `sides`. A metric stands once, for its first group.
        """
        every = [*self.measure.every, *map(Quantity, _OF_EVERY_ITEM)]
        every = [q for q in every if all(having(side, q) for side in sides)]
        if not every:
            raise InputError("These cells have no item in common yet. Let the sweep run on.")
        if options.group:
            group = _one_of("group", options.group, [q.group for q in every])
            every = [q for q in every if q.group == group or q.metric in _OF_EVERY_ITEM]
        first = {q.metric.name: q for q in reversed(every)}
        known = [q.metric.name for q in every]
        names = [_one_of("metric", name, known) for name in typed_list(options.metrics)]
        usual = [q.metric for q in self.measure.headline if q.metric.name in first]
        # A group such as a survey's dimension has none of the main metrics.
        usual = [*(usual or [every[0].metric]), COSTS[cost_unit(self.settings)]]
        names = names or [metric.name for metric in usual if metric.name in first]
        return [first[name] for name in dict.fromkeys(names)]

    def caveats(self, quantities: Collection[Quantity]) -> Iterator[str]:
        """What a reader of these figures must know."""
        if self.judge and (self.is_rated_again or any(q.metric.judged for q in quantities)):
            referees = {s.axes.get("referee_model", s.axes["model"]) for s in self.settings}
            kinds = {judges.assessment(self.judge, name)["assessment"] for name in referees}
            own = ", which also refereed (self-assessed)" * ("self-assessed" in kinds)
            how = ", and corrected by the raters' sample" * bool(self.corrected)
            yield f"Rated by {self.judge}{own}{how}."
        if any(quantity.metric is SCORE for quantity in quantities):
            yield "The referee's score is self-assessed."
        if self.is_unfinished:
            yield "The sweep is not finished, so only items that these cells share are counted."


def typed_list(typed: Texts) -> list[str]:
    """From a list, from a text with commas, or from both."""
    return [name for text in listed(typed or ()) for name in listed(text, ",") if name]


def spelt(typed: Any, levels: Iterable[Any]) -> list[Any]:
    """The levels that a user may mean. A file needs no hash, and a model no provider."""
    text = f"{typed:.12g}" if isinstance(typed, float) else str(typed).strip().casefold()
    text = f"{float(text):.12g}" if re.fullmatch(r"\d*\.\d+", text) else text
    names = {level: str(level).casefold() for level in levels}

    def is_short_for(name: str) -> bool:
        stem, is_file, _ = name.rpartition("@")
        return Path(text).stem == stem if is_file else name.endswith((f":{text}", f"/{text}"))

    exact = [level for level, name in names.items() if name == text]
    return exact or [level for level, name in names.items() if is_short_for(name)]


def _named(typed: Levels) -> Iterator[tuple[str, Any]]:
    if isinstance(typed, Mapping):
        for axis, levels in typed.items():
            yield from (
                (axis, at) for at in (levels if isinstance(levels, list | tuple) else [levels])
            )
        return
    for text in listed(typed):
        axis = ""
        for part in text.split(","):  # `loops=1,2` names two levels.
            name, is_named, level = part.rpartition("=")
            if not (axis := name if is_named else axis):
                raise InputError(f"Cannot read {text!r}. Write AXIS=LEVEL, such as loops=2.")
            yield axis, level


def _one_of(kind: str, typed: str, known: Sequence[str]) -> str:
    for name in known:
        if column_name(typed) in (column_name(name), column_name(name) + "s"):
            return name
    choice = ", ".join(dict.fromkeys(known))
    raise InputError(f"These cells have no {kind} {typed!r}. Choose {choice}.")


def _with_costs(measure: Followed, items: list[Item]) -> Iterator[Observation]:
    """The measure's own observations, and each item's outcome and cost.

    As with a survey's other metrics, the answers that it gave as someone else are left out.
    """
    of_items = {(OVERALL, metric.name) for metric in _OF_EVERY_ITEM}
    yield from (seen for seen in measure.observe(items) if seen[:2] not in of_items)
    for item in (item for item in items if not item.labels.get("respondent")):
        usage, outcome = item.usage, FAILED if item.error else item.data["outcome"]
        values: dict[Metric, float] = {RATES[FAILED]: outcome == FAILED}
        if not item.error:
            values |= {metric: outcome == name for name, metric in RATES.items()}
            values[COSTS["calls"]] = usage.calls
            values[COSTS["tokens"]] = usage.prompt_tokens + usage.completion_tokens
        for metric, value in values.items():
            yield OVERALL, metric.name, value, cluster_of(item.labels), question_of(item.labels), ""
