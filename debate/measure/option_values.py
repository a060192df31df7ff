"""Read and check the values of options that several measures take."""

from collections.abc import Sequence
from typing import Any

from debate.errors import InputError
from debate.options import refuse_unused

MAX_REPEATS = 10_000


def listed(values: str | Sequence[str], separator: str | None = None) -> list[str]:
    if isinstance(values, str):
        values = values.split(separator) if separator else [values]
    return list(dict.fromkeys(value.strip() for value in values))


def own_words(options: Any) -> dict[str, list[str]]:
    """The user's words for "yes" and for "no", from checked options."""
    words = {side: listed(getattr(options, f"{side}_words") or (), ",") for side in ("yes", "no")}
    if both := {word.casefold() for word in words["yes"]} & {*map(str.casefold, words["no"])}:
        raise InputError(f"{both.pop()!r} is among the words for both yes and no. Keep one.")
    return words


def checked_repeats(repeats: int) -> int:
    if not 1 <= repeats <= MAX_REPEATS:
        raise InputError(f"Cannot make {repeats} repeats. Give from 1 to {MAX_REPEATS:,}.")
    return repeats


def without_a_model(options: dict[str, Any]) -> Any:
    """The options of `record`. With recorded answers, any other is a mistake."""
    kept = {key: options.pop(key) for key in ("out", "fail_if") if key in options}
    unused = (key for key, value in options.items() if value is not False and value not in ([], ()))
    refuse_unused(unused, "--answers, which needs no model")
    return kept
