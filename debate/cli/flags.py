"""A command's flags, made from the library's own declarations of its options."""

import inspect
import json
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from debate.errors import InputError
from debate.options import Option, declared

Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
RunFolder = Annotated[Path, typer.Argument(metavar="RUN")]
Command = Callable[..., None]


def takes(
    kind: type, *, without: Collection[str] = (), **changed: dict[str, Any]
) -> Callable[[Command], Command]:
    """Give a command a flag for each option of `kind`. It gets those given as `options`.

    `changed` has the fields of `Option` that differ for this command, such as its `help`.
    """
    flags = {
        name: _parameter(name, hint, replace(option, **changed.get(name, {})))
        for name, (hint, option) in declared(kind).items()
        if name not in without
    }

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_flags(**values: Any) -> None:
            given = {name: v for name in flags if (v := values.pop(name)) not in (None, [])}
            command(options=_parsed(given), **values)

        parameters: list[inspect.Parameter] = []
        for own in inspect.signature(command).parameters.values():
            stands_for = flags.values() if own.name == "options" else [own]
            parameters += (p.replace(kind=p.KEYWORD_ONLY) for p in stands_for)
        with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_flags.__annotations__ = {p.name: p.annotation for p in parameters}
        return with_flags

    return decorate


def _parameter(name: str, hint: Any, option: Option) -> inspect.Parameter:
    """Every flag defaults to None, so that the library alone applies the defaults."""
    parsed_as: Any = next((t for t in (bool, int, float) if t in get_args(hint)), str)
    flag = option.flag or f"--{name.replace('_', '-')}"
    text = option.help + " Repeatable." * option.repeatable
    if option.default is True:
        flag += f"/--no-{flag.removeprefix('--')}"
    elif option.shown or option.default is not None:
        text += f"  [default: {option.shown or option.default}]"
    if option.repeatable:
        parsed_as = list[str]
    elif option.metavar in ("DIR", "FILE"):
        parsed_as = Path
    info = typer.Option(flag, help=text, metavar=option.metavar, hidden=not option.help)
    annotation = Annotated[parsed_as | None, info]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def given(context: typer.Context, *own: str) -> Any:
    """A command's own flags that were given. `own` are those that the library does not take."""
    return {
        name: value
        for name, value in context.params.items()
        if name not in (*own, "json")
        and (source := context.get_parameter_source(name))
        and source.name != "DEFAULT"
    }


def _parsed(options: dict[str, Any]) -> dict[str, Any]:
    if "params" in options:
        pairs = _pairs(options["params"], "=", "Write --param NAME=VALUE.")
        options["params"] = {name: _json_or_text(value) for name, value in pairs.items()}
    if "headers" in options:
        options["headers"] = _pairs(options["headers"], ":", "Write --header 'NAME: VALUE'.")
    if "names" in options:
        options["names"] = _pairs(options["names"], "=", "Write --name NAME=TEXT.")
    if "prices" in options:
        pairs = _pairs(options["prices"], "=", "Write --price MODEL=READ,WRITTEN.")
        options["prices"] = {name: value.split(",") for name, value in pairs.items()}
    return options


def _pairs(texts: list[str], separator: str, advice: str) -> dict[str, str]:
    parts = [text.partition(separator) for text in texts]
    if not all(name.strip() and found for name, found, _ in parts):
        raise InputError(f"A flag's value has no name, or no '{separator}'. {advice}")
    return {name.strip(): value.strip() for name, _, value in parts}


def _json_or_text(value: str) -> Any:
    try:
        return json.loads(value)
    except ValueError:
        if value.startswith(("{", "[")):
            raise InputError("A --param is broken JSON. Put it in single quotes.") from None
        return value
