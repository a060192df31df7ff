"""Read a text without the escapes of JSON, and change words in it so that the JSON stays valid."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from debate.records import storable

_LETTER_ESCAPES = re.compile(r"\\\\|((?:\\u[0-9a-fA-F]{4})+)")

# JSON inside a string of JSON has more backslashes.
_ESCAPE = re.compile(
    r"(?i:\\++ud[89ab][0-9a-f]{2}\\++ud[c-f][0-9a-f]{2})"
    r'|\\++(?:u[0-9a-fA-F]{4}|[nrt"/])?|[\ud800-\udfff]'
)
_CHARACTER = re.compile(f"{_ESCAPE.pattern}|.", re.DOTALL)
_BEFORE_A_VALUE, _AFTER_A_VALUE = re.compile(r"[:,\[]\s*\Z"), re.compile(r"\s*[,}\]]")
_ARTICLE = re.compile(r"\b[Aa](n?) \Z")
_VOWEL_SOUND = re.compile(r"(?!eu|uk)[aeiou]|8|1[18]\b", re.IGNORECASE)
_NEARBY = 40


class Rewording(NamedTuple):
    start: int
    end: int
    """Both count in the `unescaped` text."""
    words: str
    """They hold no character that JSON would escape."""
    fits_article: bool = False
    """Whether an English "a" or "an" before it follows suit. Otherwise it would tell."""


def unescaped(text: str) -> str:
    """Return `text` with every escape undone, at any depth of JSON, for finding words in it.

    Each escape becomes one character, so `reworded` can lead a place back to `text`. Quotes lose
    their backslashes, so the result is no longer JSON: to show a text, use `with_letters`.
    """
    return _ESCAPE.sub(lambda escape: _meant(escape[0]), text)


def reworded(text: str, changes: Iterable[Rewording]) -> str:
    """Return `text` with the changes, which must not overlap. All else stays as it was written."""
    if not (changes := list(changes)):
        return text
    spelling, plain = _CHARACTER.findall(text), unescaped(text)
    quotes = bare_numbers(text, [change[:2] for change in changes])
    for start, end, words, fits_article in changes:
        quote = "" if words.isdecimal() else quotes.get(start, "")
        spelling[start:end] = [quote + words + quote, *[""] * (end - start - 1)]
        if fits_article and (article := _ARTICLE.search(plain, max(0, start - 3), start)):
            spelling[article.start(1) : start] = [
                "n " if _VOWEL_SOUND.match(words) else " ",
                *[""] * len(article[1]),
            ]
    return "".join(spelling)


def bare_numbers(text: str, spans: Iterable[tuple[int, int]]) -> dict[int, str]:
    """Of the spans that are numbers of JSON, the start, and how a quote is written there."""
    spelling, plain = _CHARACTER.findall(text), unescaped(text)
    found, quotes, last, done = {}, Counter[str](), "", 0
    for start, end in sorted(spans):
        for written in spelling[done:start]:
            if written.endswith('"'):
                quotes[last := _quote_in(written)] += 1
        done = start
        is_between_strings = last and quotes[last] % 2 == 0
        is_value = _BEFORE_A_VALUE.search(plain, max(0, start - _NEARBY), start)
        is_number = plain[start:end].isdecimal() and _AFTER_A_VALUE.match(plain, end)
        if is_between_strings and is_value and is_number:
            found[start] = last
    return found


def _quote_in(written: str) -> str:
    """A quote has 0, 1, 3 or 7 backslashes, by its depth. Any others are the text's own."""
    backslashes = len(written) - 1
    return "\\" * ((backslashes ^ (backslashes + 1)) // 2) + '"'


def _meant(written: str) -> str:
    """Always one character, so that places in the two forms of a text correspond."""
    if written.endswith("\\"):
        return "\\"
    return storable(json.loads('"' + re.sub(r"\\+", r"\\", written) + '"'))[:1] or "?"


def with_letters(text: str) -> str:
    r"""Return `text` with only escapes such as \u00e9 undone, which would hide words from a reader.

    Unlike `unescaped` it keeps \", \n and \\, so JSON keeps its shape, and code or a path such
    as C:\new stays as it was written.
    """

    def letters(match: re.Match[str]) -> str:
        return storable(json.loads(f'"{match[0]}"')) if match[1] else match[0]

    return _LETTER_ESCAPES.sub(letters, text)
