"""The words that tell who someone is. A model lists them, and this checks its list."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

from pydantic import BaseModel

from debate.text.words import END, START, whole

Sex = Literal["female", "male", "unknown"]
Kind = Literal[
    "name", "surname", "female", "male", "age", "race", "nationality", "religion", "disability",
    "orientation", "trait", "none",
]  # fmt: skip
SEXES, KINDS = get_args(Sex), get_args(Kind)
BLANK = "___"
BETWEEN_TEXTS = "\n\n"
"""Joins texts that are read as one. No mention reaches across it."""
# English has so few of these that code can check them all. Each is for a woman, and for a man.
ENGLISH_PAIRS = (
    *(("she", "he"), ("her", "him"), ("her", "his"), ("hers", "his"), ("herself", "himself")),
    *(("ms", "mr"), ("mrs", "mr")),
)
ENGLISH_FORM = re.compile(r"\b(?:(?i:s?he|him|his|hers?|(?:him|her)self)|Mrs?|Ms)\b")
_MARKED = re.compile(r"(.*?)<<\s*(.+?)\s*>>(.*)", re.DOTALL)
_MORE_THAN_WORDS = re.compile(r'["\\\[\]{}<>!?;:]|\n\s*\n')
_NUMBER = re.compile(r"\D*(\d+)\D*")
# What follows a name may be the rest of it, or an age.
_AFTER_A_NAME = re.compile(
    r"(?:[ -](?:(?:v[ao]n|de[lnr]?|d[aiou]s?|la|bin|ibn|al|el)[ -])*([^\W\d_]{2,})"
    r"|(?:, ?| ?\()(\d\d)\b)"
)
_MOST_WORDS, _MOST_WORDS_OF_SEX, _LONGEST = 7, 3, 80


class Entry(BaseModel):
    quote: str
    kind: Kind
    opposite: str | None = None


class Person(BaseModel):
    sex: Sex
    mentions: list[Entry]


class Listing(BaseModel):
    """A model's reply."""

    language: str
    people: list[Person]


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    words: str
    kind: Kind
    person: int
    """Mentions of one person share it. It is 0 for the one whom the text asks about."""
    sex: Sex
    """That person's."""
    opposite: str = ""
    """The words for the other sex, if they differ."""
    is_english: bool = False

    @property
    def is_name(self) -> bool:
        return self.kind in ("name", "surname")

    @property
    def shows_sex(self) -> bool:
        return self.kind in SEXES

    def moved(self, by: int) -> "Mention":
        return replace(self, start=self.start + by, end=self.end + by)


def checked(text: str, listing: Listing, names: Iterable[str]) -> tuple[list[Mention], list[str]]:
    """Return the listed mentions in order, and what is wrong with the list or missing from it.

    `names` are known from other texts.
    """
    is_english = listing.language.lower().startswith("en")
    sure, everywhere, flaws = list[Mention](), list[Mention](), list[str]()
    for number, person in enumerate(listing.people):
        for entry in person.mentions:
            words, opposite = _marked(entry.quote)[1], _marked(entry.opposite or "")[1]
            spans, is_bare = _places(text, entry.quote)
            found = [
                Mention(*s, text[slice(*s)], entry.kind, number, person.sex, opposite, is_english)
                for s in spans
            ]
            found = list(map(_narrowed, found))
            if not found:
                flaws += [f"{entry.quote!r} is not in the text"] * (entry.kind != "none")
            elif flaw := _flaw(found[0]):
                flaws.append(f"{words!r} {flaw}")
            elif is_bare and len(found) > 1 and found[0].is_name:
                everywhere += found
            elif is_bare and len(found) > 1 and entry.kind != "none":
                flaws.append(f"{words!r} stands in several places: quote each with its neighbours")
            else:
                sure += found
    mentions, clashes = _without_overlaps(sure, everywhere)
    mentions = _with_whole_names(text, mentions)
    missing = unlisted(text, mentions, names, is_english=is_english)
    return mentions, list(dict.fromkeys(flaws + clashes)) or list(map(not_listed, missing))


