"""A user's own function may have side effects. If another model is named, that does the review."""

from dataclasses import replace
from typing import Any

from debate import defaults
from debate.core.setup import Setup
from debate.guard.reviewer import Guard, prepare_guard
from debate.models.endpoint import resolve
from debate.options.guard_options import GuardOptions


def guard_for(options: GuardOptions, concurrency: int = defaults.LIVE_CONCURRENCY) -> Guard:
    """As `prepare_guard`. For a function, the debaters' model also referees if no other does."""
    given: Any = dict(options)
    model = resolve(given.get("model") or defaults.MODEL, given.get("base_url"))
    if model.is_application and given.get("debater_model") and not given.get("referee_model"):
        given["referee_model"] = given["debater_model"]
        given["referee_base_url"] = given.get("debater_base_url")
    return prepare_guard(given, concurrency)


def for_review(setup: Setup) -> Setup:
    """The setup in which the referee's model, and not the function, proposes the edits."""
    is_spared = setup.model.is_application and setup.referee is not setup.model
    return replace(setup, debater=setup.debater or setup.referee) if is_spared else setup
