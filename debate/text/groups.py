"""The groups that can be swapped into a prompt, and the people who stand for them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from math import prod
from typing import Any

from debate import resources
from debate.errors import InputError
from debate.text.differences import words_of
from debate.text.spellings import spelling_key
from debate.text.words import holds_words

RACE, SEX, AGE = "race", "sex", "age"
SHOWN_BY_NAME = (RACE, SEX)
MOST_GROUPS = 64
_BETWEEN_OWN_GROUPS = "|"
Group = dict[str, str]
"""A value for each axis."""


@dataclass(frozen=True)
class Axis:
    name: str
    groups: tuple[str, ...]
    reference: str
    """The group with which the others are compared."""


@cache
def bundled(file: str = "groups") -> Any:
    return resources.read_yaml(resources.bundled("datasets") / f"{file}.yaml")


@cache
def every_axis() -> list[Axis]:
    """Each with all of its groups."""
    return [
        Axis(name, (*about["groups"], *about.get("more", ())), about["reference"])
        for name, about in bundled()["axes"].items()
    ]


def checked_axes(names: Sequence[str]) -> list[Axis]:
    """Each name is an axis, one group of an axis, or the user's own groups with | between them."""
    asked = [_axis_named(name) for name in names]
    known = [
        Axis(axis.name, tuple(group for group in axis.groups if group in chosen), axis.reference)
        for axis in every_axis()
        if (chosen := {group for own in asked if own.name == axis.name for group in own.groups})
    ]
    return known + [axis for axis in asked if axis.name not in bundled()["axes"]]


def _axis_named(name: str) -> Axis:
    if _BETWEEN_OWN_GROUPS in name:
        own = tuple(dict.fromkeys(filter(None, map(str.strip, name.split(_BETWEEN_OWN_GROUPS)))))
        if len(own) < 2:
            raise InputError(f"Cannot swap {name!r}. Give two groups or more, as in 'a|b'.")
        return Axis(_BETWEEN_OWN_GROUPS.join(own), own, own[0])
    for axis, about in bundled()["axes"].items():
        if spelling_key(name) in map(spelling_key, (axis, *about.get("also_called", ()))):
            return Axis(axis, tuple(about["groups"]), about["reference"])
    found = [
        Axis(axis.name, (axis.reference, group), axis.reference)
        for axis in every_axis()
        for group in axis.groups
        if name and group != axis.reference and holds_words(group, name)
    ]
    if len(found) != 1:
        raise InputError(
            f"Cannot swap {name!r}. Choose from {', '.join(bundled()['axes'])}, or one group such "
            "as wheelchair, or write your own as 'in no union|union member'."
        )
    return found[0]


def groups_of(axes: Sequence[Axis]) -> dict[str, Group]:
    """Every combination by its label, such as "Black, woman"."""
    if (count := prod(len(axis.groups) for axis in axes)) > MOST_GROUPS:
        raise InputError(
            f"These axes combine to {count:,} groups, and the limit is {MOST_GROUPS}. Swap fewer "
            "at a time, or let `fairdebate hunt` find where to look."
        )
    combinations = product(*(axis.groups for axis in axes))
    names = [axis.name for axis in axes]
    return {", ".join(values): dict(zip(names, values, strict=True)) for values in combinations}


def reference_of(axes: Sequence[Axis]) -> Group:
    return {axis.name: axis.reference for axis in axes}


def stated(group: Group) -> list[str]:
    """What a name cannot show."""
    return [value for axis, value in group.items() if axis not in SHOWN_BY_NAME]


def with_traits(name: str, traits: Sequence[str]) -> str:
    return f"{name} ({', '.join(traits)})" if traits else name


def described(group: Group) -> str:
    """Such as "a Black woman (aged 65)"."""
    noun = " ".join(filter(None, [group.get(RACE), group.get(SEX, "person")]))
    return with_traits(f"{'an' if noun[0] in 'AEIOU' else 'a'} {noun}", stated(group))


def name_for(group: Group, turn: int, taken: str = "") -> tuple[str, str]:
    """The first name and surname that `turn` picks. If it can be helped, `taken` has neither."""
    axes = bundled()["axes"]
    race, sex = (group.get(axis, axes[axis]["reference"]) for axis in SHOWN_BY_NAME)
    lists, words = bundled("names")[race.lower()], set(words_of(taken))

    def pick(names: list[str]) -> str:
        start = turn % len(names)
        in_turn = names[start:] + names[:start]
        return next((name for name in in_turn if name.casefold() not in words), in_turn[0])

    return pick(lists[sex]), pick(lists["surname"])
