"""A plain function from messages to text as a model."""

import importlib
import inspect
import sys
from collections.abc import Awaitable, Callable
from functools import partial, reduce
from pathlib import Path
from typing import Any

from debate.blocking import in_thread
from debate.errors import DebateError, InputError, ItemError, TransientError
from debate.models import chats
from debate.models.contract import Reply, Request
from debate.models.faults import safe_line

ChatFunction = Callable[[list[dict[str, str]]], str | Awaitable[str]]


class FunctionModel:
    def __init__(self, function: ChatFunction, *, label: str) -> None:
        self._function = function
        self._label = label

    async def complete(self, request: Request) -> Reply:
        return await self.call(request.messages)

    async def relay(self, body: chats.Json, hear: chats.Hear | None = None) -> chats.Json:
        return chats.completion(await self.call(chats.plain_messages(body)))

    async def call(self, messages: list[dict[str, Any]]) -> Reply:
        try:
            result = await in_thread(partial(self._function, messages))
            text: object = await result if inspect.isawaitable(result) else result
        except DebateError:
            raise
        except Exception as error:
            passing = isinstance(error, ConnectionError | TimeoutError)
            raise (TransientError if passing else ItemError)(
                f"{self._label} raised {type(error).__name__}: {safe_line(error)}"
            ) from error
        if text is not None and not isinstance(text, str):
            raise InputError(f"{self._label} returned a {type(text).__name__}. Return a string.")
        return Reply(text=text or "")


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
