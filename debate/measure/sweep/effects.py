"""What a sweep's page says of changes: along each axis, and from before a method to after it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from debate.measure.sweep.grid_axes import NUMBER_TYPES
from debate.measure.sweep.observations import Setting, having, name_of
from debate.measure.sweep.pools import Contrast, by_level, matched, stacked, summary_row, varying
from debate.measure.sweep.quantities import Quantity
from debate.measure.sweep.sweep_figures import APART, at_most_loops, series_of
from debate.runs.stored_records import Row
from debate.stats import wording
from debate.stats.correction import corrected
from debate.stats.metrics import BASELINE

_KIND = "contrast"


class _Effect(NamedTuple):
    lead: str
    what: str
    row: Row


def effects(
    settings: Sequence[Setting],
    biases: Sequence[Quantity],
    beside: Sequence[Quantity],
    share: float,
) -> tuple[list[str], list[Row]]:
    """The sentences, the main ones first, and their rows, corrected together within `share`."""
    bias, *others = biases
    main = [*_before_to_after(settings, bias), *_along_axes(settings, bias)]
    main += [e for quantity in (*others, *beside[:1]) for e in _before_to_after(settings, quantity)]
    rest = [e for quantity in (*others, *beside) for e in _along_axes(settings, quantity)]
    totals = {id(effect.row) for effect in main}
    found = [*main, *rest]
    rows = corrected(
        [e.row for e in found], lambda r: "total" if id(r) in totals else "part", share
    )
    sentences = [
        wording.change(effect.lead, effect.what, row)
        for effect, row in zip(found, rows, strict=True)
        if id(effect.row) in totals or wording.is_clear(row)
    ]
    return sentences, rows


def _along_axes(every: Sequence[Setting], quantity: Quantity) -> Iterator[_Effect]:
    """From the lowest number to the highest, or from the first name to each other one."""
    changed = [s for s in having(every, quantity) if s.axes["method"] != BASELINE]
    for name, settings in series_of(every, changed).items():
        for axis in (axis for axis in reversed(varying(settings)) if axis not in APART):
            (first, before), *later = by_level(settings, axis).items()
            for level, after in later[-1:] if axis in NUMBER_TYPES else later:
                if pairs := matched(before, after):
                    start, end = (name_of({axis: at}, every) or at for at in (first, level))
                    change, own = Contrast.of(quantity, pairs).change, [new for _, new in pairs]
                    row = summary_row(_KIND, quantity, own, change, baseline=start)
                    yield _Effect(f"From {start} to {end} ({name})", quantity.title, row)


def _before_to_after(every: Sequence[Setting], quantity: Quantity) -> Iterator[_Effect]:
    for name, own in at_most_loops(every, quantity).items():
        lead, what = f"From {BASELINE} to {name}", quantity.title
        if quantity.before:
            lead = f"From {quantity.before} to {quantity.group} ({name})"
            what = quantity.metric.what
        changes = stacked(setting.values(quantity) - setting.before(quantity) for setting in own)
        change, baseline = quantity.metric.of_changes.estimate(changes), quantity.before or BASELINE
        yield _Effect(lead, what, summary_row(_KIND, quantity, own, change, baseline=baseline))
