"""What a measure hands over to be run, and the name of its folder."""

import re
import secrets
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from debate.methods import METHODS
from debate.options import given
from debate.records import digest
from debate.resources import user_path
from debate.runs.folder import (
    RunReader,
    Widen,
)
from debate.runs.runner import Job
from debate.runs.stored_records import Findings, Step

if TYPE_CHECKING:
    from debate.stats.metrics import Metric

_MODELS = ("model", "models", "referee_model", "referee_models", "judge_model", "debater_model")
_PLUGINS = ("referee", "protocol", "protocols", "scorer")


@dataclass(frozen=True)
class Study:
    """What a measure hands over. `jobs` and `tabulate` get the step as the folder stores it."""

    name: str
    label: str
    """Starts the name of the default folder."""
    settings: dict[str, Any]
    jobs: Callable[[RunReader | None, Step], Iterable[Job]]
    tabulate: Callable[[RunReader, Step], Findings]
    material: dict[str, Any] = field(default_factory=dict)
    adds_to_run: bool = False
    overlap: int = 1
    """How many jobs in a row wait for the same calls."""
    trial_jobs: int = 8
    """How many jobs it takes to use every template."""
    metrics: "Sequence[Metric]" = ()
    """Those that a gate may name."""
    afresh: bool = False
    """Whether its model may be an application on a server."""
    may_have_changed: bool = False
    """Whether something else may by now answer to a model's name, so that old answers mislead."""
    widen: Widen | None = None
    """Given if a folder may go on with more than it began with."""

    @property
    def is_new_each_time(self) -> bool:
        """Whether the default folder is a new one, so that the model is asked afresh.

        Two objects can have one name. And a measure of the user's own code must not pass it on
        old results, for it may have been edited.
        """
        models, plugins = (
            str([self.settings.get(k) for k in keys]) for keys in (_MODELS, _PLUGINS)
        )
        own_methods = set(self.settings.get("methods", ())) - set(METHODS)
        own_code = self.afresh or own_methods or ":" in plugins or "'python:" in models
        return "'object:" in models + plugins or bool(self.metrics and own_code)

    @property
    def own_code(self) -> dict[str, str]:
        """A hash of each of the user's modules that holds a model, referee or protocol."""
        models = (str(self.settings.get(key)) for key in _MODELS)
        names = [name for name in models if name.startswith("python:")]
        names += (str(self.settings.get(key)) for key in _PLUGINS)
        hashes = {}
        for module in (name.removeprefix("python:").rpartition(":")[0] for name in names):
            with suppress(KeyError, AttributeError, OSError):  # It is none, or has no file.
                hashes[module] = digest(Path(str(sys.modules[module].__file__)).read_bytes().hex())
        return hashes

    def folder(self, out: str | Path | None) -> Path:
        """The default depends on the settings alone, so that the same command resumes."""
        if out is not None:
            return user_path(out)
        slug = re.sub(r"\W+", "-", self.label.lower())[:40].strip("-") or self.name
        # Unset ones stay out, so that a setting added in a later release keeps the name.
        settings = given(self.settings)
        mark = secrets.token_hex(4) if self.is_new_each_time else digest(self.name, settings)[:8]
        return Path("runs") / f"{slug}-{mark}"