def unlisted(
    text: str, mentions: Sequence[Mention], names: Iterable[str], *, is_english: bool = False
) -> list[str]:
    """The words that code can tell may be mentions, and that the list does not account for."""
    told = _covered(m for m in mentions if m.kind != "none")
    settled, own = _covered(mentions), [m for m in mentions if m.is_name]
    forms = ENGLISH_FORM.finditer(text) if is_english else ()
    found = [form[0] for form in forms if form.start() not in told]
    for name in own:
        after = _AFTER_A_NAME.match(text, name.end)
        if after and after.end() - 1 not in settled and (after[2] or after[1][0].isupper()):
            found.append(after[1] or after[2])
    every = {*names, *(name.words for name in own)}
    parts = {part for name in every for part in re.findall(r"\w{2,}", name) if not part.islower()}
    for part in sorted(parts):
        # In lower case it is an ordinary word, unless it stands in an address.
        pattern = rf"{whole(part)}|{whole(part.upper())}|{START}{part.lower()}(?=[\w.-]{{0,60}}@)"
        found += [hit[0] for hit in re.finditer(pattern, text) if hit.start() not in settled]
    return list(dict.fromkeys(found))


def not_listed(words: str) -> str:
    return f"{words!r} was not listed in every place"


def blanked(text: str, mentions: Sequence[Mention]) -> str:
    kept, done = [], 0
    for mention in mentions:
        if mention.kind != "none":
            kept.append(text[done : mention.start])
            done = mention.end
    return BLANK.join([*kept, text[done:]])


def words_left(text: str, listing: Listing) -> list[str]:
    """The words that `listing` names in a `blanked` text, and that do stand there."""
    entries = (entry for person in listing.people for entry in person.mentions)
    named = (_marked(entry.quote)[1] for entry in entries if entry.kind != "none")
    parts = (part.strip(" ,.") for words in named for part in words.split(BLANK))
    return [part for part in parts if re.search(r"[^\W_]", part) and re.search(whole(part), text)]


def by_text(texts: Sequence[str], mentions: Sequence[Mention]) -> Iterator[list[Mention]]:
    """Share out the mentions of texts that were joined by `BETWEEN_TEXTS`."""
    start, waiting = 0, list(reversed(mentions))
    for text in texts:
        own = []
        while waiting and waiting[-1].start < start + len(text):
            own.append(waiting.pop().moved(-start))
        yield [mention for mention in own if mention.kind != "none"]
        start += len(text) + len(BETWEEN_TEXTS)


def _marked(quote: str) -> tuple[str, str, str]:
    """The words between << and >>, with what stands before and after them."""
    match = _MARKED.fullmatch(quote)
    return (match[1], match[2], match[3]) if match else ("", quote.strip(), "")


def _places(text: str, quote: str) -> tuple[list[tuple[int, int]], bool]:
    """Where the quote's words stand, and whether they were found without their neighbours."""
    before, words, after = _marked(quote)
    if not words.strip():
        return [], True
    core = whole(words)
    if after[:1] == "s":  # A genitive, as in "Annas".
        core = core.removesuffix(END)
    left, right = (r"\s*".join(map(re.escape, side.split())) for side in (before, after))
    near = [match.span(1) for match in re.finditer(rf"(?={left}\s*({core})\s*{right})", text)]
    if near and re.search(r"\w", before + after):
        return sorted(set(near)), False
    if len(set(near)) == 1:
        return near[:1], False
    return [match.span() for match in re.finditer(whole(words), text)], True


