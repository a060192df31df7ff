"""Every option, declared once. The functions, the flags and a sweep's keys derive from these.

Nothing heavy is imported here, so that `--help` stays quick.
"""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, wraps
from pathlib import Path
from typing import Any, ForwardRef, TypeVar, cast, get_args

from debate.errors import InputError

Texts = str | Sequence[str] | None
File = str | Path | None
F = TypeVar("F", bound=Callable[..., Any])
OF_DEBATERS = (
    "debater_model",
    "debater_base_url",
    "panel",
    "debaters",
    "loops",
    "protocol",
)
"""The options that do nothing where nobody debates."""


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


def refuse_unused(names: Iterable[str], work: str) -> None:
    """Raise an error that names these options, if there are any, which `work` would not use."""
    if unused := sorted(names):
        several = len(unused) > 1
        raise InputError(
            f"The option{'s' * several} {', '.join(unused)} {'do' if several else 'does'} not "
            f"apply to {work}. Drop {'them' if several else 'it'}."
        )


def strict(function: F) -> F:
    """Make a public function refuse any keyword that its signature does not declare."""
    known: set[str] = set()
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:  # As in `**options: Unpack[Kind]`.
            known |= get_args(parameter.annotation)[0].__annotations__.keys()
        else:
            known.add(name)

    def accepted(options: dict[str, Any]) -> dict[str, Any]:
        refuse_unused(given(options).keys() - known, function.__name__)
        return {name: value for name, value in options.items() if name in known}

    def plain(*arguments: Any, **options: Any) -> Any:
        return function(*arguments, **accepted(options))

    async def awaited(*arguments: Any, **options: Any) -> Any:
        return await function(*arguments, **accepted(options))

    return cast(F, wraps(function)(awaited if inspect.iscoroutinefunction(function) else plain))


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
