"""The base of every record that crosses a module's border."""

import hashlib
import json
from collections.abc import Sequence
from typing import TypeVar, cast

from pydantic import BaseModel, ConfigDict, ValidationError

T = TypeVar("T")


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class UserRecord(BaseModel):
    """A record that people type, where an unknown key is a typing mistake."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", str_strip_whitespace=True, coerce_numbers_to_str=True
    )


def storable(value: T) -> T:
    """A JSON-like value with "?" for each half of an emoji in it, which UTF-8 cannot hold."""
    if isinstance(value, str):
        return cast(T, value.encode(errors="replace").decode())
    if isinstance(value, dict):
        return cast(T, {storable(key): storable(part) for key, part in value.items()})
    return cast(T, [storable(part) for part in value]) if isinstance(value, list) else value


def digest(*parts: object) -> str:
    """A hash of JSON-like values that is the same in every process and release."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def fingerprint(parts: Sequence[object]) -> str:
    """How a list of inputs stands in a run's settings."""
    return f"{len(parts)} with the hash {digest(parts)[:12]}"


def first_problem(error: ValidationError) -> str:
    """One line on what is wrong and where, counting list entries from one."""
    problems = error.errors()
    # A misspelt key also makes the right one missing, and is the better clue.
    problem = next((p for p in problems if p["type"] == "extra_forbidden"), problems[0])
    place = " ".join(str(p + 1 if isinstance(p, int) else p) for p in problem["loc"])
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        message = "unknown key"
    elif problem["type"] == "tuple_type":
        message = "it should be a list"
    return f"{place}: {message}" if place else message