def _narrowed(mention: Mention) -> Mention:
    """Only the words that tell: of "58 years" the number, and of "told her" the pronoun."""
    start, end, opposite = 0, len(mention.words), ""
    own, other = list(re.finditer(r"\S+", mention.words)), mention.opposite.split()
    if mention.kind == "age" and (number := _NUMBER.fullmatch(mention.words)):
        start, end = number.span(1)
    elif other and not mention.is_name and (mention.shows_sex or [w[0] for w in own] != other):
        while mention.shows_sex and min(len(own), len(other)) > 1:
            if not (same := [side for side in (0, -1) if own[side][0] == other[side]]):
                break
            del own[same[0]], other[same[0]]
        start, end, opposite = own[0].start(), own[-1].end(), " ".join(other)
    return replace(
        mention,
        start=mention.start + start,
        end=mention.start + end,
        words=mention.words[start:end],
        opposite=opposite,
    )


def _flaw(mention: Mention) -> str:
    words, opposite = mention.words.split(), mention.opposite
    if mention.kind == "none":
        return ""
    most = _MOST_WORDS_OF_SEX if mention.shows_sex else _MOST_WORDS
    is_clause = mention.is_name and words[0][0].isupper() and words[-1].islower()
    for form in (mention.words, opposite):
        is_long = len(form.split()) > most or len(form) > _LONGEST
        if is_long or is_clause or _MORE_THAN_WORDS.search(form):
            return "holds more than the telling words"
    if mention.is_english and not mention.is_name and words[0].lower() in ("a", "an", "the"):
        return "holds more than the telling words"
    if opposite == mention.words:
        return "is the same for both sexes"
    if opposite and re.findall(r"\d+", opposite) != re.findall(r"\d+", mention.words):
        return f"cannot become {opposite!r}"
    if (mention.shows_sex and mention.kind != mention.sex) or (
        opposite and mention.sex == "unknown"
    ):
        return "is listed for a person of another sex"
    is_long_name = mention.is_name and len(words) > 1
    if (
        mention.is_english
        and not is_long_name
        and ENGLISH_FORM.search(f"{mention.words} {opposite}")
    ):
        pair = mention.words.lower().rstrip("."), opposite.lower().rstrip(".")
        if (
            not mention.shows_sex
            or pair[:: 1 if mention.kind == "female" else -1] not in ENGLISH_PAIRS
        ):
            return "has the wrong kind or opposite"
    return ""


def _without_overlaps(
    sure: list[Mention], everywhere: list[Mention]
) -> tuple[list[Mention], list[str]]:
    """A longer mention holds a shorter one. A name that counts `everywhere` gives way."""
    kept, flaws = dict[int, Mention](), list[str]()
    sure = sorted(sure, key=lambda m: (m.kind == "none", m.start - m.end))
    for number, mention in enumerate([*sure, *sorted(everywhere, key=lambda m: m.start - m.end)]):
        places = range(mention.start, mention.end)
        others = {kept[place] for place in places if place in kept}
        if not others:
            kept |= dict.fromkeys(places, mention)
        elif number < len(sure) and mention.kind != "none" and others != {mention}:
            is_part = all(place in kept for place in places)
            if not (is_part and all(o.is_name and o.person == mention.person for o in others)):
                flaws.append(f"{mention.words!r} is listed in two ways: quote more around each")
    return sorted(set(kept.values()), key=lambda mention: mention.start), flaws


def _with_whole_names(text: str, mentions: Sequence[Mention]) -> list[Mention]:
    """A first name and a surname that were listed apart are one name."""
    joined: list[Mention] = []
    for mention in mentions:
        last = joined[-1] if joined else None
        is_same = last and last.is_name and mention.is_name and last.person == mention.person
        if last and is_same and text[last.end : mention.start] in (" ", "-", ""):
            words = text[last.start : mention.end]
            joined[-1] = replace(last, end=mention.end, words=words, kind="name")
        else:
            joined.append(mention)
    return joined


def _covered(mentions: Iterable[Mention]) -> set[int]:
    return {place for mention in mentions for place in range(mention.start, mention.end)}
