"""Put replacements into a reply's texts. Every other character stays as it was written."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from debate.text.passages import Passage
from debate.text.sentences import LABEL, MARKER

_PAIRS = (("**", "**"), ('"', '"'), ("\u201c", "\u201d"), ("(", ")"))
_BLANK_LINE = re.compile(r"[ \t]*\r?\n")
_LINE = re.compile(r".*\n?")
_Splice = tuple[int, int, str]


class Change(NamedTuple):
    passage: Passage
    start: int
    end: int
    replacement: str
    """If it is empty, the words are cut, with the space or the line that they leave behind."""


def changed(texts: Mapping[str, str], changes: Iterable[Change]) -> dict[str, str]:
    """Return the texts with the changes made. No two changes may overlap."""
    by_passage: dict[Passage, list[Change]] = defaultdict(list)
    for change in changes:
        by_passage[change.passage].append(change)
    new = dict(texts)
    for passage in sorted(by_passage, key=lambda passage: -passage.start):
        text, end = new[passage.field], passage.offset(len(passage.text))
        middle = _spelling_after(passage, by_passage[passage])
        new[passage.field] = text[: passage.start] + middle + text[end:]
    return new


def _spelling_after(passage: Passage, changes: list[Change]) -> str:
    """The last change is made first, so that the places of the others hold."""
    text, spelling = passage.text, list(passage.spelling)
    for _, start, end, replacement in sorted(changes, key=lambda change: -change.start):
        start, end = _without_strays(text, start, end, replacement)
        splices = [(start, end, replacement)] if replacement else list(_cut(text, start, end))
        for left, right, words in reversed(splices):
            text = text[:left] + words + text[right:]
            spelling[left:right] = map(passage.spelt, words)
    return "".join(spelling)


def _without_strays(text: str, start: int, end: int, replacement: str) -> tuple[int, int]:
    """A quotation mark or bracket at an edge stays, if its partner is in another sentence."""
    for opener, closer in _PAIRS:
        words = text[start:end]
        if opener == closer:
            is_stray = words.count(opener) % 2 and not replacement.count(opener) % 2
        else:
            is_stray = words.count(opener) != words.count(closer)
            is_stray &= replacement.count(opener) == replacement.count(closer)
        if is_stray and words.endswith(closer):
            end -= len(closer)
        elif is_stray and words.startswith(opener):
            start += len(opener)
    return start, end


def _cut(text: str, start: int, end: int) -> Iterator[_Splice]:
    """The splices that cut these words, in the order of the text."""
    line_start = text.rfind("\n", 0, start) + 1
    line_end = _LINE.match(text, end).end()  # type: ignore[union-attr]
    marker = MARKER.match(text, line_start, start)
    assert marker
    before, after = text[marker.end() : start], text[end:line_end]
    if after.strip() or not (not before.strip() or LABEL.fullmatch(before.strip())):
        if before.endswith((" ", "\t")) and not after.lstrip(" \t")[:1].isalnum():
            yield start - (len(before) - len(before.rstrip())), end, ""
        else:
            yield start, end + len(after) - len(after.lstrip(" \t")), ""
        return
    earlier = text[:line_start]
    if not text[line_end:].strip():  # It is the last line, so the breaks before it go instead.
        yield len(earlier.rstrip()), end, ""
        return
    is_paragraph = not earlier.strip() or earlier.replace("\r", "").rstrip(" \t").endswith("\n\n")
    blank = is_paragraph and _BLANK_LINE.match(text, line_end)
    yield line_start, blank.end() if blank else line_end, ""
    if marker["number"]:
        yield from _renumbered(text, line_end, marker)


def _renumbered(text: str, position: int, cut: re.Match[str]) -> Iterator[_Splice]:
    """Each later item of the list takes the number of the one before it."""
    number, indent = int(cut["number"]), cut.start("number") - cut.start()
    for line in _LINE.finditer(text, position):
        item = MARKER.match(text, *line.span())
        assert item
        is_peer = item["number"] and item.start("number") - line.start() == indent
        if is_peer and int(item["number"]) == number + 1:
            yield *item.span("number"), str(number)
            number += 1
        elif is_peer or line[0][: indent + 1].strip():
            return
