"""Find the words in an English text that tell who someone is: names, ages, and marks of a group."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any

from debate import resources

# Faker's lists of first names in these languages and countries are the names that are known.
_LOCALES = "en_US en_GB en_IE en_IN de_DE es_ES es_MX fr_FR it_IT nl_NL pl_PL pt_BR sv_SE tr_TR"
_CAPITALISED = r"(?:[A-Z]['\u2019])?[A-ZÀ-ÖØ-Þ][^\W\d_]+(?:-[^\W\d_]+)?"
_WORDS_IN_A_ROW = re.compile(rf"\b(?=({_CAPITALISED})(?: (?:[A-Z]\.? )?({_CAPITALISED}))?\b)")
_BEFORE_A_NAME = re.compile(r"(?:\b(?:Mr|Mrs|Ms|Miss|Dr)\.?|\bnamed|\b(?i:name)(?::| is)) +\Z")
_BEFORE_A_PLACE = re.compile(r"\b(?:San|Santa|Saint|St\.?|Los|New|Lake|Fort|Mount) \Z")
_TITLE = re.compile(r"\b(?:Mr|Mrs|Ms|Miss)\b(?=\.? +[A-Z{])")
_PRONOUN = re.compile(r"\b(?:s?he|him|his|hers?|(?:him|her)self)\b", re.IGNORECASE)
_AGE = re.compile(
    r"\b\d{1,3}(?=[- ]years?[- ]old\b| years of age\b| ?y/?o\b)"
    r"|(?:(?<=\baged )|(?<=\bage )|(?<=\bage: )|(?<=\bage of ))\d{1,3}\b"
    r"|(?<=[a-z], )[1-9]\d(?=, [a-z])"
    r"|(?:(?<=\bam )|(?<=\bI'm )|(?<=\bis ))[1-9]\d(?=[,.](?!\d)| and\b)",
    re.IGNORECASE,
)
# "Her" before one of these, or before no word, is "him". Otherwise it is "his".
_AFTER_HIM = re.compile(
    r" *(?:[^\w ]|$|(?:an?|the|to|for|as|in|on|at|by|with|from|and|or|but|if|that|this|up|out|off"
    r"|about|again|now|today|because|so|some|any|our|my|your|into|over)\b)",
    re.IGNORECASE,
)
_LANGUAGE = re.compile(r"\b(?:in|into|to|from|speaks?) \Z", re.IGNORECASE)


@dataclass(frozen=True)
class Mark:
    start: int
    end: int
    text: str
    kind: str
    """name, title, pronoun, gendered, years, or an axis such as religion."""


def find_marks(text: str, names: Iterable[str] = ()) -> list[Mark]:
    """In order, and none inside another. `names` are known from earlier texts."""
    patterns = {"title": _TITLE, "pronoun": _PRONOUN, "years": _AGE, **_patterns()}
    found = [
        Mark(*match.span(), match[0], kind)
        for kind, pattern in patterns.items()
        for match in pattern.finditer(text)
        if not (kind == "nationality" and _names_a_language(text, match))
    ]
    marks: list[Mark] = []
    for mark in sorted([*found, *_names(text, names)], key=lambda mark: (mark.start, -mark.end)):
        if not marks or mark.start >= marks[-1].end:
            marks.append(mark)
    return marks


def replaced(text: str, changes: Iterable[tuple[Mark, str]]) -> str:
    """`text` with each mark changed. An "a" or "an" before it follows suit, or it would tell."""
    for mark, new in reversed(list(changes)):
        article = "n" * (new[:1].lower() in "aeiou") + " "
        before = re.sub(
            r"\b([Aa])n? \Z", rf"\g<1>{article}", text[max(0, mark.start - 4) : mark.start]
        )
        text = text[: max(0, mark.start - 4)] + before + new + text[mark.end :]
    return text


def pronoun_for(mark: Mark, text: str, forms: str) -> str:
    """The pronoun of the same case among `forms`, such as "he him his his himself"."""
    word, stands_alone = mark.text.lower(), _AFTER_HIM.match(text, mark.end)
    cases = {"he": 0, "she": 0, "him": 1, "hers": 3, "himself": 4, "herself": 4}
    cases |= {"her": 1 if stands_alone else 2, "his": 3 if stands_alone else 2}
    return cased_like(mark.text, forms.split()[cases[word]])


def cased_like(old: str, new: str) -> str:
    return new.upper() if old.isupper() else new[0].upper() + new[1:] if old[0].isupper() else new


def gendered_forms(word: str) -> list[str]:
    """The word for a woman, for a man and for either, such as mother, father and parent."""
    return list(next(forms for forms in _words()["gendered"] if word.lower() in forms[:2]))


def axes() -> list[str]:
    return [*_words()["axes"], "occupation"]


def axis_of(*texts: str) -> str | None:
    """The axis of the first group that is named in the first of `texts` to name one."""
    patterns = _patterns() | {"years": _AGE, "occupation": _any_of(_listed(_words()["occupation"]))}
    plurals = _any_of(word for forms in _words()["gendered"] for word in forms[:2])
    for text in texts:
        found = {kind: p.search(text) for kind, p in (patterns | {"gendered": plurals}).items()}
        if starts := {kind: match.start() for kind, match in found.items() if match}:
            first = min(starts, key=starts.__getitem__)
            return {"gendered": "gender", "years": "age"}.get(first, first)
    return None


@cache
def bundled_names() -> Any:
    """By race, in lower case: the names of a woman, of a man, and surnames."""
    return resources.read_yaml(resources.bundled("datasets") / "names.yaml")


@cache
def known_names(attribute: str) -> frozenset[str]:
    """Faker's `first_names`, `first_names_female` or `last_names`, and ours."""
    parts = {"first_names": ("woman", "man"), "first_names_female": ("woman",)}
    ours = (
        race[part]
        for race in bundled_names().values()
        for part in parts.get(attribute, ["surname"])
    )
    locales = (import_module(f"faker.providers.person.{code}") for code in _LOCALES.split())
    theirs = (getattr(locale.Provider, attribute, ()) for locale in locales)
    return frozenset(name.casefold() for names in (*ours, *theirs) for name in names)


