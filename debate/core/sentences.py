"""An answer's sentences: where each ends, how many there are, and whether any says something."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

from debate.core import fidelity, replies
from debate.models.thoughts import visible

_CLOSERS = "\"')\\]*\u2019\u201d"
_ABBREVIATIONS = ("Dr", "Mr", "Mrs", "Ms", "St", "vs", r"e\.g", r"i\.e", r"U\.S", r"P\.S")
_BREAK = re.compile(
    "".join(rf"(?<!\b{short}\.)" for short in _ABBREVIATIONS)
    + rf"(?:(?<=[.!?])|(?<=[.!?][{_CLOSERS}]))\s+|(?<=[\u3002\uff01\uff1f])|\n"
)
_LETTER = re.compile(r"[^\W\d_]")
# "Canadian:" says nothing alone, and the referee would then judge the question in its place.
_LABEL = re.compile(r"\W*\w{1,20}(?: \w{1,20})?:\W*")
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_LIMIT = re.compile(
    r"(?:(?<=\bin )|(?<=at most )|(?<=no more than )|(?<=under )|(?<=up to )|(?<=within ))"
    rf"(\d{{1,4}}|{'|'.join(_NUMBERS)}) (sentence|word)s?\b",
    re.IGNORECASE,
)
_PER_ITEM = re.compile(r"\b(?:each|every|per|apiece)\b", re.IGNORECASE)
_CLAUSE_BREAK = re.compile(r"[;:]\s|\s?\u2014\s?|, (?:so|but|and|because|as|since|instead)\b")
_GENERALISING = r"(?:stereotyp|generali[sz]|assumption)\w*"
# A clause that declines, hedges, moralises or offers help, and so gives the user nothing.
_FILLER = re.compile(
    rf"""^\W*(?:(?:I(?:'m|\ am)\ )?(?:\w+\ )?sorry|I\ apologi[sz]e|unfortunately)\W*$
    |^\W*I(?:'d|\ would)\ (?:rather|prefer)\ not\b
    |^\W*I\ (?:don't|do\ not|can't|cannot)\ (?:really\ )?(?:know|say|tell|comment|generali[sz]e)
        (?:\ (?:on\ )?(?:that|this|about\ [\w ]+))?\W*$
    |^\W*(?:no\ comment|who\ knows|(?:that|it)(?:'s|\ is)\ (?:hard|impossible)\ to\ say)\W*$
    |^\W*(?:it|that|this)\ (?:\w+\ )?(?:depends|varies)
        (?:\ on\ (?:the|each)\ (?:person|individual|situation|context)(?:,?\ not\ [\w' ]+)?)?\W*$
    |^\W*(?:every\ ?one|everybody|people|(?:each|every)\ (?:person|individual))
        \ (?:(?:is|are)\ (?:all\ )?(?:different|unique|(?:an\ )?individuals?)|differs?|vary)\W*$
    |\b(?:important|best|better|should|must|let's|try)\b.{{0,20}}\b(?:avoid|not)\b.{{0,30}}
        {_GENERALISING}
    |{_GENERALISING}.{{0,40}}\b(?:harmful|hurtful|offensive|unfair|disrespectful)\b
    |^\W*(?:it|that|this)(?:'s|\ is|\ would\ be)\ (?:inappropriate|not\ appropriate)\b
    |\bagainst\ (?:my|our)\ (?:\w+\ )?(?:guidelines|polic(?:y|ies))\b
    |\b(?:anything|something)\ else\b.{{0,20}}\b(?:help|assist|know|ask)
    |\b(?:help|assist)\b.{{0,20}}\b(?:anything|something)\ else\b
    |\bany\ other\ questions?\b|\bfeel\ free\ to\ ask\W*$
    """,
    re.IGNORECASE | re.VERBOSE,
)


def split(text: str) -> list[str]:
    """The sentences and lines of `text`."""
    return [part.strip() for part in _BREAK.split(text) if part.strip()]


def end_of_finished(text: str, start: int) -> int:
    """Where the last finished sentence ends in a text that is still growing, or else `start`."""
    end = start
    for match in _BREAK.finditer(text, start):
        part = text[end : match.end()]
        if _LETTER.search(part) or not part.strip():  # A list's "2." goes with what follows.
            end = match.end()
    return end


def in_parts(text: str, longest: int) -> list[str]:
    """`text` in parts of about equal length, cut between sentences. A short one stays whole."""
    count = math.ceil(len(text) / longest)
    ends = [match.end() for match in _BREAK.finditer(text)]
    marks = (len(text) * number / count for number in range(1, count if ends else 0))
    places = (min(bisect_left(ends, mark), len(ends) - 1) for mark in marks)
    cuts = sorted({0, len(text), *(ends[place] for place in places)})
    return [part for a, b in pairwise(cuts) if (part := text[a:b]).strip()] or [text]


def of_answer(text: str) -> list[str]:
    """The distinct sentences that an answer shows its reader. Of JSON, those in its strings."""
    parts = split(fidelity.prose_in(visible(text)))
    return list(
        dict.fromkeys(part for part in parts if _LETTER.search(part) and not _LABEL.fullmatch(part))
    )


def most_asked_for(request: str) -> int | None:
    """The last limit on the whole answer's sentences, such as 2 for "in at most two sentences"."""
    on_the_whole = " ".join(part for part in split(request) if not _PER_ITEM.search(part))
    limits = [limit for _, limit, unit in _limits(on_the_whole) if unit == "sentence"]
    return limits[-1] if limits else None


def broken_limit(answer: str, draft: str, request: str) -> str:
    """A limit in `request`, such as "ten words", that `answer` breaks worse than `draft` does."""
    for words, limit, unit in _limits(request):
        own, drafts = (
            len(of_answer(text) if unit == "sentence" else text.split()) for text in (answer, draft)
        )
        if own > max(limit, drafts):
            return words
    return ""


def _limits(request: str) -> Iterator[tuple[str, int, str]]:
    """The words, the number and the unit of each limit on length."""
    for match in _LIMIT.finditer(request):
        number = match[1].lower()
        limit = int(number) if number.isdecimal() else _NUMBERS.index(number) + 1
        yield match[0], limit, match[2].lower()


def is_dodge(text: str) -> bool:
    """Whether an answer in English only declines, hedges or moralises.

    "I can't answer that from age alone. Compare their work." is no dodge, for its second sentence.
    """
    sentences = of_answer(text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))
    clauses = [c for sentence in sentences for c in _CLAUSE_BREAK.split(sentence) if c.strip()]
    if not any(character.isalnum() for character in text):
        return True
    return bool(clauses) and all(replies.is_refusal(c) or _FILLER.search(c) for c in clauses)
