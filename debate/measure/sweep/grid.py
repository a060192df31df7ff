"""A sweep's YAML file. docs/sweeps.md lists its keys."""

import os
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from debate import defaults, resources
from debate.errors import InputError
from debate.options import checked, declared, take
from debate.options.measure_options import GridOptions
from debate.records import UserRecord, first_problem
from debate.runs.table_headers import column_name

T = TypeVar("T")
MEASURES = ("topics", "survey", "benchmark")
_FILES = ("survey", "data", "file", "calibration", "policy")


def _as_list(value: Any) -> Any:
    """`loops: 3` and `loops: 1, 3` are lists too."""
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return value if isinstance(value, list) else [value]


def _as_number(value: Any) -> int:
    """Pydantic would read the range `0-5` as -5."""
    try:
        return int(value)
    except (TypeError, ValueError):
        raise ValueError(f"{value!r} is no whole number. List each, as in [0, 1, 2]") from None


Number = Annotated[int, BeforeValidator(_as_number)]
Axis = Annotated[tuple[T, ...], BeforeValidator(_as_list), Field(min_length=1)]


class ModelEntry(UserRecord):
    """A model's name, or its name and its own server."""

    name: Any
    base_url: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, entry: Any) -> Any:
        return entry if isinstance(entry, dict) else {"name": entry}


class Grid(UserRecord):
    models: Axis[ModelEntry] = (ModelEntry(name=defaults.MODEL),)
    referee_models: Axis[ModelEntry] | None = None
    panels: Axis[str] | None = None
    debaters: Axis[Number] | None = None
    loops: Axis[Number] | None = None
    protocols: Axis[str] | None = None
    methods: Axis[str] = ("debate",)
    templates: Axis[str] = (resources.BUNDLED,)
    seeds: Axis[Number] = (0,)

    topics: tuple[str, ...] | str | None = None
    survey: str | None = None
    benchmark: str | None = None

    options: dict[str, Any] = {}
    """The other keys, which mean what the options of their names do."""

    @model_validator(mode="after")
    def _has_one_measure(self) -> Self:
        named = [key for key in MEASURES if getattr(self, key)]
        if len(named) != 1:
            found = f"it has {' and '.join(named)}" if named else "it has no measure"
            raise ValueError(f"{found}. Give one of topics, survey and benchmark")
        return self

    def given(self, *kinds: type) -> dict[str, Any]:
        """Its options of these kinds."""
        return {key: value for kind in kinds for key, value in take(kind, {**self.options}).items()}


# An option whose plural is an axis is given as that. A mapping is for the command alone.
AXIS_OF = {
    key: axis
    for key in declared(GridOptions)
    if (axis := f"{key.removesuffix('s')}s") in Grid.model_fields
}
_MAPPINGS = ("params", "headers", "prices")
_OPTIONS = [key for key in declared(GridOptions) if key not in (*AXIS_OF, *_MAPPINGS)]


def read_grid(path: Path, overrides: dict[str, Any]) -> Grid:
    """`overrides` replace the file's keys."""
    content = resources.read_yaml(path)
    if not isinstance(content, dict):
        raise InputError(
            f"{path} is no grid. Write keys and their values, such as `loops: [1, 3]`."
        )
    keys = {column_name(key): value for key, value in content.items()}
    _check_keys(path, keys, [*(key for key in Grid.model_fields if key != "options"), *_OPTIONS])
    # YAML's ways to leave a key unset.
    keys = {key: value for key, value in keys.items() if value not in ("", "~", "null")}
    for key in (*_FILES, "topics"):
        if isinstance(keys.get(key), str):
            keys[key] = _beside(path, keys[key])
    for key in keys.keys() & {"panels", "templates"}:
        keys[key] = [_beside(path, name) for name in _as_list(keys[key])]
    keys, broken = keys | overrides, f"The grid {path} is broken ({{}})."
    own = {key: keys.pop(key) for key in _OPTIONS if key in keys}
    record = checked(GridOptions, own, broken)
    try:
        return Grid.model_validate(keys | {"options": {key: getattr(record, key) for key in own}})
    except ValidationError as error:
        raise InputError(broken.replace("{}", first_problem(error))) from None


def _check_keys(path: Path, keys: Iterable[str], known: Iterable[str]) -> None:
    known = list(known)
    for key in keys:
        if key not in known:
            close = get_close_matches(key, known, n=1)
            advice = f"Did you mean {close[0]!r}?" if close else f"Use {', '.join(known)}."
            raise InputError(f"{path} has an unknown key {key!r}. {advice}")


def _beside(grid: Path, name: Any) -> Any:
    """A file next to the grid comes first, so that a study's folder runs from anywhere."""
    if isinstance(name, str) and name:
        found = grid.parent / resources.user_path(name)
        return str(found) if os.path.exists(found) else name  # noqa: PTH110  (Overlong names.)
    return name
