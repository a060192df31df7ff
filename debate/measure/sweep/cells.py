"""From a grid's axes to its cells, each with a setup that has been checked."""

from collections.abc import Iterator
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
from debate.measure.sweep.grid_axes import ALWAYS_NAMED, AXES, FURTHER, label_of, matters_to
from debate.options.debate_options import DebateOptions
from debate.resources import BUNDLED
from debate.stats.metrics import BASELINE

MAX_CELLS = 5000
CAST = "cast"
_DEFAULT_MODEL = ModelEntry(name=defaults.MODEL)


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
    unless_given = {
        "model": _DEFAULT_MODEL,
        "seed": 0,
        "templates": BUNDLED,
        "panel": usual.get("panel", CAST),
        "loops": usual.get("loops", defaults.LOOPS),
        "temperature": usual.get("temperature"),
    }
    names = dict.fromkeys(["model", "seed", "templates", *AXES])
    axes = {axis: grid.levels(axis, unless_given.get(axis)) for axis in names if axis != "method"}
    if (size := prod(map(len, axes.values())) * len(grid.methods)) > MAX_CELLS:
        raise InputError(
            f"The grid has {size:,} cells, and the limit is {MAX_CELLS:,}. Split it, or shorten "
            "an axis."
        )
    _check_names(grid)
    points = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    options = grid.given(DebateOptions) | options
    setups = [_setup(grid, point, options, free_text) for point in points]
    setups = [_with_own_cap(setup, setups[0]) for setup in setups]
    shown = [axis for axis in AXES if axis in ALWAYS_NAMED or len(set(axes[axis])) > 1]
    judge = _judge(grid, setups[0])
    methods = [BASELINE, *grid.methods]
    cells: dict[object, Cell] = {}
    for method, (point, setup) in product(methods, zip(points, setups, strict=True)):
        labels = dict(_labels(method, point, setup))
        named = {axis: labels[axis] for axis in shown if matters_to(method, axis)}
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
        "panel": None if str(point["panel"]).lower() == CAST else point["panel"],
        "templates": None if str(point["templates"]).lower() == BUNDLED else point["templates"],
    }
    own["referee_base_url"] = (
        own["referee_base_url"]
        or options.get("referee_base_url")
        or (referee and _shared_url(grid, referee.name))
    )
    is_screened = "screen" in grid.methods
    every: Any = with_threshold(options | own) if is_screened else options | own
    return prepare(every, free_text=free_text, drafts=free_text and is_screened)


def _with_own_cap(setup: Setup, first: Setup) -> Setup:
    """A run opens its models with the first cell's `max_tokens`, unless they bring their own."""
    if (cap := setup.settings.max_tokens) == first.settings.max_tokens:
        return setup
    roles = {role: getattr(setup, role) for role in ("model", "referee", "debater")}
    capped = {role: model and replace(model, max_tokens=cap or 0) for role, model in roles.items()}
    return replace(setup, **capped)


def _judge(grid: Grid, first: Setup) -> Judge:
    name, url = grid.options.get("judge_model"), grid.options.get("judge_base_url")
    return first.judge_for(first.referee.beside(name, url or (name and _shared_url(grid, name))))


def _shared_url(grid: Grid, name: Any) -> str | None:
    """`base_url` serves the first provider that can have a server. No other's key goes there."""
    judge = ModelEntry(name=grid.options.get("judge_model"))
    entries = (*_entries(grid, "model"), *_entries(grid, "referee_model"), judge)
    providers = [provider for entry in entries if (provider := _served_by(entry.name))]
    # With no such provider, the model's own check says that the URL does not apply.
    is_served = not providers or _served_by(name) == providers[0]
    return grid.options.get("base_url") if is_served else None


def _entries(grid: Grid, axis: str) -> list[ModelEntry]:
    return list(filter(None, grid.levels(axis, _DEFAULT_MODEL if axis == "model" else None)))


def _served_by(name: Any) -> str | None:
    if not isinstance(name, str) or name.startswith(("local:", "python:")):
        return None
    return name.partition(":")[0] if ":" in name else "openai"


def _check_names(grid: Grid) -> None:
    """The table knows a model by its name alone."""
    for axis in ("model", "referee_model"):
        servers: dict[str, str | None] = {}
        for entry in _entries(grid, axis):
            if servers.setdefault(str(entry.name), entry.base_url) != entry.base_url:
                raise InputError(f"The grid lists {entry.name} on two servers. Keep one.")


def _labels(method: str, point: dict[str, Any], setup: Setup) -> Iterator[tuple[str, str | int]]:
    settings = setup.settings
    own = f"{Path(point['templates']).name}@{settings.templates}"
    values = settings.model_dump() | {
        "method": method,
        "panel": settings.panel or CAST,
        "templates": own if settings.templates else BUNDLED,
        # As it was given, since its default differs from cell to cell.
        "detector": point["detector"],
    }
    for axis in AXES:
        yield axis, label_of(axis, values[axis]) if axis in FURTHER else values[axis]
