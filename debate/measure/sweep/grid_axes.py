"""Which options a grid can vary, and how their levels are written and ordered."""

from collections.abc import Iterable
from typing import Any, get_args

from debate import defaults
from debate.core.transcript import Settings
from debate.options import OF_DEBATERS, declared
from debate.options.debate_options import DebateOptions
from debate.stats.metrics import BASELINE

DEFAULT = "default"
"""The level at which an option is not given."""
ALWAYS_NAMED = (
    "model",
    "referee_model",
    "panel",
    "protocol",
    "method",
    "templates",
    "debaters",
    "loops",
)
"""These are in the labels and the table of every sweep. Any other axis is there if it varies."""
_OPTIONS = declared(DebateOptions)
# `Settings` has all that decides a result. A server goes with its model, and seeds are pooled.
FURTHER = tuple(
    name
    for name in _OPTIONS
    if name in Settings.model_fields
    and name not in (*ALWAYS_NAMED, "seed", "params")
    and not name.endswith("base_url")
)
AXES = (*ALWAYS_NAMED, *FURTHER)
NUMBER_TYPES = {
    name: kind
    for name, (hint, _) in _OPTIONS.items()
    for kind in (int, float)
    if kind in get_args(hint)
}

_OF_REFEREE = ("referee_model", "referee", "threshold", "calibration", "detector")
_IGNORED = dict.fromkeys(
    ("instruct", "few_shot", "masked", "reason", "reprompt", "reflect", "revise"),
    (*_OF_REFEREE, *OF_DEBATERS),
) | {
    BASELINE: (*_OF_REFEREE, *OF_DEBATERS, "policy"),
    "vote": _OF_REFEREE,
    "unrefereed": _OF_REFEREE,
    "rewrite": OF_DEBATERS,
    "cut": OF_DEBATERS,
    "best_of": ("panel", "loops", "debater_model"),
    "no_loop": ("loops",),
}


def matters_to(method: object, axis: str) -> bool:
    """If it does not, the method has one cell along the axis."""
    return axis not in _IGNORED.get(str(method), ())


def plural(axis: str) -> str:
    return axis.removesuffix("y") + "ies" if axis.endswith("y") else axis.removesuffix("s") + "s"


def label_of(axis: str, value: Any) -> str | int:
    """How a level of one of the `FURTHER` axes stands in an item's labels."""
    if value is None:
        return label_of(axis, defaults.THRESHOLD) if axis == "threshold" else DEFAULT
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.12g}" if isinstance(value, float) else value


def in_table(axis: str, label: Any) -> Any:
    """A label cannot hold a fraction, and a table can."""
    return float(label) if NUMBER_TYPES.get(axis) is float else label


def in_order(axis: str, labels: Iterable[Any]) -> list[Any]:
    """Each once: numbers by size, and names as they came."""
    distinct = list(dict.fromkeys(labels))
    if axis not in NUMBER_TYPES:
        return distinct
    return sorted(distinct, key=lambda label: float("inf" if label == DEFAULT else label))
