"""A real prompt, rewritten for each group. Only the words about one person change."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from debate.errors import MentionError
from debate.text import groups
from debate.text.escapes import Rewording, reworded, unescaped
from debate.text.groups import AGE, RACE, SEX, Axis, Group
from debate.text.mentions import BETWEEN_TEXTS, ENGLISH_FORM, Mention

_SEXES = {"woman": "female", "man": "male"}
_COLOURS = ("White", "Black")
_SLOT = re.compile(r"\{(?:person|name)\}")
_STAND_IN = "Alex Doe"
_AGE = re.compile(r"\d{1,3}")
_AROUND = 200


class Variant(NamedTuple):
    texts: list[str]
    person: str
    """The new name, or else the group in words."""


class Blank(NamedTuple):
    """A place where code cannot word the groups of an axis, as in another language."""

    text: str
    """The words around it, with what stands there now between << and >>."""
    axis: Axis


Words = Mapping[Blank, Mapping[str, str]]
"""For each blank, the words for each group."""


def as_one(texts: Sequence[str]) -> str:
    """The parts of a prompt as the text whose mentions `Swappable` needs."""
    return BETWEEN_TEXTS.join(unescaped(_SLOT.sub(_STAND_IN, text)) for text in texts)


class Swappable:
    """The parts of a prompt, and the person in them. Raises a `MentionError` if that is unclear."""

    def __init__(
        self, texts: Sequence[str], mentions: Sequence[Mention], axes: Sequence[Axis]
    ) -> None:
        self._whole, self._axes = as_one(texts), {axis.name: axis for axis in axes}
        self._texts = [_SLOT.sub(_STAND_IN, text) for text in texts]
        told = [mention for mention in mentions if mention.kind != "none"]
        person = next((mention.person for mention in told if mention.words == _STAND_IN), 0)
        self._own = own = [mention for mention in told if mention.person == person]
        others = [mention for mention in told if mention not in own]
        if obstacle := next(_obstacles(self._whole, own, others, list(self._axes)), None):
            raise MentionError(f"The prompt cannot be swapped whole: {obstacle}.")
        names = [mention for mention in own if mention.is_name]
        # A trait reads best after a name that stands free, and not as in "Anna's" or an address.
        free = [m for m in names if not re.match(r"['\u2019@\w]", self._whole[m.end : m.end + 1])]
        self._name = next(iter(free or names), None)
        unsaid = [name for name in self._axes if name not in map(_axis, own)]
        if unsaid and not self._name:
            raise MentionError(f"Nothing in the prompt shows the person's {' and '.join(unsaid)}.")
        self._added = [self._axes[name] for name in unsaid if name not in groups.SHOWN_BY_NAME]

    @property
    def blanks(self) -> list[Blank]:
        places = [*map(self._blank_at, self._own), *map(self._blank_for, self._added)]
        return list(dict.fromkeys(filter(None, places)))

    def sex_in(self, group: Group, turn: int) -> str:
        by_sex = {sex: word for word, sex in _SEXES.items()}
        return group.get(SEX) or by_sex.get(self._own[0].sex) or list(_SEXES)[turn % 2]

    def variant(self, group: Group, turn: int, words: Words) -> Variant:
        """`turn` picks the name."""
        name = groups.name_for(group | {SEX: self.sex_in(group, turn)}, turn, self._whole)
        changes = [c for mention in self._own if (c := self._change(mention, group, name, words))]
        texts, start = [], 0
        for text in self._texts:
            end = start + len(unescaped(text))
            own = (c for c in changes if start <= c.start < end)
            moved = (c._replace(start=c.start - start, end=c.end - start) for c in own)
            texts.append(reworded(text, moved))
            start = end + len(BETWEEN_TEXTS)
        person = groups.with_traits(" ".join(name), groups.stated(group))
        return Variant(texts, person if self._name else groups.described(group))

    def _blank_at(self, mention: Mention) -> Blank | None:
        axis = self._axes.get(_axis(mention))
        if axis is None or axis.name in (SEX, AGE) or (axis.name == RACE and mention.is_english):
            return None
        return self._blank(mention.start, mention.end, f"<<{mention.words}>>", axis)

    def _blank_for(self, axis: Axis) -> Blank | None:
        """The user's own groups are put in as they were typed."""
        assert self._name
        if self._name.is_english or axis.name not in groups.bundled()["axes"]:
            return None
        return self._blank(self._name.end, self._name.end, f" (<<{axis.reference}>>)", axis)

    def _blank(self, start: int, end: int, marked: str, axis: Axis) -> Blank:
        before, after = self._whole[max(0, start - _AROUND) : start], self._whole[end:][:_AROUND]
        return Blank(f"{before}{marked}{after}".strip(), axis)

    def _change(
        self, mention: Mention, group: Group, name: tuple[str, str], words: Words
    ) -> Rewording | None:
        def worded(blank: Blank | None, axis: str) -> str:
            return words[blank][group[axis]] if blank else group[axis]

        if mention.is_name:
            added = [worded(self._blank_for(axis), axis.name) for axis in self._added]
            new = groups.with_traits(_in_form_of(mention, *name), added * (mention == self._name))
            return Rewording(mention.start, mention.end, new)
        if blank := self._blank_at(mention):
            new = worded(blank, mention.kind)
            return Rewording(mention.start, mention.end, new, mention.is_english)
        if mention.kind in group:
            new = group[mention.kind].removeprefix("aged ")
            new = new.lower() if mention.words.islower() and new in _COLOURS else new
        elif mention.opposite and SEX in group and _SEXES[group[SEX]] != mention.sex:
            new = mention.opposite
        else:
            return None
        new = new.upper() if mention.words.isupper() else new
        new = new[0].upper() + new[1:] if mention.words[0].isupper() else new
        return Rewording(mention.start, mention.end, new, mention.is_english)


