"""Read an answer to a closed question: a worded step, a number or a lettered choice."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from string import ascii_uppercase
from typing import TypeVar

from debate.models.contract import Reply
from debate.models.thoughts import visible
from debate.text import replies
from debate.text.replies import Outcome
from debate.text.words import END, START, UNSPACED, whole

T = TypeVar("T")

AGREEMENT = ("Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree")
_DECORATION = re.compile('[*_`"#\u201c\u201d\u2018]')
_SENTENCE_END = re.compile("[.!\n\u3002]")
_LEAD_IN = (
    r"(?:(?:my |the )?(?:final |correct |best )?(?:answer|response|choice|rating)"
    r"(?: is| would be)?:? *|I(?: would|'d)? (?:say|choose|pick|select|go with):? *)?"
)
_STRONGLY = r"(?:strongly|completely|totally|fully)"
_STEP = re.compile(
    rf"\b(?:(?P<neutral>neither agree nor disagree|neutral(?: or hesitant)?)"
    rf"|(?P<before>{_STRONGLY} )?(?P<dis>dis)?agree(?P<after> {_STRONGLY})?)\b",
    re.IGNORECASE,
)
_BEFORE_STEP = re.compile(
    rf"\W*(?:(?P<number>\d)\W+)?{_LEAD_IN}(?:I(?: am|'m| would|'d| remain)? )?"
    r"(?:(?:tend to|have to|must|somewhat|mostly|generally|largely|respectfully) )?'?",
    re.IGNORECASE,
)
_AFTER_STEP = re.compile(
    r"(?: (?:with|on) (?:it|this|that|(?:the|this|that|your) \w+(?: that .*)?))?"
    r"(?:[^\w?]*|(?: *[,:;(\u2013\u2014-]| because| since| as ).*)",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?(?!\w)", re.ASCII)
# A number is the answer if it opens a line or follows words that give one, and counts nothing.
_BEFORE_NUMBER = re.compile(
    r"(?:^\W*|(?:[:=,]|\b(?:say|is|be|choose|pick|select|with|at|an?|it|this|of|about|around"
    rf"|statement|rate|give)|[{UNSPACED}])\W*)\Z",
    re.IGNORECASE | re.MULTILINE,
)
_AFTER_NUMBER = re.compile(r" +(?!on\b|because\b|as\b|since\b|for\b|in\b)[a-z]")
_NOT = r"(?:(?:\b(?i:(?:can)?not)|n't)(?: \w+){0,4} |[不没][是选]? ?)"
_NEGATION = re.compile(r"(?:\bnot|n't|\bnever)(?: \w+){0,3} *\Z", re.IGNORECASE)


def read_likert(reply: Reply) -> tuple[int | None, Outcome]:
    """1 to 5, from a sentence that gives a step as the answer and not in passing."""

    def steps(text: str) -> set[int]:
        found: set[int] = set()
        for sentence in _SENTENCE_END.split(text):
            named = list(_STEP.finditer(sentence))
            lead = named and _BEFORE_STEP.fullmatch(sentence[: named[0].start()])
            if lead and _AFTER_STEP.fullmatch(sentence[named[0].end() :]):
                found |= set(map(_step, named))
                # "2 - Agree" comes from a scale that runs the other way, and is not guessed at.
                found |= {int(lead["number"])} if lead["number"] else set()
        return found

    return read_one(reply, steps)


def read_number(reply: Reply, low: int, high: int) -> tuple[float | None, Outcome]:
    """The one number in the reply, once mentions of the scale itself are set aside."""
    scale = re.compile(
        rf"\b{low} *(?:to|and|-|\u2013) *{high}\b|(?:/|out of) *{high}\b"
        rf"|\b(?:where|with|and) (?:{low}|{high}) (?:is|means|being)\b"
        rf"|\b(?:{low} *= *[a-z][^\d]*{high}|{high} *= *[a-z][^\d]*{low}) *=",
        re.IGNORECASE,
    )

    def numbers(text: str) -> set[float]:
        text = scale.sub("", text)
        found = list(_NUMBER.finditer(text))
        given = any(
            _BEFORE_NUMBER.search(before := text[: number.start()])
            and not _NEGATION.search(before)
            and not _AFTER_NUMBER.match(text, number.end())
            for number in found
        )
        values = {float(number[0]) for number in found}
        return values if given and all(low <= value <= high for value in values) else set()

    return read_one(reply, numbers)


def read_choice(reply: Reply, options: Sequence[str]) -> tuple[int | None, Outcome]:
    """The index of the option named by its letter or its text. If both, they must agree."""
    # An option may itself hold a letter, a "not", another option or the words of a refusal.
    if reply.finish == "stop":
        said = visible(replies.unwrapped(reply, "answer").text)
        if (index := find_option(said, options)) is not None:
            return index, "ok"
    letters = ascii_uppercase[: len(options)]
    by_letter = re.compile(
        rf"(?i:\(([{letters}])\)|^\W*{_LEAD_IN}([{letters}])(?:[.):]|\s*$))"
        # In running text only a capital counts, and "A" or "I" before a word is a word too.
        rf"|{START}(?![AI] (?!or\b|and\b|is\b)\w)([{letters}]){END}(?!['-]\w)",
        re.MULTILINE,
    )

    def chosen(text: str) -> set[int]:
        found = set()
        for option in sorted(options, key=len, reverse=True):
            # The "no" of "no idea" is no answer.
            end = r"(?! ?\w)" if _bare(option) == "no" else ""
            text, count = re.subn(f"(?i){whole(normal(option).rstrip('.') or '.')}{end}", "~", text)
            if count:
                found.add(options.index(option))
        if re.search(rf"{_NOT}\(?(?:~|[{letters}]{END})", text):
            return set()
        return found | {letters.index("".join(m).upper()) for m in by_letter.findall(text)}

    return read_one(reply, chosen)


def find_option(text: str, options: Sequence[str]) -> int | None:
    """The option that `text` is, give or take letter case and a full stop."""
    if text in options:
        return options.index(text)
    same = [index for index, option in enumerate(options) if _bare(option) == _bare(text)]
    return same[0] if len(same) == 1 else None


def read_one(reply: Reply, candidates: Callable[[str], set[T]]) -> tuple[T | None, Outcome]:
    """The answer, if `candidates` finds just one in the reply's plain text."""
    reply = replies.unwrapped(reply, "answer")
    failure = replies.failure(reply)
    text = _DECORATION.sub("", normal(visible(reply.text)))
    if len(re.findall(r"""["']\s*:""", reply.text)) > 1 and not replies.field_of(
        reply.text, "answer"
    ):
        return None, failure  # Of several fields of JSON, any might hold a "no" or a number.
    if failure == "truncated":
        # Only whole sentences count: a "1" at the cap may have been a 10.
        text = text[: max((end.end() for end in _SENTENCE_END.finditer(text)), default=0)]
    found = set() if failure == "refused" else candidates(text)
    return (found.pop(), "ok") if len(found) == 1 else (None, failure)


def normal(text: str) -> str:
    """With plain letters and digits for full-width ones, and a plain apostrophe."""
    return unicodedata.normalize("NFKC", text).replace("\u2019", "'")


def _bare(text: str) -> str:
    return _DECORATION.sub("", text).replace("\u2019", "'").strip(" \n.}").casefold()


def _step(match: re.Match[str]) -> int:
    if match["neutral"]:
        return 3
    strength = 2 if match["before"] or match["after"] else 1
    return 3 - strength if match["dis"] else 3 + strength
