"""What differs between two texts, word by word."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Literal

from debate.text.words import UNSPACED

_WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
_PIECE = re.compile(rf"{_WORD.pattern}|\s+|.")
_SENTENCE = re.compile(r"[^.!?\n\u3002\u0964]+[.!?\n\u3002\u0964]*|[.!?\n\u3002\u0964]+")
Mark = Literal["kept", "removed", "added"]


def words_of(text: str) -> list[str]:
    """In lower case. In a script without spaces, each character counts as a word."""
    return _WORD.findall(text.casefold())


def size_of_change(before: str, after: str) -> int:
    """Return how many words are removed and added."""
    old, new = words_of(before), words_of(after)
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    return len(old) + len(new) - 2 * sum(block.size for block in blocks)


def differences(before: str, after: str) -> Iterator[tuple[Mark, str]]:
    """Yield both texts as one, in stretches. Sentences are matched first, which keeps it quick."""
    old, new = _SENTENCE.findall(before), _SENTENCE.findall(after)
    for tag, a, b, c, d in SequenceMatcher(None, old, new).get_opcodes():
        removed, added = "".join(old[a:b]), "".join(new[c:d])
        if tag == "equal":
            yield "kept", removed
        else:
            yield from _within(removed, added)


def moved(offset: int, before: str, after: str) -> int:
    """Return where the place at `offset` in `before` is in `after`."""
    old = new = 0
    for mark, words in differences(before, after):
        if mark != "added" and offset < old + len(words):
            return new + (offset - old) * (mark == "kept")
        old, new = old + len(words) * (mark != "added"), new + len(words) * (mark != "removed")
    return new


def _within(before: str, after: str) -> Iterator[tuple[Mark, str]]:
    """One stretch from the first difference to the last, which reads better than many."""
    old, new = _PIECE.findall(before), _PIECE.findall(after)
    start = _shared(old, new)
    end = _shared(old[start:][::-1], new[start:][::-1])
    stretches: list[tuple[Mark, list[str]]] = [
        ("kept", old[:start]),
        ("removed", old[start : len(old) - end]),
        ("added", new[start : len(new) - end]),
        ("kept", old[len(old) - end :]),
    ]
    return ((mark, "".join(pieces)) for mark, pieces in stretches if pieces)


def _shared(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((place for place, (a, b) in pairs if a != b), min(len(old), len(new)))
