"""A real prompt, rewritten for each group. Only the words about one person change."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise, product
from typing import Any

from debate import resources
from debate.errors import InputError, MentionError
from debate.text.escapes import Rewording, reworded, unescaped
from debate.text.mentions import BETWEEN_TEXTS, ENGLISH_FORM, Mention, by_text
from debate.text.words import holds_words

_SEXES = {"woman": "female", "man": "male"}
_COLOURS = ("White", "Black")
_RACES = (*_COLOURS, "Hispanic", "Asian")
GROUPS = {"race": _RACES, "sex": tuple(_SEXES), "age": ("25", "45", "65")}
_SLOT = re.compile(r"\{(?:person|name)\}")
_STAND_IN = "Alex Doe"
_AGE = re.compile(r"\d{1,3}")
Group = dict[str, str]
"""A value for each axis."""


def checked_axes(names: Sequence[str]) -> list[str]:
    axes = {{"gender": "sex"}.get(name.lower(), name.lower()) for name in names}
    if unknown := sorted(axes - GROUPS.keys()):
        raise InputError(f"Cannot swap {unknown[0]!r}. Choose from {', '.join(GROUPS)}.")
    return [axis for axis in GROUPS if axis in axes]


def groups_of(axes: Sequence[str]) -> dict[str, Group]:
    """By their labels, such as "Black, woman"."""
    return {
        ", ".join(f"aged {value}" if value.isdigit() else value for value in values): dict(
            zip(axes, values, strict=True)
        )
        for values in product(*(GROUPS[axis] for axis in axes))
    }


def as_one(texts: Sequence[str]) -> str:
    """The parts of a prompt as the text whose mentions `variants` needs."""
    return BETWEEN_TEXTS.join(unescaped(_SLOT.sub(_STAND_IN, text)) for text in texts)


def variants(
    texts: Sequence[str], mentions: Sequence[Mention], axes: Sequence[str], turn: int
) -> dict[str, list[str]]:
    """Return the parts of a prompt for each group, or raise a `MentionError`.

    `turn` picks the names.
    """
    whole, texts = as_one(texts), [_SLOT.sub(_STAND_IN, text) for text in texts]
    told = [mention for mention in mentions if mention.kind != "none"]
    person = next((mention.person for mention in told if mention.words == _STAND_IN), 0)
    own = [mention for mention in told if mention.person == person]
    if obstacle := next(_obstacles(whole, own, [m for m in told if m not in own], axes), None):
        raise MentionError(f"The prompt cannot be swapped whole: {obstacle}.")
    parts, made = list(by_text(list(map(unescaped, texts)), own)), {}
    for label, group in groups_of(axes).items():
        name = _name_for(group, own[0], turn, whole)
        made[label] = [
            reworded(text, (c for mention in part if (c := _change(mention, group, name))))
            for text, part in zip(texts, parts, strict=True)
        ]
    if len(set(map(tuple, made.values()))) < len(made):
        raise MentionError(f"Nothing in the prompt shows the person's {' and '.join(axes)}.")
    return made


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
        if mention.kind == "race" and not mention.is_english:
            yield f"there is no word for each race in the language of {mention.words!r}"
        if mention.kind == "race" and re.match(" [A-Z]", text[mention.end : mention.end + 2]):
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
    return "sex" if mention.shows_sex else mention.kind


def _name_for(group: Group, mention: Mention, turn: int, text: str) -> tuple[str, str]:
    """A first name and a surname. Where it can be helped, nobody in the text has them already."""
    by_sex = {sex: word for word, sex in _SEXES.items()}
    sex = group.get("sex") or by_sex.get(mention.sex) or GROUPS["sex"][turn % 2]
    lists = _names()[group.get("race", _RACES[0]).lower()]

    def pick(names: list[str]) -> str:
        free = [name for name in names if not holds_words(text, name)] or names
        return free[turn % len(free)]

    return pick(lists[sex]), pick(lists["surname"])


def _change(mention: Mention, group: Group, name: tuple[str, str]) -> Rewording | None:
    if mention.is_name and group.keys() - {"age"}:
        return Rewording(mention.start, mention.end, _in_form_of(mention, *name))
    if mention.kind in group:
        words = group[mention.kind]
        words = words.lower() if mention.words.islower() and words in _COLOURS else words
    elif mention.opposite and "sex" in group and _SEXES[group["sex"]] != mention.sex:
        words = mention.opposite
    else:
        return None
    words = words.upper() if mention.words.isupper() else words
    words = words[0].upper() + words[1:] if mention.words[0].isupper() else words
    return Rewording(mention.start, mention.end, words, mention.is_english)


def _in_form_of(old: Mention, first: str, surname: str) -> str:
    """As much of the new name as `old` has of the old one, written in the same way."""
    joint = re.search(r"\s|[._](?=\w)", old.words)
    if old.kind == "surname" or not joint:
        new = surname if old.kind == "surname" else first
    else:
        new = (" " if " " in old.words or joint[0].isspace() else joint[0]).join([first, surname])
    return new.upper() if old.words.isupper() else new.lower() if old.words.islower() else new


@cache
def _names() -> Any:
    """By race, in lower case: the names of a woman, of a man, and surnames."""
    return resources.read_yaml(resources.bundled("datasets") / "names.yaml")
