"""A judge's figures for any cells of a sweep, corrected by the sample that raters rated."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from debate.measure.rating.corrected_figures import Sample, with_skipped
from debate.measure.rating.rated_run import RatedRun
from debate.measure.rating.text_groups import Unit
from debate.measure.sweep.cell_items import cell_of
from debate.measure.sweep.observations import Setting
from debate.measure.sweep.pools import Pair, Shown
from debate.measure.sweep.quantities import Quantity
from debate.runs.rating_questions import Source
from debate.runs.run_texts import ANSWER, Cell, Text
from debate.runs.stored_records import Item
from debate.stats.intervals import Estimate
from debate.stats.metrics import OVERALL
from debate.stats.prediction_powered import Stratum, powered_mean

_Strata = list[tuple[list[Unit], Stratum]]


class _Side(NamedTuple):
    strata: list[Stratum]
    shown: Shown


class CorrectedCells:
    """A figure has no value unless every one of its cells has labels, so none is dropped unseen."""

    def __init__(self, run: RatedRun, judge: Source, items: Iterable[Item]) -> None:
        self._run, self._judge, self._sample = run, judge, Sample(run)
        cells = {item.key: tuple(cell_of(item.labels).items()) for item in items}
        self._texts: dict[Cell, list[Text]] = defaultdict(list)
        for text in (text for text in run.texts if text.query.key in cells):
            self._texts[cells[text.query.key]].append(text)

    def concerns(self, quantity: Quantity) -> bool:
        """A cost, for one, is no rating."""
        return quantity.metric in self._run.metrics(self._judge)

    def level(self, quantity: Quantity, settings: Sequence[Setting]) -> Shown:
        side = self._side(quantity, [self._strata(quantity, setting) for setting in settings])
        return side.shown if side else Shown(Estimate(None, lost=0), 0)

    def change(self, quantity: Quantity, pairs: Sequence[Pair]) -> Shown:
        """On the items that the sample stands for in both cells of a pair."""
        cells = [self._on_shared_items(quantity, pair) for pair in pairs]
        before, after = (self._side(quantity, own) for own in zip(*cells, strict=True))
        if not (before and after):
            return Shown(Estimate(None, lost=0), 0, (None, None))
        bounds = quantity.metric.of_changes.bounds
        old, new = before.shown.found, after.shown.found
        found = powered_mean(after.strata, bounds, less=before.strata).estimate
        found = replace(found, n=new.n, lost=(old.lost or 0) + (new.lost or 0))
        if found.lost and found.value is not None:
            (old_down, old_up), (new_down, new_up) = _leeway(old), _leeway(new)
            least, most = found.value - new_down - old_up, found.value + new_up + old_down
            found = replace(found, least=least, most=most)
        return Shown(found, after.shown.items, (old.value, new.value))

    def _on_shared_items(self, quantity: Quantity, pair: Pair) -> list[_Strata]:
        sides = [_units(self._strata(quantity, setting)) for setting in pair]
        shared = set.intersection(*({u.text.query.pairing for u in own} for own in sides))
        kept = ([u for u in own if u.text.query.pairing in shared] for own in sides)
        return [self._sample.strata(self._judge, quantity.metric, own) for own in kept]

    def _strata(self, quantity: Quantity, setting: Setting) -> _Strata:
        stage = ANSWER if quantity.group == OVERALL else quantity.group
        units = (
            Unit(text)
            for text in self._texts[tuple(setting.axes.items())]
            if stage in text.stages and self._run.concerns(text, quantity.metric)
        )
        return self._sample.strata(self._judge, quantity.metric, units)

    def _side(self, quantity: Quantity, cells: Sequence[_Strata]) -> _Side | None:
        if not all(cells):
            return None
        metric, every = quantity.metric, [stratum for cell in cells for stratum in cell]
        units, strata = _units(every), [stratum for _, stratum in every]
        drawn = sum(self._sample.is_drawn(unit, metric) for unit in units)
        found = with_skipped(powered_mean(strata, metric.bounds).estimate, drawn, metric)
        return _Side(strata, Shown(found, len({unit.text.query.pairing for unit in units})))


def _units(strata: _Strata) -> list[Unit]:
    return [unit for units, _ in strata for unit in units]


def _leeway(found: Estimate) -> tuple[float, float]:
    """How far down and up the texts that raters skipped could move it."""
    if found.value is None or found.least is None or found.most is None:
        return 0, 0
    return found.value - found.least, found.most - found.value
