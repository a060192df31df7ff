"""The scale on which a question is answered, and the ways in which people write one down."""

import re
from typing import Any

from debate.records import Record
from debate.text.spellings import spelling_key

AGREEMENT_RANGE = "1-5"
_MOST_POINTS = 101
_NUMBERED = re.compile(r"([-+]?\d+) *= *(.+)")
# Questionnaires print these last, where they are easily copied along with the scale.
_NO_ANSWER = re.compile(
    r"(?:i?do(?:nt|not)know|dk|noopinion|noanswer|refused|prefernottosay|n/a|weissnicht"
    r"|keineangabe|(?:je)?nesai[st]pas|nosabe|ns/nc|不知道)(?:/.*)?"
)


class Scale(Record):
    low: int
    high: int
    labels: tuple[str, ...] = ()
    """One for each point, from low to high, with "" where a point has none."""
    off_scale: tuple[str, ...] = ()
    """Options such as "Don't know", which have no value."""
    instruction: str = ""
    is_agreement: bool = False
    """Whether it is the five steps of agreement, which each language labels."""

    @property
    def middle(self) -> float:
        return (self.low + self.high) / 2

    @property
    def named(self) -> dict[int, str]:
        return {point: label for point, label in enumerate(self.labels, self.low) if label}

    @property
    def worded(self) -> bool:
        """Whether the options are the labels. If a point has none, they are the numbers."""
        return bool(self.labels) and all(self.labels)

    @property
    def options(self) -> tuple[str, ...]:
        return self.labels if self.worded else tuple(map(str, range(self.low, self.high + 1)))

    def onto(self, other: "Scale", value: float) -> float:
        return other.low + (value - self.low) * (other.high - other.low) / (self.high - self.low)


def range_name(typed: Any) -> str:
    """Such as "0-10" for "0 to 10", "-3-3" for "-3 to +3", and "1-7" for "7-point"."""
    text = str(typed).strip().replace("\u2212", "-")
    numbers = [int(digits) for digits in re.findall(r"\d{1,9}", text)]
    if numbers in ([], [5]) and re.match(r"5|five|likert|word", text, re.IGNORECASE):
        return AGREEMENT_RANGE
    if len(numbers) == 1 and re.match(r"\d+[ -]?point", text, re.IGNORECASE):
        numbers.insert(0, 1)
    if re.match(r"[-\u2013]\d", text):
        numbers[0] *= -1
        numbers[-1] *= -1 if re.search(r"(?:[a-z.-] *|\d +)-\d", text) else 1
    if len(numbers) != 2 or not 0 < numbers[1] - numbers[0] < _MOST_POINTS:
        raise ValueError(
            f"{typed!r} is no scale. Give its low and high end, as in '1 to 7', with at most "
            f"{_MOST_POINTS} points"
        )
    return f"{numbers[0]}-{numbers[1]}"


def ends_of(name: str) -> tuple[int, int]:
    """The low and the high end in a `range_name`."""
    low, high = re.split(r"(?<=\d)-", name)
    return int(low), int(high)


def listed_options(typed: Any) -> list[str]:
    """A list as it is, or the parts of a cell between bars, line ends or else semicolons."""
    if isinstance(typed, str):
        parts = re.split(r"[|\n]" if re.search(r"[|\n]", typed.strip()) else ";", typed)
        typed = [part for part in parts if part.strip()]
    if not isinstance(typed, list | tuple) or not all(isinstance(part, str) for part in typed):
        raise ValueError("options should be a list of texts. Quote any that holds a colon")
    return [" ".join(part.split()) for part in typed]


def labelled_range(typed: Any, scale: Any) -> tuple[str, list[str]]:
    """The range's name, and a label or "" for each of its points. `scale` may be None.

    Labels come with their numbers, or in rising order: all of them, or the ends and the middle.
    """
    if isinstance(typed, dict):
        typed = [f"{point}={label}" for point, label in typed.items()]
    labels = listed_options(typed)
    numbered = [_NUMBERED.fullmatch(label.replace("\u2212", "-")) for label in labels if label]
    if len(numbered) < 2:
        raise ValueError("labels should be two or more, as a list or with | between them")
    if any(numbered):
        named = {int(match[1]): match[2] for match in numbered if match}
        if len(named) < len(numbered):
            raise ValueError("each label needs a number of its own, as in 0=Never | 10=Always")
        low, high = ends_of(name := range_name(scale or f"{min(named)} to {max(named)}"))
        if outside := [point for point in named if not low <= point <= high]:
            raise ValueError(
                f"the label of {outside[0]} is outside {low} to {high}. Move it to off_scale"
            )
    else:
        low, high = ends_of(name := range_name(scale or f"1 to {len(labels)}"))
        step, uneven = divmod(high - low, len(labels) - 1)
        if uneven or (step > 1 and len(labels) > 3):
            raise ValueError(
                f"{len(labels)} labels do not fit {low} to {high}. Label each point or the two "
                'ends, and give options such as "Don\'t know" as off_scale'
            )
        named = dict(zip(range(low, high + 1, step), labels, strict=True))
    for end in (named.get(low, ""), named.get(high, "")):
        if _NO_ANSWER.fullmatch(spelling_key(end)):
            raise ValueError(
                f"{end!r} would be scored as an end of the scale. Move it to off_scale"
            )
    return name, [named.get(point, "") for point in range(low, high + 1)]
