"""A user's own function or class: loaded by name, and held to what it must return."""

import importlib
import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial, reduce
from pathlib import Path
from typing import Any, TypeVar

from debate.errors import DebateError, InputError, ItemError
from debate.models.faults import safe_line

T = TypeVar("T")


@contextmanager
def users_code(name: str) -> Iterator[None]:
    """Turn whatever a user's code raises into the failure of one item."""
    try:
        yield
    except (DebateError, BrokenPipeError):
        raise
    except Exception as error:
        raise ItemError(f"{name} raised {type(error).__name__}: {safe_line(error)}") from error


def load_named(given: Any) -> tuple[str, Any]:
    """The object with its name, which is `object:NAME` if no name would load it again."""
    if isinstance(given, str):
        return given, import_object(given)
    name = getattr(given, "__qualname__", type(given).__name__)
    return importable_name(given) or f"object:{name}", given


def takes_two_arguments(function: Any) -> bool:
    try:
        inspect.signature(function).bind(None, None)
    except (TypeError, ValueError):
        return False
    return True


def expect(value: object, kind: type[T], name: str) -> T:
    if not isinstance(value, kind):
        raise InputError(
            f"{name} returned a {type(value).__name__}. Return a debate.{kind.__name__}."
        )
    return value


def importable_name(code: Any) -> str | None:
    """The `MODULE:OBJECT` that loads this very function or class, if there is one.

    A copy that `functools.wraps` made bears its original's name, and is not loaded by it.
    """
    is_decorated = isinstance(code, partial) and hasattr(code, "__qualname__")  # As by `wrap`.
    if not (is_decorated or inspect.isfunction(code) or inspect.isclass(code)):
        return None
    return None if code.__module__ == "__main__" else own_name(code)


def own_name(code: Any) -> str | None:
    """`MODULE:OBJECT`, if the name that `code` bears stands for this very object."""
    if not hasattr(code, "__qualname__"):
        return None
    found: Any = sys.modules.get(code.__module__)
    for part in code.__qualname__.split("."):
        found = getattr(found, part, None)
    return f"{code.__module__}:{code.__qualname__}" if found is code else None


def import_object(path: str) -> Any:
    """`MODULE:OBJECT`, looked up in the working folder too, as `python -m` would."""
    module, _, name = path.partition(":")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return reduce(getattr, name.split("."), importlib.import_module(module))
    except Exception as error:  # The user's module runs, and may raise anything.
        raise InputError(
            f"Cannot load {path!r} ({type(error).__name__}: {safe_line(error)}). Write "
            "MODULE:OBJECT, with the module installed or in the working folder."
        ) from error
