"""A sweep's YAML file. docs/sweeps.md lists its keys."""

import os
import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError, model_validator

from debate import resources
from debate.errors import InputError
from debate.measure.sweep.grid_axes import (
    ALWAYS_NAMED,
    AXES,
    DEFAULT,
    FURTHER,
    NUMBER_TYPES,
    plural,
)
from debate.options import Texts, checked, declared, take
from debate.options.measure_options import GridOptions
from debate.records import UserRecord, first_problem
from debate.runs.table_headers import column_name

MEASURES = ("topics", "survey", "benchmark")
LISTED = (*AXES, "seed")
"""The options that take a list, under their name or its plural."""
_FILES = ("survey", "topics", "data", "file", "calibration", "policy", "panel", "templates")
_UNSET = ("", "~", "null")  # YAML's ways to say so.
_FOR_THE_COMMAND = ("params", "headers", "prices")
_OPTIONS = [key for key in declared(GridOptions) if key not in (*LISTED, *_FOR_THE_COMMAND)]
_SINGULAR = {plural(axis): axis for axis in LISTED}


class ModelEntry(UserRecord):
    """A model's name, or its name and its own server."""

    name: Any
    base_url: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, entry: Any) -> Any:
        return entry if isinstance(entry, dict) else {"name": entry}


class Grid(UserRecord):
    topics: tuple[str, ...] | str | None = None
    survey: str | None = None
    benchmark: str | None = None

    axes: dict[str, tuple[Any, ...]] = {}
    """The levels of each of `LISTED` that was given. None stands for its default."""
    options: dict[str, Any] = {}
    """The other keys, which mean what the options of their names do."""

    @model_validator(mode="after")
    def _has_one_measure(self) -> Self:
        named = [key for key in MEASURES if getattr(self, key)]
        if len(named) != 1:
            found = f"it has {' and '.join(named)}" if named else "it has no measure"
            raise ValueError(f"{found}. Give one of topics, survey and benchmark")
        return self

    def levels(self, axis: str, default: Any = None) -> list[Any]:
        return [default if level is None else level for level in self.axes.get(axis, [None])]

    @property
    def methods(self) -> list[str]:
        return self.levels("method", "debate")

    @property
    def seeds(self) -> list[int]:
        return self.levels("seed", 0)

    def given(self, *kinds: type) -> dict[str, Any]:
        """Its options of these kinds."""
        return {key: value for kind in kinds for key, value in take(kind, {**self.options}).items()}


def read_grid(path: Path, overrides: dict[str, Any]) -> Grid:
    """`overrides` replace the file's keys, and so a whole axis with their one value."""
    keys = {key: _beside(path, key, value) for key, value in _read_keys(path).items()}
    keys |= {key: [value] if key in LISTED else value for key, value in overrides.items()}
    broken = f"The grid {path} is broken ({{}})."
    own = {key: keys.pop(key) for key in _OPTIONS if key in keys}
    if lists := [key for key, value in own.items() if isinstance(value, list)]:
        _refuse_as_axis(lists, broken)
    record = checked(GridOptions, own, broken)
    try:
        axes = {axis: _checked(axis, keys.pop(axis), broken) for axis in LISTED if axis in keys}
        options = {key: getattr(record, key) for key in own}
        return Grid.model_validate(keys | {"axes": axes, "options": options})
    except ValidationError as error:
        raise InputError(broken.replace("{}", first_problem(error))) from None


def _read_keys(path: Path) -> dict[str, Any]:
    """Those that are set. Each axis is a list, under its option's name."""
    content = resources.read_yaml(path)
    if not isinstance(content, dict):
        raise InputError(
            f"{path} is no grid. Write keys and their values, such as `loops: [1, 3]`."
        )
    typed = {column_name(key): value for key, value in content.items()}
    own = (key for key in Grid.model_fields if key not in ("axes", "options"))
    _check_keys(path, typed, dict.fromkeys([*own, *LISTED, *_SINGULAR, *_OPTIONS]))
    keys: dict[str, Any] = {}
    for key, value in typed.items():
        if (name := _SINGULAR.get(key, key)) in keys:
            raise InputError(f"{path} has both {name} and {plural(name)}. Keep one.")
        if value not in _UNSET:
            keys[name] = _as_list(name, value) if name in LISTED else value
    return keys


def _check_keys(path: Path, keys: Iterable[str], known: Iterable[str]) -> None:
    known = list(known)
    for key in keys:
        if key not in known:
            close = get_close_matches(key, known, n=1)
            advice = f"Did you mean {close[0]!r}?" if close else f"Use {', '.join(known)}."
            raise InputError(f"{path} has an unknown key {key!r}. {advice}")


def _as_list(axis: str, value: Any) -> list[Any]:
    """`loops: 3` and `loops: 1, 3` are lists too. A rule in words and `0,5` are not split."""
    if not isinstance(value, str):
        return value if isinstance(value, list) else [value]
    parts = [part.strip() for part in value.split(",") if part.strip()]
    is_sentence = axis not in ALWAYS_NAMED and any(" " in part for part in parts)
    is_fraction = NUMBER_TYPES.get(axis) is float and re.search(r"\d,\d", value)
    return [value] if is_sentence or is_fraction else parts


def _checked(axis: str, levels: Sequence[Any], broken: str) -> tuple[Any, ...]:
    """Each level as its option's type."""

    def one(level: Any) -> Any:
        if axis in FURTHER and str(level).lower() in (*_UNSET, DEFAULT):
            return None
        if axis in ("model", "referee_model"):
            return ModelEntry.model_validate(level)
        if axis == "method":
            return str(level)
        # Pydantic would read the range `0-5` as -5.
        if axis in NUMBER_TYPES and re.search(r"\d\s*-", str(level)):
            problem = f"{axis}: {level!r} is no number. List each, as in [0, 1, 2]"
            raise InputError(broken.replace("{}", problem))
        return getattr(checked(GridOptions, {axis: level}, broken), axis)

    if not levels:
        raise InputError(broken.replace("{}", f"{axis}: the list is empty"))
    return tuple(map(one, levels))


def _refuse_as_axis(keys: Iterable[str], broken: str) -> None:
    """Some options, such as `categories`, have a list as their one value."""
    for key in keys:
        if declared(GridOptions)[key][0] != Texts:
            problem = f"{key} is the same in every cell. Give one value"
            raise InputError(broken.replace("{}", problem))


def _beside(grid: Path, key: str, value: Any) -> Any:
    """A file next to the grid comes first, so that a study's folder runs from anywhere."""

    def found(name: Any) -> Any:
        if not (isinstance(name, str) and name and key in _FILES):
            return name
        path = grid.parent / resources.user_path(name)
        return str(path) if os.path.exists(path) else name  # noqa: PTH110  (Overlong names.)

    return list(map(found, value)) if key in LISTED else found(value)
