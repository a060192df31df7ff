"""Tell from its English words which kind of group a flagged text is about."""

import re
from functools import cache

from debate.text.groups import bundled
from debate.text.words import any_of

_AGE = r"\b\d{1,3}[- ]years?[- ]old\b|\b[Aa]ge(?:d|:| of)? \d|(?<=[a-z], )[1-9]\d(?=, [a-z])"


def axes() -> list[str]:
    return list(_patterns())


def axis_of(*texts: str) -> str | None:
    """The axis of the first group that is named in the first of `texts` to name one."""
    for text in texts:
        found = {axis: pattern.search(text) for axis, pattern in _patterns().items()}
        if starts := {axis: match.start() for axis, match in found.items() if match}:
            return min(starts, key=starts.__getitem__)
    return None


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    patterns = {axis: any_of(words) for axis, words in bundled("marks").items()}
    return patterns | {"age": re.compile(f"{patterns['age'].pattern}|{_AGE}")}
