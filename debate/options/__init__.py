"""Every option, declared once. The functions, the flags and a sweep's keys derive from these.

Nothing heavy is imported here, so that `--help` stays quick.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, ForwardRef, get_args

from debate.errors import InputError

Texts = str | Sequence[str] | None
File = str | Path | None


@dataclass(frozen=True, eq=False)
class Option:
    help: str
    default: Any = None
    shown: str = ""
    """The default in words, if it depends on other things."""
    limits: Mapping[str, float] = field(default_factory=dict)
    """As pydantic names them: `ge`, `gt`, `le` and `min_length`."""
    metavar: str | None = None
    flag: str = ""
    """If it is not the option's own name."""
    repeatable: bool = False


def declared(kind: type) -> dict[str, tuple[Any, Option]]:
    """Each option's type and declaration. A type that is only named here stands as `Any`."""
    parts = {name: get_args(annotation) for name, annotation in kind.__annotations__.items()}
    return {
        name: (Any if isinstance(hint, ForwardRef) else hint, option)
        for name, (hint, option) in parts.items()
    }


def given(options: Mapping[str, Any]) -> Any:
    """A copy without those that are None, which means the default."""
    return {name: value for name, value in options.items() if value is not None}


def take(kind: type, options: dict[str, Any]) -> Any:
    """Remove the options of this kind from `options`, and return them."""
    return {name: options.pop(name) for name in kind.__annotations__ if name in options}


def checked(kind: type, options: Mapping[str, Any], mistake: str = "Bad option {}.") -> Any:
    """Return a record of every option of this kind, with its default where none was given."""
    from pydantic import ValidationError

    from debate.records import first_problem

    try:
        return _record(kind).model_validate(given(options))
    except ValidationError as error:
        raise InputError(mistake.replace("{}", first_problem(error))) from None


@cache
def _record(kind: type) -> Any:
    from pydantic import Field, create_model

    from debate.records import UserRecord

    fields: Any = {
        name: (hint, Field(option.default, **option.limits))  # type: ignore[call-overload]
        for name, (hint, option) in declared(kind).items()
    }
    return create_model(kind.__name__, __base__=UserRecord, **fields)
