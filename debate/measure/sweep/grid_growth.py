"""A sweep goes on in its folder with more values on its axes, more seeds or more topics."""

from typing import Any

from debate import defaults
from debate.measure.sweep.cell_measures import Measure
from debate.resources import BUNDLED
from debate.runs.folder import RunReader
from debate.runs.stored_records import Step

# What it means that the old step has none of these.
_UNSET = {"templates": [BUNDLED], "threshold": defaults.THRESHOLD}


def widened(measure: Measure, folder: RunReader, old: Step, new: Step) -> Step:
    """`old` with each setting of `new` that only adds to its own. Any other change is an error."""
    grown = {
        name: value
        for name, value in new.settings.items()
        if _covers(
            value, _UNSET.get(name) if old.settings.get(name) is None else old.settings[name]
        )
    }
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