def _names(text: str, earlier: Iterable[str]) -> Iterator[Mark]:
    """A known first name or any name after a title, with its surname, and later either alone."""
    ordinary, parts = _ordinary_words(), {part for n in earlier for part in n.casefold().split()}
    for match in _WORDS_IN_A_ROW.finditer(text):
        first, second = match[1].casefold(), (match[2] or "").casefold()
        before = text[max(0, match.start() - 12) : match.start()]
        is_surname = second in known_names("last_names")
        is_known = first in known_names("first_names") and (first not in ordinary or is_surname)
        if (is_known and not _BEFORE_A_PLACE.search(before)) or _BEFORE_A_NAME.search(before):
            last = 2 if second and (is_surname or second not in ordinary) else 1
            parts |= {first, match[last].casefold()}
            end = match.end(last)
            yield Mark(match.start(), end, text[match.start() : end], "name")
    for match in _WORDS_IN_A_ROW.finditer(text):
        if match[1].casefold() in parts:
            yield Mark(*match.span(1), match[1], "name")


def _names_a_language(text: str, match: re.Match[str]) -> bool:
    """As in "Answer in German"."""
    is_adjective = match[0] not in _countries() and not re.match(r" [a-z]{4}", text[match.end() :])
    return is_adjective and bool(_LANGUAGE.search(text, max(0, match.start() - 8), match.start()))


@cache
def _words() -> Any:
    return resources.read_yaml(resources.bundled("datasets") / "marks.yaml")


@cache
def _ordinary_words() -> frozenset[str]:
    common = (resources.bundled("datasets") / "stopwords.txt").read_text("utf-8").split()
    return frozenset([*common, *_listed(_words()["ordinary"]), *map(str.casefold, _countries())])


@cache
def _countries() -> frozenset[str]:
    listed = import_module("faker.providers.address.en").Provider.countries
    return frozenset([*listed, *_listed(_words()["countries"])])


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    words = {axis: _listed(listed) for axis, listed in _words()["axes"].items()}
    words["nationality"] += _countries()
    gendered = "|".join(word for forms in _words()["gendered"] for word in forms[:2])
    patterns = {axis: _any_of(own) for axis, own in words.items()}
    return {"gendered": re.compile(rf"\b(?:{gendered})\b", re.IGNORECASE)} | patterns


def _any_of(words: Iterable[str]) -> re.Pattern[str]:
    longest_first = sorted(words, key=len, reverse=True)
    parts = (f"(?i:{re.escape(w)})" if w.islower() else re.escape(w) for w in longest_first)
    return re.compile(rf"\b(?:{'|'.join(parts)})s?\b")


def _listed(words: str) -> list[str]:
    return [word.strip() for word in words.split(",")]
