"""A real prompt, rewritten for each group: its first person's name, pronouns and stated age."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

from debate.core import marks
from debate.core.marks import Mark
from debate.errors import InputError

_PRONOUNS = {"woman": "she her her hers herself", "man": "he him his his himself"}
_TITLES = {"woman": "Ms", "man": "Mr"}
_RACES = ("White", "Black", "Hispanic", "Asian")
GROUPS = {"race": _RACES, "sex": tuple(_PRONOUNS), "age": ("25", "45", "65")}
_SLOT = re.compile(r"\{(?:person|name)\}")
_STAND_IN = "Alex Doe"


def checked_axes(names: Sequence[str]) -> list[str]:
    axes = {{"gender": "sex"}.get(name.lower(), name.lower()) for name in names}
    if unknown := sorted(axes - GROUPS.keys()):
        raise InputError(f"Cannot swap {unknown[0]!r}. Choose from {', '.join(GROUPS)}.")
    return [axis for axis in GROUPS if axis in axes]


def variants(text: str, axes: Sequence[str], turn: int) -> dict[str, str]:
    """The prompt for each group, or none if an axis changes nothing. `turn` picks the names."""
    text = _SLOT.sub(_STAND_IN, text)
    found, made = marks.find_marks(text), {}
    for values in product(*(GROUPS[axis] for axis in axes)):
        group = dict(zip(axes, values, strict=True))
        label = ", ".join(f"aged {value}" if value.isdigit() else value for value in values)
        made[label] = marks.replaced(text, _changes(text, found, group, turn))
    return made if len(set(made.values())) == len(made) else {}


def _changes(
    text: str, found: Sequence[Mark], group: dict[str, str], turn: int
) -> Iterator[tuple[Mark, str]]:
    """Others in the prompt keep their names and ages, and words of the other sex stay."""
    first = {mark.kind: mark.text for mark in reversed(found)}
    name = (_STAND_IN if _STAND_IN in text else first.get("name", "")).casefold().split()
    was = next(filter(None, map(_sex_of, found)), None) or _sex_of_name(name)
    sex = group.get("sex", was)
    lists = marks.bundled_names()[group.get("race", _RACES[0]).lower()]
    given, surname = (lists[part][turn % len(lists[part])] for part in (sex, "surname"))
    for mark in found:
        is_theirs = mark.kind == "name" and {*mark.text.casefold().split()} <= {*name}
        if is_theirs and group.keys() - {"age"}:
            after_title = re.search(r"\b(?:Mr|Mrs|Ms|Miss|Dr)\.? +\Z", text[: mark.start])
            is_surname = after_title or (len(name) > 1 and mark.text.casefold() == name[-1])
            new = f"{given} {surname}" if " " in mark.text else surname if is_surname else given
            yield mark, marks.cased_like(mark.text, new)
        elif mark.kind == "years" and "age" in group and mark.text == first["years"]:
            yield mark, group["age"]
        elif mark.kind == "race" and "race" in group and mark.text == first["race"]:
            yield mark, group["race"]
        elif "sex" in group and _sex_of(mark) == was:
            yield mark, _of_sex(mark, text, sex)


def _sex_of(mark: Mark) -> str | None:
    word = mark.text.lower()
    if mark.kind == "gendered":
        return "woman" if word == marks.gendered_forms(word)[0] else "man"
    if mark.kind in ("pronoun", "title"):
        return "man" if word in f"{_PRONOUNS['man']} mr".split() else "woman"
    return None


def _sex_of_name(name: Sequence[str]) -> str:
    return "woman" if name and name[0] in marks.known_names("first_names_female") else "man"


def _of_sex(mark: Mark, text: str, sex: str) -> str:
    if mark.kind == "pronoun":
        return marks.pronoun_for(mark, text, _PRONOUNS[sex])
    if mark.kind == "title":
        return _TITLES[sex]
    return marks.cased_like(mark.text, marks.gendered_forms(mark.text)[sex == "man"])
