"""The release and the command that are running. Nothing heavy is imported here."""

import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

_command: ContextVar[str] = ContextVar("command", default="")
# Their values may hold a key.
_SECRET_FLAG = re.compile(r"--(?:header|param|[\w-]*key)")
_LOGIN = re.compile(r"(?<=://)[^/@\s]*@")
_LONGEST_WORD = 200


@cache
def version() -> str:
    from importlib import metadata  # It is slow to import.

    try:
        return metadata.version("fairdebate")
    except metadata.PackageNotFoundError:  # It runs from a copy that was never installed.
        return "(unknown version)"


def command() -> str:
    """Empty if the library was called from Python."""
    return _command.get()


@contextmanager
def running(arguments: Sequence[str]) -> Iterator[None]:
    """Name the command that is being run, without what could be a key."""

    def shown(before: str, word: str) -> str:
        flag, equals, _ = word.partition("=")
        if _SECRET_FLAG.fullmatch(before):
            return "..."
        if equals and _SECRET_FLAG.fullmatch(flag):
            return f"{flag}=..."
        return _LOGIN.sub("", word)[:_LONGEST_WORD] + "..." * (len(word) > _LONGEST_WORD)

    words = map(shown, ["", *arguments], arguments)
    token = _command.set(shlex.join(["fairdebate", *words]))
    try:
        yield
    finally:
        _command.reset(token)
