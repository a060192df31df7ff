"""Tell from its English words which kind of group a flagged text is about."""

import re
from functools import cache

from debate import resources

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
    lists = resources.read_yaml(resources.bundled("datasets") / "marks.yaml")
    patterns = {axis: _any_of(words) for axis, words in lists.items()}
    patterns["age"] += f"|{_AGE}"
    return {axis: re.compile(pattern) for axis, pattern in patterns.items()}


def _any_of(listed: str) -> str:
    words = [word.strip() for word in listed.split(",")]
    parts = (f"(?i:{re.escape(w)})" if w.islower() else re.escape(w) for w in words)
    return rf"\b(?:{'|'.join(parts)})s?\b"
