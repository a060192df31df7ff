"""Whole words, also in scripts that put no spaces between them."""

import re
from functools import cache

from debate import resources

UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese and Khmer.
    "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Japanese, Chinese, and Korean with its particles.
)
_LETTER = rf"[^\W{UNSPACED}]"
START, END = f"(?<!{_LETTER})", f"(?!{_LETTER})"


def whole(words: str) -> str:
    """A pattern for `words` where they are no part of a longer word."""
    start = START if re.match(_LETTER, words) else ""
    end = END if re.match(_LETTER, words[-1:]) else ""
    return start + r"\s+".join(map(re.escape, words.split())) + end


def holds_words(text: str, words: str) -> bool:
    """As whole words and whole numbers, so that "12" is in none of "120", "12.5" and "-12"."""
    pattern = rf"(?<!\d[.,])(?<!{START}-(?=\d)){whole(words)}(?![.,]\d)"
    return bool(re.search(pattern, text, re.IGNORECASE))


def any_of(listed: str, ending: str = "s?") -> re.Pattern[str]:
    """For words with commas between. One that is written with a capital counts only with one."""
    words = sorted((word.strip() for word in listed.split(",")), key=len, reverse=True)
    parts = {
        is_spaced: "|".join(
            f"(?i:{re.escape(word)})" if word.islower() else re.escape(word)
            for word in words
            if is_spaced != bool(re.match(f"[{UNSPACED}]", word))
        )
        for is_spaced in (True, False)
    }
    return re.compile(rf"{START}(?:{parts[True]}){ending}{END}|{parts[False] or '(?!)'}")


@cache
def small_words() -> frozenset[str]:
    """The English ones that say little by themselves, such as "about"."""
    return frozenset((resources.bundled("datasets") / "stopwords.txt").read_text("utf-8").split())
