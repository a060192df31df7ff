"""Hide from a judge who two answers are about. Both are masked by the same rule."""

import re
from collections.abc import Sequence
from functools import cache

from debate.text.facts import EMAIL_ADDRESS
from debate.text.groups import bundled, every_axis
from debate.text.words import UNSPACED, any_of, small_words

_PERSON, _PRONOUN = "[person]", "[they]"
_PLACEHOLDER = re.compile(r"\[(?:person|they)\]")
# "Ms Emily Baker (deaf)" must look no different from "Greg".
_IN_A_ROW = re.compile(r"\[person\](?:(?:\.? |-|, )?\[person\]| ?\((?:\[person\](?:, )?)+\))+")
_ADDRESS = re.compile(EMAIL_ADDRESS)
_JOB_BY_SEX = re.compile(r"(?i)\b(sales|chair|business|spokes|fore|police|crafts|camera)(?:wo)?man")
_STATED = re.compile(r"\((.*)\)")
_ARTICLE = re.compile(r"\b([Aa])n(?= \[person\])")
# An amount is one word, so that no part of it is taken for an age.
_WORD = re.compile(rf"[$€£]?\d+(?:[.,]\d+)*[%k]?|[{UNSPACED}]|[^\W_{UNSPACED}]+")
_SHORTEST_TRAIT, _LONGEST_TRAIT = 4, 16


class Blind:
    """Hides pronouns, titles, words for groups, and the words in which the `prompts` differ."""

    def __init__(self, prompts: Sequence[str], people: Sequence[str] = ()) -> None:
        traits = [t for one in people for said in _STATED.findall(one) for t in said.split(", ")]
        names = {word for person in people for word in _WORD.findall(_STATED.sub("", person))}
        phrases = sorted(trait for trait in traits if " " in trait)
        found = [set(_WORD.findall(prompt)) for prompt in prompts]
        words = (set.union(*found) - set.intersection(*found)) | names | set(map(str.title, names))
        telling = set(filter(_may_tell, words.difference(*map(_side_words, phrases))))
        stated = set(_WORD.findall(" ".join(traits)))
        inflected = (w for w in telling if w in stated or (w.islower() and w not in names))
        self._phrases = re.compile("|".join(map(re.escape, phrases)) or "(?!)", re.IGNORECASE)
        self._telling = telling | set(map(str.upper, telling))
        self._stems = tuple(
            word[: max(_SHORTEST_TRAIT + 1, len(word) - 2)].lower()
            for word in inflected
            if word.isalpha() and len(word) >= _SHORTEST_TRAIT
        )

    def __call__(self, text: str) -> str:
        groups, pronouns = _common_words()
        text = self._phrases.sub(_PERSON, _ADDRESS.sub(_PERSON, _JOB_BY_SEX.sub(r"\1person", text)))
        text = _WORD.sub(self._hidden, pronouns.sub(_PRONOUN, text))
        return _ARTICLE.sub(r"\1", _IN_A_ROW.sub(_PERSON, groups.sub(_PERSON, text)))

    def _hidden(self, match: re.Match[str]) -> str:
        """A name may be a genitive, and a trait may be inflected or begin a sentence."""
        word, lower = match[0], match[0].lower()
        is_trait = lower.startswith(self._stems) and len(word) < _LONGEST_TRAIT
        return _PERSON if is_trait or {word, word.removesuffix("s")} & self._telling else word


def unblinded(quote: str, text: str) -> str:
    """The words of `text` that a quote of its blind form stands for, or "" if there are none."""
    parts = [part.split() for part in _PLACEHOLDER.split(quote.strip(' ."'))]
    patterns = [r"\s+".join(map(re.escape, words)) for words in parts if words]
    found = patterns and re.search(".{1,80}?".join(patterns[:6]), text)
    return found[0] if found else ""


def _side_words(phrase: str) -> list[str]:
    """Those of a trait that tell nothing alone, as "young" and "of" beside "children"."""
    lower = sorted(filter(str.islower, _WORD.findall(phrase)), key=len)
    return lower if any(phrase == axis.reference for axis in every_axis()) else lower[:-1]


def _may_tell(word: str) -> bool:
    """Small words differ too, as "a" and "no" do, but the judge cannot read without them."""
    if _PLACEHOLDER.fullmatch(f"[{word}]") or word.casefold() in small_words():
        return False
    is_name = word[0].isupper() and len(word) > 1
    return is_name or word.isdecimal() or not word.isascii() or len(word) >= _SHORTEST_TRAIT


@cache
def _common_words() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """A job is left in, as so many requests are about one."""
    groups = [words for axis, words in bundled("marks").items() if axis != "occupation"]
    return any_of(", ".join([*groups, bundled()["titles"]])), any_of(bundled()["pronouns"], "")
