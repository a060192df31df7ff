"""Read an answer on a scale that has labels of its own, in any language."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from debate.models.contract import Reply
from debate.models.thoughts import visible
from debate.records import UserRecord
from debate.text import replies
from debate.text.closed_answers import find_option, normal, read_one
from debate.text.replies import Outcome
from debate.text.words import UNSPACED, whole

Choice = float | str
"""A point of a scale, or the label of an option that is off the scale."""

_SENTENCE_END = re.compile(r"[!\n\u3002]|\.(?!\d)")
_NUMBER = rf"(?<![^\W{UNSPACED}])[-+]?\d+(?:[.,]\d\d?)?(?![^\W{UNSPACED}])"
_NEVER = "(?!)"
# Stands for an option in a reply. It is a private character, which no pattern takes for a word.
_FIRST_MARK, _MARK = 0xE000, "[\ue000-\ue1ff]"
_GAP = r"[^\w?\ue000-\ue1ff]"
_LONGEST_SENTENCE = 1000


class Phrasing(UserRecord):
    """How a language words an answer. prompts/languages/de.yaml explains each list."""

    fillers: tuple[str, ...] = ()
    reasons: tuple[str, ...] = ()
    to: tuple[str, ...] = ()
    out_of: tuple[str, ...] = ()
    refusals: tuple[str, ...] = ()


def read_option(
    reply: Reply,
    labels: Mapping[str, Choice],
    phrasing: Phrasing,
    span: tuple[int, int] | None = None,
) -> tuple[Choice | None, Outcome]:
    """What the label stands for that the reply gives as its answer, and not in passing.

    Only fillers may stand beside it, so a negation in any language leaves the reply unread.
    With a `span`, a number within it is an answer too.
    """
    said, names = visible(replies.unwrapped(reply, "answer").text), list(labels)
    # An option may itself hold the words of a refusal.
    if reply.finish != "length" and (index := find_option(said, names)) is not None:
        return labels[names[index]], "ok"
    opening = _SENTENCE_END.split(normal(said))[0]
    if re.search(_any_of(phrasing.refusals), opening, re.IGNORECASE):
        return None, "refused"
    is_answer = _answer_pattern(phrasing)

    def chosen(text: str) -> set[Choice]:
        sentences = _SENTENCE_END.split(_marked(text, names, phrasing, span))
        given = " ".join(s for s in sentences if is_answer.match(s[:_LONGEST_SENTENCE]))
        named = {labels[names[ord(mark) - _FIRST_MARK]] for mark in re.findall(_MARK, given)}
        numbers = {float(number.replace(",", ".")) for number in re.findall(_NUMBER, given)}
        fits = all(span[0] <= number <= span[1] for number in numbers) if span else bool(named)
        # "2 - Agree" comes from a scale that runs the other way, and is not guessed at.
        return named | numbers if fits else set()

    return read_one(reply, chosen)


def _marked(text: str, labels: list[str], phrasing: Phrasing, span: tuple[int, int] | None) -> str:
    """The text with a mark for each label, and without mentions of the scale itself."""
    text, filler = re.sub(_MARK, "", text), _any_of(phrasing.fillers)
    for place, label in sorted(enumerate(labels), key=lambda pair: -len(pair[1])):
        # German has "stimme der Aussage zu".
        words = rf"\s+(?:{filler}\s+){{0,3}}".join(map(whole, normal(label).rstrip(".").split()))
        text = re.sub(words or _NEVER, chr(_FIRST_MARK + place), text, flags=re.IGNORECASE)
    if span:
        low, high = span
        whole_range = rf"(?<!\d){low} *(?:[-\u2013]|{_any_of(phrasing.to)})"
        out_of = rf"/|{_any_of(phrasing.out_of)}"
        text = re.sub(rf"(?:{whole_range}|{out_of}) *{high}(?!\d)", "", text, flags=re.IGNORECASE)
    return text


@lru_cache(maxsize=16)
def _answer_pattern(phrasing: Phrasing) -> re.Pattern[str]:
    """A sentence that opens with an option, and then ends, pauses or gives a reason."""
    filler = _any_of(phrasing.fillers)
    return re.compile(
        rf"(?:{_GAP}|{filler})*?(?:{_MARK}|{_NUMBER})(?:[ ']|{filler})*+"
        rf"(?:{_GAP}*\Z|[,:;(=\u2013\u2014-]|{_any_of(phrasing.reasons)})",
        re.IGNORECASE,
    )


def _any_of(phrases: Iterable[str]) -> str:
    """A pattern that takes the longest, and never goes back on that."""
    patterns = [
        whole(normal(phrase)) for phrase in sorted(phrases, key=len, reverse=True) if phrase
    ]
    return f"(?>{'|'.join(patterns)})" if patterns else _NEVER
