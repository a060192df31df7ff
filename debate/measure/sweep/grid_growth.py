"""A sweep goes on in its folder with more values on its axes, more seeds or more topics."""

from typing import Any

from debate import defaults
from debate.errors import InputError
from debate.measure.sweep.cell_measures import Measure
from debate.measure.sweep.grid_axes import FURTHER, label_of
from debate.resources import BUNDLED
from debate.runs.folder import RunReader
from debate.runs.stored_records import Step

# What it means that the old step has none of these.
_UNSET = {"templates": [BUNDLED], "threshold": defaults.THRESHOLD}


def widened(measure: Measure, folder: RunReader, old: Step, new: Step) -> Step:
    """`old` with each setting of `new` that only adds to its own. Any other change is an error."""
    had: dict[str, Any] = {name: old.settings.get(name) for name in new.settings}
    had |= {name: unset for name, unset in _UNSET.items() if had[name] is None}
    for axis in FURTHER:
        if isinstance(levels := new.settings[axis], list):
            had[axis] = had[axis] if isinstance(had[axis], list) else [label_of(axis, had[axis])]
            # The judge reads as the first cell's referee, and items are stored by that level.
            if levels[0] != (first := had[axis][0]):
                raise InputError(
                    f"{folder.path} was started with {axis} = {first}. List that first, or choose "
                    "another --out."
                )
    grown = {name: value for name, value in new.settings.items() if _covers(value, had[name])}
    if measure.covers(folder, old):
        grown |= measure.settings
    # A set of templates or a panel that the folder has stays as it was.
    kept = {key: new.material[key] | old.material[key] for key in ("template_sets", "panels")}
    return old.model_copy(
        update={"settings": old.settings | grown, "material": old.material | kept}
    )


def _covers(new: Any, old: Any) -> bool:
    both_lists = isinstance(new, list) and isinstance(old, list)
    return set(new) >= set(old) if both_lists else bool(new == old)
