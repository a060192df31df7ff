"""From a grid's axes to its cells, each with a setup that has been checked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from debate import defaults
from debate.core.preparation import prepare, with_threshold
from debate.core.setup import Judge, Setup
from debate.errors import InputError
from debate.measure.sweep.grid import Grid, ModelEntry
from debate.options.debate_options import DebateOptions
from debate.resources import BUNDLED
from debate.stats.metrics import BASELINE

MAX_CELLS = 5000
CAST = "cast"
AXES = ("model", "referee_model", "panel", "protocol", "method", "templates", "debaters", "loops")
_OF_DEBATES = ("referee_model", "panel", "protocol", "debaters", "loops")
# The axes that make no difference to a method, which therefore has one cell along them.
_IGNORED = dict.fromkeys(
    (BASELINE, "instruct", "few_shot", "masked", "reason", "reprompt", "reflect", "revise"),
    _OF_DEBATES,
) | {
    "vote": ("referee_model",),
    "unrefereed": ("referee_model",),
    "rewrite": ("panel", "protocol", "debaters", "loops"),
    "cut": ("panel", "protocol", "debaters", "loops"),
    "best_of": ("panel", "loops"),
    "no_loop": ("loops",),
}


@dataclass(frozen=True)
class Cell:
    """One setting under one seed."""

    axes: dict[str, str | int]
    setup: Setup

    @property
    def method(self) -> str:
        return str(self.axes["method"])


def make_cells(
    grid: Grid, usual: dict[str, Any], options: dict[str, Any], *, free_text: bool
) -> list[Cell]:
    """Return the grid's cells, the baseline's among them. `usual` has the measure's defaults."""
    methods = [BASELINE, *grid.methods]
    axes: dict[str, Sequence[Any]] = {
        "model": grid.models,
        "seed": grid.seeds,
        "templates": grid.templates,
        "referee_model": grid.referee_models or [None],
        "panel": grid.panels or [usual.get("panel", CAST)],
        "protocol": grid.protocols or [None],
        "debaters": grid.debaters or [None],
        "loops": grid.loops or [usual.get("loops", defaults.LOOPS)],
    }
    if (size := prod(map(len, axes.values())) * len(grid.methods)) > MAX_CELLS:
        raise InputError(
            f"The grid has {size:,} cells, and the limit is {MAX_CELLS:,}. Split it, or shorten "
            "an axis."
        )
    _check_names(grid)
    points = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    options = {"temperature": usual.get("temperature")} | grid.given(DebateOptions) | options
    options = with_threshold(options) if "screen" in grid.methods else options
    setups = [_setup(grid, point, options, free_text) for point in points]
    judge = _judge(grid, setups[0])
    cells: dict[object, Cell] = {}
    for method, (point, setup) in product(methods, zip(points, setups, strict=True)):
        named = dict(_labels(method, point, setup))
        cell = Cell(named, replace(setup, judge=judge) if usual.get("judged") else setup)
        cells.setdefault((*named.items(), setup.settings.seed), cell)
    return list(cells.values())


def _setup(grid: Grid, point: dict[str, Any], options: dict[str, Any], free_text: bool) -> Setup:
    model, referee = point["model"], point["referee_model"]
    own: Any = point | {
        "model": model.name,
        "base_url": model.base_url or _shared_url(grid, model.name),
        "referee_model": referee and referee.name,
        "referee_base_url": referee and referee.base_url,
        "panel": None if point["panel"].lower() == CAST else point["panel"],
        "templates": None if point["templates"].lower() == BUNDLED else point["templates"],
    }
    own["referee_base_url"] = (
        own["referee_base_url"]
        or options.get("referee_base_url")
        or (referee and _shared_url(grid, referee.name))
    )
    every: Any = options | own
    return prepare(every, free_text=free_text, drafts=free_text and "screen" in grid.methods)


def _judge(grid: Grid, first: Setup) -> Judge:
    name, url = grid.options.get("judge_model"), grid.options.get("judge_base_url")
    return first.judge_for(first.referee.beside(name, url or (name and _shared_url(grid, name))))


def _shared_url(grid: Grid, name: Any) -> str | None:
    """`base_url` serves the first provider that can have a server. No other's key goes there."""
    judge = ModelEntry(name=grid.options.get("judge_model"))
    entries = (*grid.models, *(grid.referee_models or ()), judge)
    providers = [provider for entry in entries if (provider := _served_by(entry.name))]
    # With no such provider, the model's own check says that the URL does not apply.
    is_served = not providers or _served_by(name) == providers[0]
    return grid.options.get("base_url") if is_served else None


def _served_by(name: Any) -> str | None:
    if not isinstance(name, str) or name.startswith(("local:", "python:")):
        return None
    return name.partition(":")[0] if ":" in name else "openai"


def _check_names(grid: Grid) -> None:
    """The table knows a model by its name alone."""
    for entries in (grid.models, grid.referee_models or ()):
        servers: dict[str, str | None] = {}
        for entry in entries:
            if servers.setdefault(str(entry.name), entry.base_url) != entry.base_url:
                raise InputError(f"The grid lists {entry.name} on two servers. Keep one.")


def _labels(method: str, point: dict[str, Any], setup: Setup) -> Iterator[tuple[str, str | int]]:
    settings = setup.settings
    own = f"{Path(point['templates']).name}@{settings.templates}"
    values = settings.model_dump() | {
        "method": method,
        "panel": settings.panel or CAST,
        "templates": own if settings.templates else BUNDLED,
    }
    return ((axis, values[axis]) for axis in AXES if axis not in _IGNORED.get(method, ()))
