"""What an earlier release stored, in today's form. No other module knows the age of a record.

The database is left as it is: each record is upgraded as it is read. A new field that has a
default in its record needs nothing here.
"""

from debate.core.templates import VARIABLES
from debate.runs import logged_reviews
from debate.runs.stored_records import RETIRED, Item, Step

_STEP_NAMES = {"bench:referee": "bench:screening"}
# These could not be chosen, so a run that lacks one ran without it.
_LATER_SETTINGS = ("referee", "debater_model", "max_tokens", "params", "calibration", "policy")
_LATER_REVIEW_FIELDS = {
    "sent_before": "",
    "resolved": None,
    "version": logged_reviews.EARLIER,
    "keep_passed": 1.0,
}


def step_name(stored: str) -> str:
    return _STEP_NAMES.get(stored, stored)


def step(stored: Step) -> Step:
    """Return the step under today's name. One that has a prompt which is gone is retired."""
    stored = stored.model_copy(update={"name": step_name(stored.name)})
    material = stored.material
    if material.get("templates", {}).keys() <= VARIABLES.keys():
        return stored
    later = (*_LATER_SETTINGS, "with_draft") if stored.name == "debate" else _LATER_SETTINGS
    settings = stored.settings | {name: None for name in later if name not in stored.settings}
    emptied: dict[str, object] = {"templates": {}}
    if "template_sets" in material:
        emptied["template_sets"] = {name: {} for name in material["template_sets"]}
    retired = {RETIRED: {key: material[key] for key in emptied}}
    return stored.model_copy(
        update={"settings": settings, "material": material | emptied | retired}
    )


def item(of_step: str, stored: Item) -> Item:
    if of_step != logged_reviews.STEP or stored.data.keys() >= _LATER_REVIEW_FIELDS.keys():
        return stored
    later = _LATER_REVIEW_FIELDS | {"flagged": stored.data["debated"]}
    return stored.model_copy(update={"data": later | stored.data})