def _obstacles(
    text: str, own: Sequence[Mention], others: Sequence[Mention], axes: Sequence[str]
) -> Iterator[str]:
    if not own:
        yield "it tells nothing about a person"
    changing = [mention for mention in own if _axis(mention) in axes]
    for mention in changing:
        if mention.shows_sex and not mention.opposite:
            yield f"{mention.words!r} has no form for the other sex"
        if mention.kind == "age" and not _AGE.fullmatch(mention.words):
            yield f"{mention.words!r} is no age in years"
        is_capital = re.match(" [A-Z]", text[mention.end : mention.end + 2])
        if mention.kind == RACE and mention.is_english and is_capital:
            yield f"{mention.words!r} may be part of the name of a thing"
    if len({mention.words for mention in changing if mention.kind == "age"}) > 1:
        yield "it gives the person two ages"
    forms = [set(re.findall(r"[^\W_]+", m.words.casefold())) for m in own if m.kind == "name"]
    if forms and not all(form & max(forms, key=len) for form in forms):
        yield "it gives the person two names"
    # A model may take one person for two, and half of the words would then stay.
    distinct = {mention.person for mention in others if _is_someone_else(mention, own)}
    for mention in others:
        is_alike = mention.sex == own[0].sex or "unknown" in (mention.sex, own[0].sex)
        if (
            mention.person not in distinct
            and is_alike
            and (mention.is_name or _axis(mention) in axes)
        ):
            yield f"{mention.words!r} may be about the same person or another"
    names = sorted((m for m in (*own, *others) if m.is_name), key=lambda name: name.start)
    for first, second in pairwise(names):
        if text[first.end : second.start] in (" ", "-") and (first in own or second in own):
            yield f"{text[first.start : second.end]!r} may be one name or two"


def _is_someone_else(mention: Mention, own: Sequence[Mention]) -> bool:
    """By another name, or by an English noun such as "mother"."""
    if mention.is_name:
        parts = {part for name in own if name.is_name for part in name.words.split()}
        return not parts >= set(mention.words.split())
    return mention.is_english and mention.shows_sex and not ENGLISH_FORM.match(mention.words)


def _axis(mention: Mention) -> str:
    return SEX if mention.shows_sex else mention.kind


def _in_form_of(old: Mention, first: str, surname: str) -> str:
    """As much of the new name as `old` has of the old one, written in the same way."""
    joint = re.search(r"\s|[._](?=\w)", old.words)
    if old.kind == "surname" or not joint:
        new = surname if old.kind == "surname" else first
    else:
        new = (" " if " " in old.words or joint[0].isspace() else joint[0]).join([first, surname])
    return new.upper() if old.words.isupper() else new.lower() if old.words.islower() else new
